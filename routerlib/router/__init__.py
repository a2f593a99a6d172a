"""One prompt to one route."""
