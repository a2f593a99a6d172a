"""Choosing settings on some conversations, scoring them on the others, and saying whether to change."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from routerlib.errors import InputError
from routerlib.history.history import History, PathLike
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.files import located, project
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval
from routerlib.router.settings import POLICIES, Settings
from routerlib.tuning.plain.decisions import Config
from routerlib.tuning.replaying.replay import Replay, replay
from routerlib.tuning.replaying.warning import warn
from routerlib.tuning.searching.held_out import HeldOut, evidence_for
from routerlib.tuning.searching.objective import Objective, best, objective_of
from routerlib.tuning.searching.space import AXES, FOLDS, Point, Searched, moved, searched_around, values_of
from routerlib.tuning.settings_file import check_writable, is_layer, save_result, settings_in, stored

MIN_LABELS = MIN_HEAVY = 30  # turns, in MIN_CONVERSATIONS
ForChange = Literal[
    "fewer errors", "cheaper", "back within the budget", "back within the limit", "cache-aware is cheaper"
]
ForKeeping = Literal[
    "too little data", "nothing is better", "no clear gain", "no clear saving", "over the limit", "over the budget"
]
Ground = ForChange | ForKeeping


@dataclass(frozen=True, eq=False, repr=False)
class Tuning(Drawn):
    """Advice on the thresholds, and the evidence for it. docs/api.md describes the fields."""

    searched: Searched
    objective: Objective
    ground: Ground  # why to change or to keep the settings
    before: Replay  # of the current settings
    after: Replay  # of the best setting found, on the data that chose it; it is advised only if `change`
    held_out: HeldOut

    @property
    def change(self) -> bool:
        return self.ground in get_args(ForChange)

    @property
    def recommendation(self) -> Literal["keep", "change"]:
        return "change" if self.change else "keep"

    @property
    def advised(self) -> Replay:
        """The replay of the settings to run."""
        return self.after if self.change else self.before

    @property
    def settings(self) -> Settings:
        """The settings to run."""
        return self.advised.settings

    @property
    def config(self) -> dict[str, Any]:
        """The settings to run, in a form that can be given as `config` again."""
        return self.advised.config

    @property
    def changes(self) -> dict[str, tuple[Any, Any]]:
        """The current and the advised value of each setting in which they differ."""
        old, new = values_of(self.before.settings), values_of(self.settings)
        return {name: (old[name], new[name]) for name in AXES if old[name] != new[name]}

    @property
    def broken(self) -> list[str]:
        """Which of "budget" and "limit" the settings to run break, on all of the data."""
        return _broken(self.objective, self.advised)

    @property
    def point(self) -> Point:
        """The searched setting that is nearest to the advice."""
        return self.searched.nearest(self.settings)

    @property
    def no_effect(self) -> list[str]:
        """The settings that change no figure on this data, whatever their value, with the others as advised."""
        point, figures = self.point, self.searched.totals.values()
        lines = {name: moved(point, axis, slice(None)) for axis, name in enumerate(AXES)}
        return [
            name for name, line in lines.items() if all(np.allclose(each[line], each[point], 1e-9) for each in figures)
        ]

    @property
    def grid(self) -> pd.DataFrame:
        """A row for each searched setting, with its figures on all of the data."""
        return self.searched.table_of(np.argwhere(self.searched.included))

    @property
    def alternatives(self) -> pd.DataFrame:
        """The rows of `grid` for each classifier and switch policy, at the searched thresholds nearest the current."""
        current = self.searched.nearest(self.before.settings)
        included = self.searched.included
        modes = [mode for mode in np.ndindex(included.shape[:2]) if included[mode].any() or mode == current[:2]]
        return self.searched.table_of(np.array([(*mode, *current[2:]) for mode in modes]))

    def errors_moved(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The errors that the best setting found removes, and those that it adds."""
        old, new = self.before.errors, self.after.errors
        return old[~old["position"].isin(new["position"])], new[~new["position"].isin(old["position"])]

    def changes_to(self, path: PathLike) -> dict[str, tuple[Any, Any]]:
        """What `write` would change: for each key, the value that the file gives now and the advised one."""
        file = located(path)
        if not self.change and stored(file):
            return {}
        there = settings_in(file, project())
        keys = list(AXES)
        if self.change and not there.names_models and not self.settings.names_models:
            keys.append("models")  # the advice holds for the ladder that the logs gave
        old, new = there.to_json(), self.settings.to_json()
        return {key: (old[key], new[key]) for key in keys if old[key] != new[key]}

    def write(self, path: PathLike) -> list[str]:
        """Put the advice into a settings file, which keeps its other keys, and return the keys that were written.

        Advice to keep the settings leaves an existing file as it is.
        """
        file = located(path)
        config = self.settings.to_json()
        check_writable(config)
        values = {key: new for key, (_, new) in self.changes_to(file).items()}
        is_read_by_pi = is_layer(file, project())
        if stored(file) and not values:
            return []
        if not stored(file) and not is_read_by_pi:  # it hides no other layer, so it can show all that was searched
            values = {key: config[key] for key in AXES} | values
        if values and is_read_by_pi and self.before.history.is_sample:
            warn(f"{file} is read by Pi, and this advice comes from routerlib's sample data, not from your own work")
        return save_result(file, self.settings, values)

    def whose(self) -> str:
        return self.before.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.tuning.searching import tables, words

        aim = f"The search looks for {words.aim(self.objective)}."
        evidence = [*tables.repeated_errors(self), tables.alternatives(self)]
        return [words.recommendation(self), aim, *drawn, *evidence, *map(Note, words.on_tuning(self))]

    def picture(self) -> Plot:
        from routerlib.tuning.replaying.pictures import by_profile
        from routerlib.tuning.searching import pictures

        if self.objective.by_cost:
            return pictures.trade_off(self)
        return pictures.frontier(self) if self.searched.labelled else by_profile(self.before)


def _are_enough(history: History, turns: Array, least: int) -> bool:
    """Whether at least this many turns are marked, in enough conversations for an interval."""
    by_conversation = history.by_conversation(turns)
    return bool(by_conversation.sum() >= least and np.count_nonzero(by_conversation) >= MIN_CONVERSATIONS)


def has_enough_labels(history: History) -> bool:
    return _are_enough(history, history.expected.labelled, MIN_LABELS)


def _is_clear(gain: Interval | None) -> bool:
    """Whether the whole interval lies above zero."""
    return gain is not None and gain.low > 0


def _is_over(value: float | None, limit: float | None) -> bool:
    return value is not None and limit is not None and value > limit


def _broken(objective: Objective, tried: Replay) -> list[str]:
    bounds = {"budget": (tried.cost, objective.budget), "limit": (tried.heavy_on_fast, objective.heavy_limit)}
    return [name for name, pair in bounds.items() if _is_over(*pair)]


def _breaks_limit(objective: Objective, evidence: HeldOut) -> bool:
    """Whether too many heavy turns ran on fast in the held-out conversations."""
    return evidence.heavy_on_fast is not None and _is_over(evidence.heavy_on_fast.value, objective.heavy_limit)


def _ground(objective: Objective, now: Replay, candidate: Replay, evidence: HeldOut) -> Ground:
    """Why to change to the candidate, or not to. The first of these that fits decides."""
    if "budget" in _broken(objective, candidate):
        return "over the budget"
    if _breaks_limit(objective, evidence) or "limit" in _broken(objective, candidate):
        return "over the limit"
    if candidate is now:
        return "nothing is better"
    if "limit" in _broken(objective, now):
        return "back within the limit"
    if "budget" in _broken(objective, now):
        return "back within the budget" if _is_clear(evidence.saving) else "no clear saving"
    if objective.by_cost:
        return "cheaper" if _is_clear(evidence.saving) else "no clear saving"
    return "fewer errors" if _is_clear(evidence.gain) else "no clear gain"


def _search(searched: Searched, objective: Objective, now: Replay) -> tuple[Tuning, list[Replay]]:
    """Choose on all of the data, and judge that by a choice made without each fold. Those choices are returned too."""
    start = searched.nearest(now.settings)

    def chosen_without(fold: int | None) -> Replay:
        return searched.replay_at(best(searched, objective, start, np.arange(FOLDS) != fold), now)

    after = chosen_without(None)
    picks = [chosen_without(fold) for fold in range(FOLDS)]
    evidence = evidence_for(picks, [now] * FOLDS, searched.fold, objective)
    return Tuning(searched, objective, _ground(objective, now, after, evidence), now, after, evidence), picks


def _with_cache_aware(tuning: Tuning, picks: list[Replay]) -> Tuning:
    """The advice with the cache-aware policy added, if that clearly saves and does no harm.

    That policy is for cost, which needs no labels. It is one comparison, fixed in advance.
    """
    searched, objective = tuning.searched, tuning.objective

    def made_aware(tried: Replay) -> Replay:
        point = moved(searched.nearest(tried.settings), AXES.index("switchPolicy"), POLICIES.index("cache-aware"))
        return searched.replay_at(point, tried)

    current = [tuning.before] * FOLDS
    without = picks if tuning.change else current
    aware = list(map(made_aware, without))
    extra = evidence_for(aware, without, searched.fold, objective)
    adds_errors = extra.gain is not None and extra.gain.value < 0
    if not _is_clear(extra.saving) or adds_errors or _breaks_limit(objective, extra):
        return tuning
    ground = tuning.ground if tuning.change else "cache-aware is cheaper"
    evidence = evidence_for(aware, current, searched.fold, objective)
    return Tuning(searched, objective, ground, tuning.before, made_aware(tuning.advised), evidence)


def tune(
    history: History | pd.DataFrame,
    config: Config = None,
    *,
    miss_weight: float | None = None,
    budget: float | None = None,
    max_heavy_on_fast: float | None = None,
    unavailable: Iterable[str] = (),
) -> Tuning:
    """Search for better settings than `config`, and say whether to change.

    With labels, it looks for the fewest errors, perhaps within a `budget` in USD and a limit on the share of heavy
    turns that run on fast. Without them, it looks for the least cost within that limit, which is then 15% unless given.
    """
    now = replay(history, config, unavailable=unavailable)
    history = now.history
    by_cost = now.is_priced and not has_enough_labels(history)
    objective = objective_of(by_cost, miss_weight, budget, max_heavy_on_fast)
    if budget is not None and not now.is_priced:
        raise InputError("a budget needs agent logs with usage, and a price for each model")
    if max_heavy_on_fast is not None and (history.heavy < 0).all():
        raise InputError("a limit on heavy turns needs agent logs, or the columns requests and edit_lines")

    searched = searched_around(now)
    has_enough = _are_enough(history, history.heavy == 1, MIN_HEAVY) if by_cost else has_enough_labels(history)
    if has_enough:
        tuning, picks = _search(searched, objective, now)
    else:
        tuning, picks = Tuning(searched, objective, "too little data", now, now, HeldOut()), []

    has_weighed_cost = (by_cost and has_enough) or budget is not None
    if has_weighed_cost or not searched.has_cache_facts or tuning.settings.switch_policy == "cache-aware":
        return tuning
    return _with_cache_aware(tuning, picks)
