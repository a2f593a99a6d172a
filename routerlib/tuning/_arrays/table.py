"""Every decision that the router could make on a history, worked out by the router's own functions.

A decision depends on the turn's situation, on the route that its conversation holds, and on a *move*: the profile that
the score proposes, the switch policy, whether the score reaches `advancedThreshold`, and whether it lies within the
hysteresis of the held score. The swept settings act only through the move.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.catalogue.prices import priced
from routerlib.cost.ledger import AS_LOGGED
from routerlib.plumbing.arrays import Array
from routerlib.router.escalation import step_up
from routerlib.router.models import LEVELS, PROFILES, Model, Profile, clamp
from routerlib.router.policies import Move, Stakes, policy
from routerlib.router.selection import Choice, Situation, choice_of, imposed, select
from routerlib.router.settings import POLICIES, Settings
from routerlib.router.stability import stakes
from routerlib.tuning._arrays.situations import Specimen
from routerlib.tuning.plain.decisions import running
from routerlib.tuning.plain.ladders import on_ladder

NO_ROUTE = 0  # the route that changes nothing, which is also what a new conversation holds
MOVE_SHAPE = len(PROFILES), len(POLICIES), 2, 2  # proposal, policy, reaches advanced, within the hysteresis


class Routes(NamedTuple):
    """What each route means. Every array has a row for each route, and -1 stands for none."""

    profile: Array  # an index of PROFILES
    model: Array  # an index of `DecisionTable.models`
    level: Array  # an index of LEVELS
    priced_on: Array  # the same as `model`, except for a turn that no model can take


class DecisionTable(NamedTuple):
    """The router's decisions. The three arrays of them have the shape (held routes, situations, *MOVE_SHAPE)."""

    models: list[Model]  # those that any route can take
    routes: Routes
    route: Array  # the route that the turn takes
    retained: Array  # whether that is the held route
    next_held: Array  # the route that the conversation holds afterwards
    once_stuck: Array  # (routes, situations): the route to which a stuck turn moves
    baseline: Array  # (situations, PROFILES): the route of a policy that always asks for one profile


class _Route(NamedTuple):
    """A row of Routes."""

    profile: int = -1
    model: int = -1
    level: int = -1
    priced_on: int = AS_LOGGED


class _Decision(NamedTuple):
    route: int
    retained: bool
    next_held: int


@cache
def _verdicts(step: int, at_boundary: bool, at_stake: Stakes | None) -> list[bool]:
    """Whether the held route is retained, for each move with one proposal, in the order of MOVE_SHAPE."""
    verdicts = []
    for name, reaches_advanced, in_band in product(POLICIES, (False, True), (False, True)):
        retained, _ = policy(name)(Move(step, at_boundary, reaches_advanced, in_band, at_stake))
        verdicts.append(retained)
    return verdicts


class _Builder:
    """Asks the router, and numbers the routes and models as they turn up."""

    def __init__(self, settings: Settings, prices: Sequence[Model]) -> None:
        self._settings = settings
        self._prices = prices
        self.models: list[Model] = []
        self.routes = [_Route()]

    def _model_number(self, model: Model) -> int:
        identities = [each.identity for each in self.models]
        if model.identity in identities:
            return identities.index(model.identity)
        self.models.append(priced(model, self._prices))
        return len(self.models) - 1

    def _route_number(self, route: _Route) -> int:
        if route not in self.routes:
            self.routes.append(route)
        return self.routes.index(route)

    def _route_of(self, choice: Choice) -> int:
        if not choice.model or not choice.thinking:
            return NO_ROUTE
        profile = PROFILES.index(choice.profile) if choice.profile else -1
        model = self._model_number(choice.model)
        return self._route_number(_Route(profile, model, LEVELS.index(choice.thinking), priced_on=model))

    def _route_or_outgrown(self, choice: Choice, turn: Situation) -> int:
        """A turn that no model can take stays unrouted. It is priced on the balanced model under every policy."""
        balanced = turn.configured("balanced")
        if choice.model or not balanced:
            return self._route_of(choice)
        level = clamp(self._settings.default_thinking, balanced.levels)
        return self._route_number(_Route(level=LEVELS.index(level), priced_on=self._model_number(balanced)))

    def baseline(self, example: Specimen, profile: Profile) -> int:
        """A baseline asks for one profile of the ladder, and falls back as the router does."""
        if not example.ladder:
            return NO_ROUTE
        facts = replace(example.situation.facts, current_model=None)
        turn = Situation(facts, on_ladder(self._settings, example.ladder), example.ladder)
        return self._route_or_outgrown(select(profile, self._settings.default_thinking, turn, []), turn)

    def decisions(self, held_number: int, example: Specimen) -> list[_Decision]:
        """What `router.decide` does, for every move in the order of MOVE_SHAPE."""
        held = self.routes[held_number]
        held_name = self.models[held.model].identity if held.profile >= 0 else None
        turn = running(example.situation, held_name) if example.in_pi else example.situation
        if forced := imposed(example.level, turn, []):
            return [_Decision(self._route_of(forced), False, NO_ROUTE)] * prod(MOVE_SHAPE)

        held_model = turn.usable(held_name)
        decisions = []
        for proposal, profile in enumerate(PROFILES):
            choice = select(profile, example.level, turn, [])
            route = self._route_or_outgrown(choice, turn)
            moved = _Decision(route, False, route if choice.profile else NO_ROUTE)
            if held_model is None:
                decisions += [moved] * prod(MOVE_SHAPE[1:])
                continue
            same = choice_of(held_model, PROFILES[held.profile], LEVELS[held.level])
            kept = _Decision(self._route_of(same), True, held_number)
            at_stake, _, _ = stakes(held_model, LEVELS[held.level], choice, turn)
            verdicts = _verdicts(proposal - held.profile, bool(turn.facts.task_boundary), at_stake)
            decisions += [kept if retained else moved for retained in verdicts]
        return decisions

    def once_stuck(self, number: int, example: Specimen) -> int:
        route = self.routes[number]
        if not self._settings.escalate_after or route.profile < 0:
            return number
        choice = step_up(PROFILES[route.profile], LEVELS[route.level], example.situation)
        return self._route_of(choice) if choice else number


def table_of(examples: Sequence[Specimen], settings: Settings, prices: Sequence[Model]) -> DecisionTable:
    """The table for these situations. `prices` are the user's own."""
    builder = _Builder(settings, prices)
    baseline = [builder.baseline(example, profile) for example in examples for profile in PROFILES]
    decisions: list[_Decision] = []
    once_stuck: list[int] = []
    for held, _ in enumerate(builder.routes):  # the list grows while new routes turn up
        for example in examples:
            decisions += builder.decisions(held, example)
            once_stuck.append(builder.once_stuck(held, example))

    shape = len(builder.routes), len(examples)
    return DecisionTable(
        models=builder.models,
        routes=Routes(*np.array(builder.routes, np.int16).T.copy()),
        route=np.array([each.route for each in decisions], np.int16).reshape(*shape, *MOVE_SHAPE),
        retained=np.array([each.retained for each in decisions], bool).reshape(*shape, *MOVE_SHAPE),
        next_held=np.array([each.next_held for each in decisions], np.int16).reshape(*shape, *MOVE_SHAPE),
        once_stuck=np.array(once_stuck, np.int16).reshape(shape),
        baseline=np.array(baseline, np.int16).reshape(len(examples), len(PROFILES)),
    )
