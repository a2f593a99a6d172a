"""The rules of a replay, each stated plainly for one turn at a time."""
