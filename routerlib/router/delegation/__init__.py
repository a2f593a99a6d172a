"""A parent and a role to the model and effort of the child."""
