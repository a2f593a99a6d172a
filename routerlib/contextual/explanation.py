"""Explaining a contextual score to the user: the prompt's category, and the evidence for each step."""

from routerlib.contextual.cues import CUES, ROLES
from routerlib.contextual.features import Seen
from routerlib.router.reading import Evidence

Steps = dict[str, int]
"""The points that each cue gave, by its name. They add up to the score."""

_CATEGORIES: dict[str, str] = {name: cue["category"] for name, cue in CUES.items() if "category" in cue}
_MOST_SHOWN = 8  # steps


def category_of(seen: Seen, steps: Steps) -> str:
    """The prompt's category, which is that of the cue that pulled hardest in the direction that the score went."""
    if not seen.readable:
        return "unreadable"
    if seen.follows:
        return "follow-up"
    named = list(filter(_CATEGORIES.get, steps))
    if not named:
        return "feature"
    strongest = min if "light overall" in steps else max
    return _CATEGORIES[strongest(named, key=steps.__getitem__)]


def _shortened(steps: Steps) -> Steps:
    """The strongest steps, with all the others joined in one."""
    weakest_first = sorted(steps, key=lambda name: abs(steps[name]))
    lesser = weakest_first[: len(steps) - _MOST_SHOWN + 1]
    return steps | dict.fromkeys(lesser, 0) | {"lesser cues": sum(steps[name] for name in lesser)}


def _strongest_word(seen: Seen, points: int) -> tuple[int, int]:
    """The range of the one word that did most to give the wording these points."""
    pulls = seen.pulls[: len(seen.pieces) // 2]
    index = pulls.index(max(pulls) if points > 0 else min(pulls))
    return index, index + 1


def evidence_of(prompt: str, seen: Seen, steps: Steps) -> list[Evidence]:
    """Each step that gave points, with the span of the prompt that shows it, where there is one."""
    if steps.get("wording") and not seen.accepts:  # an accepted proposal's words are the agent's, and have no span
        seen.found["wording"] = _strongest_word(seen, steps["wording"])
    if len(steps) > _MOST_SHOWN:
        steps = _shortened(steps)
    evidence = []
    for name, points in steps.items():
        if points and name in seen.found:
            first, after = seen.found[name]
            start = len("".join(seen.pieces[: 2 * first + 1]))
            end = start + len("".join(seen.pieces[2 * first + 1 : 2 * after]))
            evidence.append(Evidence("cue", name, points, start, end, prompt[start:end]))
        elif points:
            is_proposed = seen.accepts and ROLES.get(name, "shape") != "shape"
            evidence.append(Evidence("cue", f"proposed: {name}" if is_proposed else name, points))
    return evidence
