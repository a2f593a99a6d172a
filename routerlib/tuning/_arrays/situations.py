"""Finding the turns that the router treats alike, so that it need be asked about only one of each kind."""

from collections.abc import Hashable, Iterable, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from routerlib.history.history import History
from routerlib.plumbing.arrays import Array, renumbered
from routerlib.router.facts import Facts
from routerlib.router.models import LEVELS, Level, Model
from routerlib.router.selection import Situation
from routerlib.router.settings import KEYS, Settings, as_settings
from routerlib.tuning._arrays.effects import Sizes, effects, sizes_of
from routerlib.tuning._arrays.grid import SWEPT, row_of
from routerlib.tuning.plain.decisions import ladder_by_conversation, situations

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
    own_values: tuple[float, ...]  # a row of a grid: what its `config` column sets, and NaN for the rest
    level: Level = "off"  # the thinking level that the classifier asks for


def _own_values(config: dict[str, Any], settings: Settings) -> tuple[float, ...]:
    """The swept settings that a row's `config` column validly sets. `settings` already hold its values."""
    valid = {KEYS[key] for key, value in config.items() if not as_settings({key: value}).warnings}
    return tuple(value if name in valid else np.nan for name, value in zip(SWEPT, row_of(settings), strict=True))


def _alike_but_for_size(
    history: History, settings: Settings, unavailable: Sequence[str]
) -> Iterable[tuple[Specimen, list[int]]]:
    """Groups of turns that differ only in what the classifier reads and in their `Sizes`, each with an example."""
    records = history.records
    ladders = ladder_by_conversation(history, settings)
    in_pi = [bool(unavailable) or session.is_logged for session in records.sessions]
    groups: dict[Hashable, tuple[Specimen, list[int]]] = {}
    for position, situation in enumerate(situations(history, records.turns, settings, unavailable)):
        turn = records.turns[position]
        ladder = ladders[turn.session]
        key = id(situation.settings), id(situation.models), id(ladder), in_pi[turn.session], _compared_facts(turn.facts)
        if key not in groups:
            own_values = _own_values(turn.config or {}, situation.settings)
            groups[key] = Specimen(situation, ladder, in_pi[turn.session], own_values), []
        groups[key][1].append(position)
    return groups.values()


def _kinds(example: Specimen, sizes: Sizes) -> Array:
    """A number from 0 up for each of these turns, which is equal where their sizes have the same effects."""
    kind = np.zeros(len(sizes.context), np.intp)
    for holds in effects(example.situation, example.ladder, sizes):
        kind = renumbered(2 * kind + holds)
    return kind


def _grouped(history: History, settings: Settings, unavailable: Sequence[str]) -> tuple[list[Specimen], Array]:
    """An example of each group of turns that the router decides alike given equal scores, and each turn's group."""
    sizes = sizes_of(history.records)
    examples: list[Specimen] = []
    of_turn = np.zeros(history.turn_count, np.intp)
    for example, positions in _alike_but_for_size(history, settings, unavailable):
        turns = np.array(positions)
        kind = _kinds(example, sizes.of(turns))
        of_turn[turns] = len(examples) + kind
        _, firsts = np.unique(kind, return_index=True)
        for first in turns[firsts]:
            facts, earlier_turns = history.turn(first).facts, int(sizes.earlier_turns[first])
            situation = replace(example.situation, facts=facts, earlier_turns=earlier_turns)
            examples.append(example._replace(situation=situation))
    return examples, of_turn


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
