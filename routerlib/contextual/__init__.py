"""The optional learned classifier, and the means to try one of your own. Each loads when it is first used."""

from routerlib.router.facts import Facts
from routerlib.router.reading import Memory, Reading
from routerlib.router.settings import Settings


def by_weights(facts: Facts, settings: Settings, memory: Memory) -> Reading:
    from routerlib.contextual.classifier import classify

    return classify(facts, settings, memory)


def by_function(facts: Facts, settings: Settings, memory: Memory) -> Reading:
    from routerlib.contextual.own import classify

    return classify(facts, settings, memory)
