"""All that one could run, with its expected cost and quality: what `routerlib.options` returns."""

import os
from collections.abc import Iterable, Sequence

import pandas as pd

from routerlib.catalogue.bundled import full_catalogue
from routerlib.catalogue.models_file import read_models
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import listed
from routerlib.choosing.family import families_of
from routerlib.choosing.pricing import FamilyPrices, Option
from routerlib.choosing.runs import words
from routerlib.choosing.runs.models import models_run, named
from routerlib.choosing.runs.reading import GivenRuns, load_runs
from routerlib.errors import InputError, quote
from routerlib.history.history import History, PathLike
from routerlib.plumbing.files import located
from routerlib.router.models import Level, Model, as_level
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying.replay import Replay, replay

Available = PathLike | Iterable[PathLike] | None
_COLUMN_TYPES = {name: kind for name, kind in Option.__annotations__.items() if kind in (float, int, bool)}


def _meant(given: object, known: Sequence[Model]) -> set[str]:
    """The canonical ids of the models in a file, or of one or more names with commas between them."""
    if not isinstance(given, str | os.PathLike):
        raise InputError(f"available: expected the names of models, or a file of models, not {quote(given)}")
    if not isinstance(given, str) or given.lower().endswith(".json") or located(given).is_file():
        return {canonical(model.id) for model in read_models(located(given))}
    meant = set()
    for name in filter(None, map(str.strip, given.split(","))):
        model = next(iter(named(name, known)), None) or listed("", name.rpartition("/")[2])
        if model is None:
            raise InputError(f"available: {quote(name)} is no known model and no file; write its id, or provider/id")
        meant.add(canonical(model.id))
    return meant


def _allowed(history: History, available: Available, runs: pd.DataFrame) -> set[str] | None:
    """The canonical ids of the models that may be advised, or None if nothing limits them."""
    if available is None:
        return None
    known = [*history.models, *history.prices, *models_run(runs, [], []), *full_catalogue()]
    items = available if isinstance(available, Iterable) and not isinstance(available, str) else [available]
    return {model for item in items for model in _meant(item, known)}


def prices_of(now: Replay, available: Available, thinking: Level | None, runs: GivenRuns) -> list[FamilyPrices]:
    """The options for all the conversations of each family, the dearest family first."""
    own_runs = load_runs(runs)
    allowed = _allowed(now.history, available, own_runs)
    level = as_level(thinking, "thinking")

    def work_out() -> list[FamilyPrices]:
        return [FamilyPrices(family, family.sessions, own_runs, allowed) for family in families_of(now, level)]

    key = "options", now.settings, level, allowed and sorted(allowed), own_runs.to_csv(), own_runs.attrs
    return now.history.remembered(key, work_out)


def as_table(families: Iterable[FamilyPrices]) -> pd.DataFrame:
    rows, notes = [], []
    for prices in families:
        rows += prices.options
        notes += words.notes(prices.evidence)
    table = pd.DataFrame(rows, columns=Option._fields, dtype=object).astype(_COLUMN_TYPES)
    table.attrs["notes"] = list(dict.fromkeys(notes))
    return table


def options(
    history: History | pd.DataFrame,
    config: Config = None,
    *,
    available: Available = None,
    thinking: Level | None = None,
    runs: GivenRuns = None,
) -> pd.DataFrame:
    """A row for what ran, for the router, and for every fixed model and level, in each family of the logs.

    `available` limits the models that may be advised, by their names or by files of models. `thinking` is the level
    of the requests whose logs name none. `runs` are the team's own, as `load_runs` takes or gives them, and
    `attrs["notes"]` says which of them could not be used.
    """
    return as_table(prices_of(replay(history, config), available, thinking, runs))
