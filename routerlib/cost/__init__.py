"""What logged work costs on a given model, with its cache.

    spending.py   a history's cost on one model, or on a route for each turn
    rule.py       what a route does to the cache, stated for one request at a time
    children.py   the models that delegation would give the sub-agents
    rewrite.py    the price of losing a cache

`_segments.py` and `_caches.py` are the array twin of `rule.py`, and a property test holds the two equal.
"""
