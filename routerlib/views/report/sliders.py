"""The data behind the report's sliders, which `sliders.js` reads."""

from typing import Any

import numpy as np

from routerlib.router.models import PROFILES
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.routing import SHARES
from routerlib.tuning.searching import Tuning


def _figures_of(replay: Replay, policy: str = "router") -> dict[str, Any]:
    turns = replay.history.turn_count or 1
    shares = {profile: count / turns for profile, count in replay.turns_by_profile(policy).items()}
    return shares | replay.figures[policy]


def slider_data(tuning: Tuning) -> dict[str, Any]:
    """Every figure at every searched setting, at the current and the advised one, and for the baseline to beat.

    Many settings give the same totals. Each distinct row is stored once in `rows`, and `index` gives each setting's.
    A total that is shown as a share is divided by its entry in `wholes`.
    """
    searched, now = tuning.searched, tuning.before
    names = [name for name in searched.totals if name != "cost" or now.is_priced]
    by_setting = np.column_stack([searched.totals[name].round(4).ravel() for name in names])
    rows, index = np.unique(by_setting, axis=0, return_inverse=True)
    marked = [("current", _figures_of(now))]
    if tuning.change:
        marked.append(("advised", _figures_of(tuning.after)))
    marked.append(("always balanced", _figures_of(now, "always balanced")))
    wholes = dict.fromkeys(SHARES, searched.labelled) | dict.fromkeys(PROFILES, now.history.turn_count)
    return {
        "axes": list(searched.axes.items()),
        "start": searched.nearest(now.settings),
        "marked": marked,
        "names": names,
        "rows": [[int(value) if value.is_integer() else value for value in row] for row in rows.tolist()],
        "index": index.ravel().tolist(),
        "wholes": wholes | {"heavy_on_fast": searched.heavy},
    }
