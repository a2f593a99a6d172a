"""A user's own classifier: any Python function from a prompt to a score from 0 to 100."""

import math
from numbers import Real

from routerlib.contextual.classifier import thinking_for
from routerlib.errors import InputError, quote
from routerlib.router.facts import Facts
from routerlib.router.models import ADVANCED, FAST
from routerlib.router.reading import Evidence, Memory, Reading
from routerlib.router.settings import Scorer, Settings


class ScorerError(InputError):
    """A user's classifier raised an exception, or gave something that is no score."""


def score_of(scorer: Scorer, prompt: str, name: str) -> int:
    """The function's score, rounded down, which leaves it on the same side of every whole threshold."""
    try:
        score = scorer(prompt)
    except Exception as error:
        raise ScorerError(f"the classifier, {name}, raised {type(error).__name__}: {error}") from error
    if isinstance(score, bool) or not isinstance(score, Real) or not 0 <= float(score) <= 100:
        raise ScorerError(f"the classifier, {name}, must give a number from 0 to 100, not {quote(score)}")
    return math.floor(score)


def classify(facts: Facts, settings: Settings, memory: Memory) -> Reading:
    """Any profile is open to the score, and the thinking level follows it as in the contextual classifier."""
    assert callable(settings.classifier)
    score = score_of(settings.classifier, facts.prompt, settings.classifier_name)
    thinking = thinking_for(score, settings.default_thinking)
    evidence = Evidence("cue", settings.classifier_name, score)
    return Reading("scored", score, thinking, FAST, ADVANCED, (evidence,))
