"""A history classified once, as the arrays that any number of settings can then be replayed on."""

from array import array
from collections.abc import Hashable, Iterable, Mapping
from functools import cached_property
from itertools import product

import numpy as np

from routerlib.config import POLICIES, Settings, as_settings, warnings_of
from routerlib.history.turns import History
from routerlib.models import ADVANCED, BALANCED, FAST, LEVELS, PROFILES, Model, assumed_available, exact, resolve
from routerlib.tuning import Array
from routerlib.tuning.cost import Ledger
from routerlib.tuning.replay import classified, known_models
from routerlib.turn.contextual import SHIPPED
from routerlib.turn.selection import Choice, Situation, choice_of, imposed, select
from routerlib.turn.stability import step_down_amounts

KNOBS = ("fastThreshold", "advancedThreshold", "hysteresis", "switchPolicy")
UNROUTED = 0


def knobs_of(settings: Settings) -> list[float]:
    """The values of KNOBS as numbers: one row of a grid."""
    policy = POLICIES.index(settings.switch_policy)
    return [settings.fast_threshold, settings.advanced_threshold, settings.hysteresis, policy]


def _sets(config: Mapping[str, object], name: str) -> bool:
    """Whether a row's own settings fix this one. A bad value warns and leaves it to the grid."""
    return name in config and not as_settings({name: config[name]}).warnings


class Plan:
    """Everything about the turns that no value of KNOBS changes.

    A route is a small integer, its index in `route_profile`, `route_model` and `route_level` (-1 for none). Turns
    that offer the router the same choices share a *case*, worked out once by the router's own functions.
    """

    def __init__(self, history: History, settings: Settings, prices: Iterable[Model] = ()) -> None:
        self.history, self.settings, self.prices = history, settings, tuple(prices)
        self.known = known_models(history, self.prices)
        self.starts = history.starts()
        self.models: list[Model] = []
        self._routes = {(-1, -1, -1): UNROUTED}
        self.situations: list[Situation] = []
        self.warnings = dict.fromkeys(warnings_of(settings))
        cases: dict[Hashable, int] = {}
        options, automatic, pins, lifetimes, self.category = [], [], [], [], []
        rows = array("i")
        for turn, reading, own, situation in classified(history.turns, settings, self.known):
            fits = [not model.obstacle(turn.context_tokens, turn.has_images) for model in situation.models]
            key = id(own), id(situation.models), turn.current_model, turn.override, reading.thinking, *fits
            if key not in cases:
                cases[key] = len(cases)
                forced = imposed(reading.thinking, own, situation, [])
                choices = (forced or select(profile, reading.thinking, own, situation, []) for profile in PROFILES)
                options.append([self._code(choice) for choice in choices])
                automatic.append(forced is None)
                given = (_sets(turn.config or {}, name) for name in KNOBS)
                pins.append([value if fixed else np.nan for value, fixed in zip(knobs_of(own), given, strict=True)])
                lifetimes.append(own.cache_seconds)
                self.situations.append(situation)
                self.warnings |= dict.fromkeys(own.warnings)
            self.category.append(reading.category)
            rows.extend((cases[key], reading.score, reading.lowest, reading.highest, turn.task_boundary))

        columns = np.array(rows, np.int32).reshape(-1, 5).T
        self.case, self.score = columns[0], columns[1].astype(np.int8)
        self.may_be_fast, self.may_be_advanced = columns[2] == FAST, columns[3] == ADVANCED
        self.middle, self.boundary = np.maximum(columns[2], BALANCED).astype(np.int8), columns[4] == 1
        self.read_labels()
        self.automatic = np.array(automatic, bool)
        self.pins = np.array(pins).reshape(-1, len(KNOBS))  # what a row's own `config` fixes; NaN elsewhere
        self._lifetimes = np.array(lifetimes)

        holdable = [route for route in self._routes if route[0] >= 0]
        kept = [{self._routes[route]: self._kept(route, case) for route in holdable} for case in self.situations]
        self.baselines = [self._baseline(profile) for profile in range(len(PROFILES))]
        self.options = np.array(options, np.int16).reshape(-1, len(PROFILES))  # case, proposal -> route
        self.kept = np.zeros((len(kept), len(self._routes)), np.int16)  # case, held route -> route if retained
        for case, routes in enumerate(kept):
            self.kept[case, list(routes)] = list(routes.values())
        self.route_profile, self.route_model, self.route_level = np.array(list(self._routes), np.int16).T

    def read_labels(self) -> None:
        """Take the expected ranges from the turns. -1 is no label."""
        ends = ((*(turn.expected or (-1, -1)), *(turn.expected_thinking or (-1, -1))) for turn in self.history.turns)
        self.low, self.high, self.low_level, self.high_level = np.fromiter(ends, np.dtype((np.int8, 4))).T.copy()
        self.labelled = self.low >= 0
        self.chosen = sum(turn.chosen for turn in self.history.turns)

    @cached_property
    def in_sample(self) -> bool:
        """Whether the contextual classifier's weights were fitted on these very prompts."""
        return (self.settings.weights or SHIPPED).fitted_on == self.history.fingerprint()

    def _code(self, choice: Choice) -> int:
        if choice.model is None or choice.thinking is None:
            return UNROUTED
        model = exact(choice.model.identity, self.models)
        if model is None:
            self.models.append(model := choice.model)
        profile = PROFILES.index(choice.profile) if choice.profile else -1
        route = profile, self.models.index(model), LEVELS.index(choice.thinking)
        return self._routes.setdefault(route, len(self._routes))

    def _kept(self, route: tuple[int, int, int], situation: Situation) -> int:
        model = situation.usable(self.models[route[1]].identity)
        return self._code(choice_of(model, PROFILES[route[0]], LEVELS[route[2]])) if model else UNROUTED

    def _baseline(self, profile: int) -> int:
        name = self.settings.models[PROFILES[profile]]
        model = resolve(name, assumed_available(self.settings.models.values(), self.known))
        if model is None:
            self.warnings[f"models.{PROFILES[profile]}: {name} is unknown or ambiguous; write it as provider/id"] = None
        return self._code(choice_of(model or Model("unknown", name), PROFILES[profile], self.settings.default_thinking))

    @cached_property
    def ledger(self) -> Ledger | None:
        """The prices of the logged usage, if there is any."""
        if not len(self.history.requests):
            return None
        return Ledger(self.history, self.models, self.known, self.settings.cache_seconds)

    def cost_parts(self, routes: Array) -> Array:
        assert self.ledger
        return self.ledger.parts(self.route_model[routes], self.route_level[routes])

    @cached_property
    def fixed_costs(self) -> list[Array]:
        """The parts of each baseline's cost, and then of the turns as they were logged."""
        return [self.cost_parts(np.full(len(self.case), route)) for route in (*self.baselines, UNROUTED)]

    @cached_property
    def _offered(self) -> list[list[Model | None]]:
        """By case, each of `models` as that case describes it."""
        return [[exact(model.identity, case.models) for model in self.models] for case in self.situations]

    @cached_property
    def cache_facts(self) -> tuple[Array, Array, Array]:
        """By turn, whether the cache has expired; and by turn, held model and new model, whether the cache-aware
        policy has its inputs, and whether the move would pay."""
        size = len(self.models) + 1  # the last index, -1, is no model
        informed, pays = np.zeros((2, len(self.case), size, size), bool)
        expired = np.zeros(len(self.case), bool)
        for index, (turn, case) in enumerate(zip(self.history.turns, self.case.tolist(), strict=True)):
            if turn.context_tokens is None or turn.idle_seconds is None:
                continue
            expired[index] = turn.idle_seconds > self._lifetimes[case]
            earlier = index - int(self.starts[turn.session])
            for (i, held), (j, new) in product(enumerate(self._offered[case]), repeat=2):
                if held and new and (amounts := step_down_amounts(held, new, turn.context_tokens, earlier)):
                    informed[index, i, j], pays[index, i, j] = True, amounts[0] > amounts[1]
        return expired, informed, pays

    @cached_property
    def keeps_cache(self) -> Array:
        """By case and model, whether a change of level keeps the cache."""
        return np.array([[bool(m and m.keeps_cache_across_levels) for m in (*row, None)] for row in self._offered])
