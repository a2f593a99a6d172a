"""Finding the turns that the router treats alike, so that it need be asked about only one of each kind."""

from collections.abc import Hashable, Sequence
from itertools import permutations
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array
from routerlib.router.facts import Facts
from routerlib.router.models import LEVELS, Level, Model
from routerlib.router.selection import Situation
from routerlib.router.settings import KEYS, Settings, as_settings
from routerlib.router.stability import outlook, saving
from routerlib.tuning._arrays.grid import SWEPT, row_of
from routerlib.tuning.plain.decisions import ladder_for, situations
from routerlib.tuning.plain.ladders import settings_by_conversation

# Turns are alike only if they agree in every field of Facts that is not named here, so a new field is safe.
_FOR_THE_CLASSIFIER = {"prompt", "previous_reply", "repo"}
_COMPARED_BY_EFFECT = {"context_tokens", "has_images", "idle_seconds", "long_cache"}
_IGNORED = {"trial_key"}  # a replay runs no trial
_NOT_COMPARED = _FOR_THE_CLASSIFIER | _COMPARED_BY_EFFECT | _IGNORED
_compared_facts = attrgetter(*(name for name in Facts.__struct_fields__ if name not in _NOT_COMPARED))


class Specimen(NamedTuple):
    """One turn that stands for all those in the same situation."""

    situation: Situation
    ladder: tuple[Model, ...]  # the models of its baselines; none if it stays as logged
    in_pi: bool  # whether the model that its conversation holds is also its current one, as it is in Pi
    own_values: tuple[int, ...]  # a row of a grid: what its `config` column sets, and -1 for the rest
    level: Level = "off"  # the thinking level that the classifier asks for


def _own_values(config: dict[str, Any], settings: Settings) -> tuple[int, ...]:
    """The swept settings that a row's `config` column validly sets. `settings` already hold its values."""
    valid = {KEYS[key] for key, value in config.items() if not as_settings({key: value}).warnings}
    return tuple(value if name in valid else -1 for name, value in zip(SWEPT, row_of(settings), strict=True))


def _effects(turn: Situation, ladder: Sequence[Model]) -> list[Hashable]:
    """All that a turn's size and idle time mean to the router: which models can take it, and which switches pay."""
    effects: list[Hashable] = [not turn.obstacle(model) for model in (*turn.models, *ladder)]
    outlooks = [outlook(model, turn) for model in turn.models]
    effects += [each and each.expired for each in outlooks]
    for old, new in permutations(filter(None, outlooks), 2):
        effects.append(saving(old, new, turn.earlier_turns) > new.rewrite)
    return effects


def _grouped(history: History, settings: Settings, unavailable: Sequence[str]) -> tuple[list[Specimen], Array]:
    """An example of each group of turns that the router decides alike given equal scores, and each turn's group."""
    records = history.records
    by_conversation = settings_by_conversation(history, settings)
    distinct = {id(each): each for each in by_conversation}
    ladders = {key: ladder_for(history, each) if each else () for key, each in distinct.items()}
    numbers: dict[Hashable, int] = {}
    examples: list[Specimen] = []
    of_turn = []
    for turn, situation in zip(records.turns, situations(history, records.turns, settings, unavailable), strict=True):
        ladder = ladders[id(by_conversation[turn.session])]
        in_pi = bool(unavailable) or records.sessions[turn.session].is_logged
        given = id(situation.settings), id(situation.models), id(ladder), in_pi, _compared_facts(turn.facts)
        number = numbers.setdefault((given, *_effects(situation, ladder)), len(numbers))
        if number == len(examples):
            examples.append(Specimen(situation, ladder, in_pi, _own_values(turn.config or {}, situation.settings)))
        of_turn.append(number)
    return examples, np.array(of_turn, np.intp)


def distinct_situations(
    history: History, settings: Settings, unavailable: Sequence[str], levels: Array
) -> tuple[list[Specimen], Array]:
    """An example of each situation, and the situation of each turn. `levels` are those that the classifier asks for."""
    # The slow part does not depend on the classifier, so all classifiers share it.
    shared = replace(settings, classifier="rules", weights=None, terms={})
    key = "situations", shared, unavailable
    groups, group_of_turn = history.remembered(key, lambda: _grouped(history, shared, unavailable))

    distinct, of_turn = np.unique(group_of_turn * len(LEVELS) + levels, return_inverse=True)
    pairs = zip(*np.divmod(distinct, len(LEVELS)), strict=True)
    return [groups[group]._replace(level=LEVELS[level]) for group, level in pairs], of_turn
