"""Is the fast model good enough for the turns that the router gives it? Reading back a live trial."""
