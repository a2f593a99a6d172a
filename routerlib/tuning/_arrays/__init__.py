"""The machinery that replays thousands of settings at once. Only `tuning` imports it.

The rules are stated in `routerlib.router`. This package gives the same results with arrays, and a property test
holds it to that. Here is one conversation, replayed under two settings.

>>> import numpy as np
>>> import pandas as pd
>>> import routerlib
>>> from routerlib.router.settings import DEFAULTS, as_settings
>>> prompts = ["Rename it", "Add a page", "Add a test page", "Redesign it"]
>>> history = routerlib.load(pd.DataFrame({"session": "a", "prompt": prompts}))

A *plan* holds all that no threshold changes. First it scores every turn (`scores.py`).

>>> plan = plan_for(history, DEFAULTS)
>>> plan.scores.score.tolist()
[10, 48, 48, 78]

Then it finds the turns that the router cannot tell apart, except by their scores (`situations.py`). Even a long
history has few such *situations*. For each, the real router fills a table of its decisions (`table.py`).

>>> plan.situation.tolist()
[0, 1, 1, 2]

A *grid* has a row for each setting to try (`grid.py`). A *sweep* walks through the turns and looks each decision up
in the table (`sweep.py`). It gives a route for each turn (rows) under each setting (columns). A route is a small
integer, an index into the arrays of `plan.table`. Here the second setting keeps the first turn off the fast profile.

>>> grid = grid_of([DEFAULTS, as_settings({"fastThreshold": 5})])
>>> swept = sweep(plan, grid, conversations=np.array([0]))
>>> plan.table.profile[swept.route].tolist()
[[0, 1], [1, 1], [1, 1], [2, 2]]

A *tally* says what each turn adds to each figure under one setting (`tally.py`). Costs come from the plan's
*ledger* (`cost/spending.py`), with which the ceiling is found too (`ceiling.py`).

>>> tally(history, plan, swept.turns, swept.route[:, 0])["switches"].tolist()
[False, True, False, True]

`totals` does the sweep and the tally for a whole grid, and sums them over groups of conversations (`totals.py`).

>>> totals(history, plan, grid, groups=[np.array([0])])["switches"].tolist()
[[2.0, 1.0]]

After a change to the router, nothing here needs to change unless the router reads a new number from a turn (see
`situations.py`) or a new setting is to be searched (see `grid.py`).
"""

from routerlib.tuning._arrays.grid import grid_of, grid_over, without_swept
from routerlib.tuning._arrays.plan import Plan, plan_for
from routerlib.tuning._arrays.scores import Scores
from routerlib.tuning._arrays.sweep import Sweep, sweep
from routerlib.tuning._arrays.tally import changes, judged, tally
from routerlib.tuning._arrays.totals import totals

__all__ = [
    "Plan",
    "Scores",
    "Sweep",
    "changes",
    "grid_of",
    "grid_over",
    "judged",
    "plan_for",
    "sweep",
    "tally",
    "totals",
    "without_swept",
]
