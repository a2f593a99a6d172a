"""One setting on one history, always beside the baselines: what `routerlib.replay` returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from routerlib.contextual.classifier import SHIPPED
from routerlib.cost.children import delegated
from routerlib.cost.spending import Spending, opening_contexts
from routerlib.errors import InputError, quote
from routerlib.history.frames import named
from routerlib.history.history import History, load
from routerlib.history.labels import RANGE_NAMES
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.canvas import Plot
from routerlib.plumbing.drawn import Drawn
from routerlib.plumbing.intervals import Interval, ratio
from routerlib.router.models import LEVELS, PROFILES
from routerlib.router.settings import Settings, warnings_of
from routerlib.tuning import _arrays
from routerlib.tuning.fitted_on import was_fitted_on
from routerlib.tuning.outcomes.outcomes import Outcomes, judge
from routerlib.tuning.plain.decisions import Config, ladder_for, settings_for, taken_away, unknown_models
from routerlib.tuning.plain.ladders import BASELINES, config_of, names_of, settings_by_family
from routerlib.tuning.plain.own_scores import with_known_scores
from routerlib.tuning.replaying.curves import ErrorCurve, error_curves
from routerlib.tuning.replaying.requests import replayed_requests
from routerlib.tuning.replaying.routing import REFERENCES, WHOLES, Figures, Routing, reference
from routerlib.tuning.replaying.warning import warn
from routerlib.tuning.trial.trial import Trial, compared
from routerlib.tuning.trial.turns import by_profile


@dataclass(frozen=True, eq=False, repr=False)
class Replay(Drawn):
    """What the router would have done with a history. Each figure is worked out when it is first asked for.

    Arrays go by the position of a turn, and tables by the index of `History.turns`. docs/api.md describes the tables.
    """

    history: History
    settings: Settings
    unavailable: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle leaves out what was worked out, which is large and quick to get again."""
        return Replay, (self.history, self.settings, self.unavailable)

    @cached_property
    def _plan(self) -> _arrays.Plan:
        return _arrays.plan_for(self.history, self.settings, self.unavailable)

    @cached_property
    def _swept(self) -> _arrays.Sweep:
        conversations = np.arange(self.history.conversation_count)
        return _arrays.sweep(self._plan, _arrays.grid_of([self.settings]), conversations)

    @cached_property
    def router(self) -> Routing:
        """The router's own routes."""
        return Routing("router", self.history, self._plan, self._swept.route[:, 0])

    def routing(self, name: str) -> Routing:
        """The routes of one row of `summary`."""
        return self.router if name == "router" else reference(name, self.history, self._plan)

    # What was replayed.

    @property
    def config(self) -> dict[str, Any]:
        """The settings, in a form that can be given as `config` again."""
        return config_of(self.history, self.settings)

    @property
    def ladder(self) -> dict[str, str]:
        """The model of each profile. For logs of several families, it is that of the dearest family."""
        return names_of(self._plan.ladder)

    @property
    def ladders(self) -> dict[str, dict[str, str]]:
        """The same for each family in the logs that is routed."""
        by_family = settings_by_family(self.history, self.settings)
        return {family: names_of(ladder_for(self.history, each)) for family, each in by_family.items()}

    @property
    def left_as_logged(self) -> dict[str, float]:
        """The families that have no ladder and are therefore not routed, with what their turns cost in USD."""
        stays = self._plan.stays_as_logged
        if not stays.any():
            return {}
        families = np.array(self.history.families)[self.history.records.session[stays]]
        costs = self.routing("logged models").counts["cost"][stays]
        return {str(family): float(costs[families == family].sum()) for family in np.unique(families)}

    @property
    def faults(self) -> list[str]:
        """The settings that could not be used, so that others were replayed in their place."""
        return list(dict.fromkeys([*self.settings.warnings, *self._plan.warnings]))

    @property
    def warnings(self) -> list[str]:
        """The faults, and the settings that are legal but may not do what was meant."""
        return list(dict.fromkeys([*warnings_of(self.settings), *self.faults]))

    @property
    def basis(self) -> object:
        """A key that is equal for two replays that differ only in thresholds, hysteresis or switch policy."""
        return self.history, _arrays.without_swept(self.settings), self.unavailable

    @property
    def has_usage(self) -> bool:
        """Whether the history holds requests, without which nothing has a cost."""
        return self.history.has_usage

    @property
    def unpriced_models(self) -> list[str]:
        """The models that a route can take and that have no price."""
        models = (choice.model for choice in self._plan.table.choices)
        return list(dict.fromkeys(model.identity for model in models if model and not model.tiers))

    @property
    def is_priced(self) -> bool:
        """Whether there is usage, and a price for each model that a route can take, so that costs can be compared."""
        return self.has_usage and bool(self._plan.has_price.all())

    @property
    def is_in_sample(self) -> bool:
        """Whether the contextual classifier's weights were fitted on some of these prompts."""
        weights = self.settings.weights or SHIPPED
        key = "in sample", weights.fitted_on, weights.fitted_marks
        return self.history.remembered(key, lambda: was_fitted_on(weights, self.history.prompts))

    # Arrays with a row for each turn. They are quick enough to read whenever a slider moves.

    @property
    def scores(self) -> _arrays.Scores:
        """Each turn's `score` and `category`."""
        return self._plan.scores

    @property
    def profile(self) -> Array:
        """Each turn's profile, as an index of PROFILES, or -1 if it is unrouted."""
        return self.router.profile

    @property
    def counts(self) -> dict[str, Array]:
        """By figure, what each turn adds to it."""
        return self.router.counts

    def count(self, name: str) -> int:
        """The number of turns that add to one of `counts`."""
        return int(self.counts[name].sum())

    # Tables.

    @property
    def turns(self) -> pd.DataFrame:
        """A row for each turn, as in `History.turns`, with its route and no prompt."""
        table, history, routes = self._plan.table, self.history, self.router.routes
        is_idle = ~self._plan.ledger.has_own_requests if self.has_usage else False
        columns = {
            "category": self.scores.category,
            "score": self.scores.score.astype(int),
            "profile": named(PROFILES, self.profile),
            "model": named(list(table.models), table.model[routes]),
            "thinking": named(LEVELS, table.level[routes]),
            "retained": self._swept.retained[:, 0],
            "switched": self.counts["switches"],
            "in_range": pd.Series(self.counts["in_range"], dtype="boolean").where(history.expected.labelled),
            "heavy": pd.Series(history.heavy == 1, dtype="boolean").where(history.heavy >= 0),
            "cost": np.where((self._plan.has_price[routes] | is_idle) & self.has_usage, self.counts["cost"], np.nan),
        }
        return history.indexed(pd.DataFrame(columns))

    @property
    def requests(self) -> pd.DataFrame:
        """`History.requests` as they would have been."""
        return replayed_requests(self.history, self.spending(), self.settings.cache_seconds)

    @property
    def summary(self) -> pd.DataFrame:
        """A row of figures for the router, each baseline and, with usage, the ceiling and the logged models."""
        table = pd.DataFrame(self.figures).T.drop(columns="cost_parts").astype(float)
        table.loc["logged models", [*WHOLES, "switches"]] = np.nan
        return table if self.has_usage else table.loc[["router", *BASELINES]]

    @property
    def errors(self) -> pd.DataFrame:
        """The misrouted turns, missed escalations first. `position` is for arrays such as `History.prompts`."""
        expected = self.history.expected
        missed = self.counts["missed_escalation"]
        rows = np.append(np.flatnonzero(missed), np.flatnonzero(self.counts["false_escalation"]))
        columns = {
            "kind": np.where(missed[rows], "missed escalation", "false escalation"),
            "category": self.scores.category[rows],
            "expected": RANGE_NAMES[expected.low[rows], expected.high[rows]],
            "routed": named(PROFILES, self.profile[rows]),
            "score": self.scores.score[rows],
            "position": rows,
        }
        return pd.DataFrame(columns, self.history.index[rows])

    @property
    def delegation(self) -> pd.DataFrame:
        """By role, what the logged sub-agents cost, and would have cost on the models that `delegate` picks."""
        key = "delegation", _arrays.without_swept(self.settings)
        return self.history.remembered(key, lambda: delegated(self.history, self.settings)).copy()

    @property
    def signs(self) -> pd.DataFrame:
        """What happened in the turns that really ran on each profile's model."""
        return by_profile(self.history, self._plan.ladder)

    # Figures.

    @property
    def figures(self) -> dict[str, Figures]:
        """The figures of the router, of each baseline, of the ceiling and of the logged models."""
        return {name: dict(self.routing(name).figures) for name in ("router", *REFERENCES)}

    @property
    def cost(self) -> float | None:
        """USD for all requests that have a price."""
        return self.router.figures.get("cost")

    @property
    def ceiling(self) -> float | None:
        """The least cost with only light turns on fast and the rest on balanced. It is never above always-balanced."""
        return self.routing("ceiling").figures.get("cost")

    @property
    def in_range(self) -> float | None:
        """The share of the labelled turns that are routed within their range."""
        return self.router.figures.get("in_range")

    @property
    def heavy_on_fast(self) -> float | None:
        """The share of the heavy turns that run on the fast profile."""
        return self.router.figures.get("heavy_on_fast")

    @property
    def thinking_changes(self) -> int:
        """How often the thinking level changes from one routed turn of a conversation to the next."""
        return int(_arrays.changes(self._plan.table.level[self.router.routes], self.history.records.opens).sum())

    @property
    def outgrown(self) -> dict[str, int]:
        """The turns that open with more context than each profile's model can hold, and than `all` of them can."""
        rooms = [[model.most_context for model in ladder] or [np.inf] * len(PROFILES) for ladder in self._plan.ladders]
        room = np.reshape(rooms, (-1, len(PROFILES)))[self._plan.situation]
        too_much = opening_contexts(self.history)[:, None] > room
        return dict(zip(PROFILES, too_much.sum(axis=0).tolist(), strict=True)) | {
            "all": int(too_much.all(axis=1).sum())
        }

    def turns_by_profile(self, name: str = "router") -> dict[str, int]:
        """How many turns run on each profile, and how many are `unrouted`, under the router or a row of `summary`."""
        profile = self.routing(name).profile
        counts = {name: int((profile == index).sum()) for index, name in enumerate(PROFILES)}
        return counts | {"unrouted": int((profile < 0).sum())}

    @cached_property
    def error_curves(self) -> dict[str, ErrorCurve]:
        """False and missed escalations as each of the two thresholds moves alone. Empty without labels."""
        return error_curves(self.history, self._plan, self.settings)

    @cached_property
    def gain(self) -> Interval | None:
        """The router's share in range, less that of always-balanced."""
        routed, balanced = self.router.by_conversation, self.routing("always balanced").by_conversation
        return ratio(routed["in_range"] - balanced["in_range"], routed["labelled"])

    @cached_property
    def saving(self) -> Interval | None:
        """The share of always-balanced's cost that the router saves."""
        routed, balanced = self.router.by_conversation, self.routing("always balanced").by_conversation
        return ratio(balanced["cost"] - routed["cost"], balanced["cost"])

    @cached_property
    def trial(self) -> Trial | None:
        """The two arms of a live trial, if the logs hold one."""
        return compared(self.history)

    def outcomes(
        self, columns: Sequence[str] | None = None, weak: str | None = None, strong: str | None = None
    ) -> Outcomes | None:
        """Routing judged by what each model solved; None without outcomes. `columns` default to the models setting."""
        names = columns or list(self.settings.models.values())
        return judge(self.history, self.profile, self.scores.score, names, weak, strong)

    def spending(self) -> Spending:
        """The router's cost, split by what each part ran on and would run on. The history must have usage."""
        return self.router.spending()

    def whose(self) -> str:
        return self.history.whose()

    def blocks(self, *drawn: Plot) -> list[Block]:
        from routerlib.tuning.replaying import notes, tables, words

        remarks = map(Note, [*notes.caveats(self), *notes.on_warnings(self)])
        return [*words.findings(self), *drawn, words.sent(self), tables.baselines(self), *remarks]

    def picture(self) -> Plot:
        from routerlib.tuning.replaying import pictures

        return pictures.four_figures(self) if self.is_priced else pictures.by_profile(self)


def as_history(history: History | Any) -> History:
    """A history, from anything that `load` takes."""
    return history if isinstance(history, History) else load(history)


def as_names(unavailable: Iterable[str]) -> tuple[str, ...]:
    """The `unavailable` argument, which may also be one name."""
    is_several = isinstance(unavailable, Iterable) and not isinstance(unavailable, str)
    names: tuple[Any, ...] = tuple(unavailable) if is_several else (unavailable,)
    if not all(isinstance(name, str) and name.strip() for name in names):
        raise InputError(f"unavailable: expected names of profiles, models or providers, not {quote(unavailable)}")
    return names


def _check_unavailable(history: History, settings: Settings, names: Sequence[str]) -> None:
    """Refuse a name that would take nothing away."""
    for name in names:
        every = (settings, *settings_by_family(history, settings).values())
        models = [model for each in every for model in ladder_for(history, each)]
        if name not in PROFILES and not taken_away(name, settings, models):
            known = ", ".join(dict.fromkeys(model.identity for model in models))
            raise InputError(f"unavailable: {quote(name)} is no profile, and no model or provider among {known}")


def replay(history: History | pd.DataFrame, config: Config = None, *, unavailable: Iterable[str] = ()) -> Replay:
    """Route every turn under these settings: a dict, a file, or None for the layered ones.

    A bad or misspelt setting is ignored with a warning. `unavailable` names profiles, models or providers to take
    away from the router.
    """
    history = as_history(history)
    settings = settings_for(history, config)
    gone = as_names(unavailable)
    _check_unavailable(history, settings, gone)
    with_known_scores(history, settings)  # so that a faulty classifier fails here, and not when a figure is first read
    if not isinstance(config, Settings):  # whoever read those has their warnings already
        for message in dict.fromkeys([*warnings_of(settings), *unknown_models(history, settings)]):
            warn(message)
    return Replay(history, settings, gone)
