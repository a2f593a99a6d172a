"""A team's own runs: the same tasks on several models or levels, read and set against the published estimate."""
