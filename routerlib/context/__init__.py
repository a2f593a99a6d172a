"""When to compact, and how long to cache?

`threads.py` puts each request after the one whose context it carries on. `causes.py` splits the bill from that, and
`replay.py` prices the same work under other settings, with the sizes of real compactions from `sizes.py`. `advice.py`
picks the changes that are worth making, and `result.py` is what `routerlib.context_cost` returns.

Every figure here is at the list prices of each request's own day, as the bill is, and comes from the bill's own
function. Requests with no known price count for nothing.
"""
