"""Several settings on one history, each set against the first."""
