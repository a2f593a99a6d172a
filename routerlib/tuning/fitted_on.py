"""Weights carry hashes of the prompts that they were fitted on, so that a figure on the same prompts can say so."""

from collections import Counter
from collections.abc import Sequence

from routerlib.history.records import digest
from routerlib.router.settings import Weights

_OPENING = 200  # characters; a prompt is known by its start
_SHORTEST = 50  # bytes; a shorter prompt could be guessed from its hash, or be someone else's too
_MOST_USES = 2  # conversations; a prompt in more of them is a template


def _opening(prompt: str) -> str:
    return prompt.strip()[:_OPENING]


def _typed_length(opening: str) -> int:
    """A prompt that fills the whole opening may well have been pasted, so it counts least."""
    return len(opening) if len(opening) < _OPENING else 0


def marks_of(conversations: Sequence[Sequence[str]], most: int) -> str:
    """The hashes of one long, rare prompt from each of some conversations, separated by spaces."""
    openings = [set(map(_opening, prompts)) for prompts in conversations]
    uses = Counter(opening for own in openings for opening in own)

    def is_telling(opening: str) -> bool:
        return uses[opening] <= _MOST_USES and len(opening.encode(errors="ignore")) >= _SHORTEST

    marks = set()
    for own in openings:
        telling = sorted(filter(is_telling, own))
        if telling:
            marks.add(digest(max(telling, key=_typed_length)))
    return " ".join(sorted(marks)[:most])


def was_fitted_on(weights: Weights, prompts: Sequence[str]) -> bool:
    """Whether these prompts are, or include some of, those that the weights were fitted on."""
    if weights.fitted_on == digest(*prompts):
        return True
    marks = set(weights.fitted_marks.split())
    return any(digest(_opening(prompt)) in marks for prompt in prompts)
