"""The draw of a live trial, which keeps some of the turns that would go to fast on the balanced model."""

from typing import Literal

from routerlib.router.selection import Choice, Situation, choice_of, find

Arm = Literal["fast", "control"]


def enter(choice: Choice, situation: Situation) -> tuple[Arm | None, Choice]:
    """The arm of an automatic choice, if it is in the trial, and what then runs. The prompt plays no part."""
    from hashlib import sha256  # only a trial pays for this import

    balanced = find(situation.settings.models["balanced"], situation, [])
    if choice.profile != "fast" or not choice.requested_thinking or not balanced or balanced is choice.model:
        return None, choice
    seed = ascii((situation.facts.trial_key, situation.earlier_turns))
    if int.from_bytes(sha256(seed.encode()).digest()[:6]) / 2**48 < (situation.settings.trial or 0):
        return "control", choice_of(balanced, "balanced", choice.requested_thinking)
    return "fast", choice
