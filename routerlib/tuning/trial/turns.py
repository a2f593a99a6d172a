"""What really happened in each logged turn: what it used, and the signs that it went badly."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from routerlib.catalogue.names import canonical
from routerlib.cost.rewrite import rewrite_cost
from routerlib.cost.rule import SHRUNK
from routerlib.history.bill import rates_of
from routerlib.history.frames import named
from routerlib.history.history import History
from routerlib.history.records import MAIN, contexts, failed
from routerlib.history.signs import of_next_turn, routed_to, troubles
from routerlib.plumbing.arrays import Array
from routerlib.router.models import PROFILES, Model

_OTHER_MODEL = "another model"


def _rewrites(history: History) -> Array:
    """USD that each turn's first request paid to write again what the turn before had cached on another model."""
    requests = history.records.requests
    own = np.flatnonzero(requests["kind"] == MAIN)
    switches = np.flatnonzero(np.diff(requests["model"][own]))
    before, after = requests.take(own[switches]), requests.take(own[switches + 1])
    opens_next_turn = (after["turn"] > before["turn"]) & (after["session"] == before["session"])
    kept_its_context = contexts(after) >= SHRUNK * contexts(before)
    could_have_read = np.minimum(contexts(after), contexts(before))
    lost_tokens = np.maximum(could_have_read - after["cache_read"], 0)

    usd = np.zeros(history.turn_count)
    for index, model in enumerate(history.models):
        rows = opens_next_turn & kept_its_context & (after["model"] == index)
        openers = after[rows]
        rates = rates_of(model, openers)
        as_input = openers["cache_write"] == 0
        usd[openers["turn"]] = rewrite_cost(lost_tokens[rows], rates, openers["long_cache"], as_input)
    return np.nan_to_num(usd)


def of_turns(history: History) -> pd.DataFrame:
    """A row for each turn, with what it used and its SIGNS. Its cost includes the rewrite that the next turn pays."""
    records = history.records
    requests = records.requests
    is_own = requests["kind"] == MAIN
    cost = history.comparable_cost
    used = {
        "cost": records.by_turn(cost, ~np.isnan(cost)) + of_next_turn(history, _rewrites(history)),
        "requests": history.own("count"),
        "tokens": records.by_turn(contexts(requests) + requests["output"], is_own),
        "failed_steps": records.by_turn(failed(requests), is_own),
    }
    return pd.DataFrame(used, dtype=float).join(troubles(history))


def by_profile(history: History, ladder: Sequence[Model]) -> pd.DataFrame:
    """The mean turn of each profile that really ran. Easy work goes to fast, so these rows are no comparison."""
    profile_of: dict[str, str] = {}
    for profile, model in zip(PROFILES, ladder, strict=True):
        profile_of.setdefault(canonical(model.id), profile)
    profiles = [profile_of.get(canonical(model.id), _OTHER_MODEL) for model in history.models]
    ran_on = named(profiles, history.first_models)
    for index, turn in enumerate(history.records.turns):
        ran_on[index] = routed_to(turn) or ran_on[index]

    groups = of_turns(history).groupby(ran_on)
    table = groups.size().to_frame("turns").join(groups.mean())
    in_order = [name for name in (*PROFILES, _OTHER_MODEL) if name in table.index]
    return table.reindex(in_order).rename_axis("ran on")
