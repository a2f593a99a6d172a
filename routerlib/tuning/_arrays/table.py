"""Every decision that the router could make on a history, worked out by the router's own functions.

A decision depends on the turn's situation, on the route that its conversation holds, and on a *move*: the profile that
the score proposes, the switch policy, whether the score reaches `advancedThreshold`, and whether it lies within the
hysteresis of the held score. The swept settings act only through the move.
"""

from collections.abc import Hashable, Sequence
from functools import cache
from itertools import product
from math import prod

import numpy as np
import pandas as pd
from msgspec.structs import replace

from routerlib.catalogue.prices import priced
from routerlib.router.escalation import step_up
from routerlib.router.models import LEVELS, PROFILES, Model, Profile
from routerlib.router.policies import RULINGS, Move, Stakes
from routerlib.router.selection import Choice, Situation, choice_of, imposed, select
from routerlib.router.settings import POLICIES, Settings
from routerlib.router.stability import stakes
from routerlib.tuning._arrays.situations import Specimen
from routerlib.tuning.plain.decisions import running
from routerlib.tuning.plain.ladders import on_ladder

NO_ROUTE = 0  # the route that changes nothing, which is also what a new conversation holds
MOVE_SHAPE = len(PROFILES), len(POLICIES), 2, 2  # proposal, policy, reaches advanced, within the hysteresis


_Decision = tuple[int, bool, int]  # the route that is taken, whether it was retained, and the route held afterwards


@cache
def _verdicts(step: int, at_boundary: bool, at_stake: Stakes | None) -> list[bool]:
    """Whether the held route is retained, for each move with one proposal, in the order of MOVE_SHAPE."""
    verdicts = []
    for name, reaches_advanced, in_band in product(POLICIES, (False, True), (False, True)):
        retained, _ = RULINGS[name](Move(step, at_boundary, reaches_advanced, in_band, at_stake))
        verdicts.append(retained)
    return verdicts


class DecisionTable:
    """The router's decisions in these situations. A *route* is an index of `choices`. `prices` are the user's own."""

    def __init__(self, examples: Sequence[Specimen], settings: Settings, prices: Sequence[Model]) -> None:
        self._settings = settings
        self._prices = prices
        self._numbers: dict[Hashable, int] = {}
        self.choices = [Choice()]  # what each route is priced on
        self._names: list[str | None] = [None]

        baseline = [self._baseline(example, profile) for example in examples for profile in PROFILES]
        decisions: list[_Decision] = []
        once_stuck = []
        for held, _ in enumerate(self.choices):  # the list grows while new routes turn up
            for example in examples:
                decisions += self._decisions(held, example)
                once_stuck.append(self._once_stuck(held, example))

        # A policy that always asks for one profile takes these routes, and a stuck turn moves to those.
        self.baseline = np.array(baseline, np.int16).reshape(-1, len(PROFILES))  # (situations, PROFILES)
        self.once_stuck = np.array(once_stuck, np.int16).reshape(len(self.choices), -1)  # (routes, situations)
        # The three parts of each decision, as (held routes, situations, *MOVE_SHAPE).
        parts = np.array(decisions, np.int16).T.reshape(3, *self.once_stuck.shape, *MOVE_SHAPE)
        self.route, self.retained, self.next_held = parts[0].copy(), parts[1].astype(bool), parts[2].copy()

        # By route, an index of PROFILES, of `models` and of LEVELS. An unrouted turn has -1 for each.
        self.profile = np.array(
            [PROFILES.index(each.profile) if each.profile else -1 for each in self.choices], np.int8
        )
        self.model, self.models = pd.factorize(np.array(self._names, object))
        levels = [LEVELS.index(each.thinking or "off") for each in self.choices]
        self.level = np.where(self.model < 0, -1, levels)

    def _route(self, choice: Choice, is_routed: bool = True) -> int:
        if not choice.model:
            return NO_ROUTE
        name = choice.model.identity
        route = self._numbers.setdefault((name, choice.profile, choice.thinking, is_routed), len(self.choices))
        if route == len(self.choices):
            self.choices.append(replace(choice, model=priced(choice.model, self._prices)))
            self._names.append(name if is_routed else None)
        return route

    def _route_or_outgrown(self, choice: Choice, turn: Situation) -> int:
        """A turn that no model can take stays unrouted. It is priced on the balanced model under every policy."""
        if choice.model or not (balanced := turn.configured("balanced")):
            return self._route(choice)
        return self._route(choice_of(balanced, None, self._settings.default_thinking), is_routed=False)

    def _baseline(self, example: Specimen, profile: Profile) -> int:
        """A baseline asks for one profile of the ladder, and falls back as the router does."""
        if not example.ladder:
            return NO_ROUTE
        facts = replace(example.situation.facts, current_model=None)
        turn = Situation(facts, on_ladder(self._settings, example.ladder), example.ladder)
        return self._route_or_outgrown(select(profile, self._settings.default_thinking, turn, []), turn)

    def _decisions(self, held_route: int, example: Specimen) -> list[_Decision]:
        """What `turn.decide` does, for every move in the order of MOVE_SHAPE."""
        held = self.choices[held_route]
        held_name = self._names[held_route] if held.profile else None
        turn = running(example.situation, held_name) if example.in_pi else example.situation
        if forced := imposed(example.level, turn, []):
            return [(self._route(forced), False, NO_ROUTE)] * prod(MOVE_SHAPE)

        held_model = turn.usable(held_name)
        decisions = []
        for proposal, profile in enumerate(PROFILES):
            choice = select(profile, example.level, turn, [])
            route = self._route_or_outgrown(choice, turn)
            moved = route, False, route if choice.profile else NO_ROUTE
            if not (held_model and held.profile and held.thinking):
                decisions += [moved] * prod(MOVE_SHAPE[1:])
                continue
            kept = self._route(choice_of(held_model, held.profile, held.thinking)), True, held_route
            at_stake, _, _ = stakes(held_model, held.thinking, choice, turn)
            verdicts = _verdicts(proposal - PROFILES.index(held.profile), bool(turn.facts.task_boundary), at_stake)
            decisions += [kept if retained else moved for retained in verdicts]
        return decisions

    def _once_stuck(self, route: int, example: Specimen) -> int:
        choice = self.choices[route]
        if not self._settings.escalate_after or not choice.thinking:
            return route
        higher = step_up(choice.profile, choice.thinking, example.situation)
        return self._route(higher) if higher else route
