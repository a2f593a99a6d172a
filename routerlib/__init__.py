"""Local, deterministic model routing for a coding agent, and the means to decide how to route."""

from importlib import import_module
from typing import TYPE_CHECKING

from routerlib import contextual
from routerlib.errors import InputError
from routerlib.plumbing.files import sample
from routerlib.router.delegation.child import Delegation, delegate
from routerlib.router.turn import CLASSIFY, Route, route

if TYPE_CHECKING:
    from routerlib.checking.observed import Observed, observed
    from routerlib.choosing.options import options
    from routerlib.choosing.recommend import Recommendation, recommend
    from routerlib.choosing.runs.reading import load_runs
    from routerlib.context.result import ContextCost, context_cost
    from routerlib.history.history import History, load
    from routerlib.tuning.comparing.compare import compare
    from routerlib.tuning.learning.refit import Fit, fit
    from routerlib.tuning.replaying.replay import Replay, replay
    from routerlib.tuning.searching.search import Tuning, tune
    from routerlib.views.report import report

__all__ = [
    "ContextCost",
    "Delegation",
    "Fit",
    "History",
    "InputError",
    "Observed",
    "Recommendation",
    "Replay",
    "Route",
    "Tuning",
    "compare",
    "context_cost",
    "delegate",
    "fit",
    "load",
    "load_runs",
    "observed",
    "options",
    "recommend",
    "replay",
    "report",
    "route",
    "sample",
    "tune",
]

CLASSIFY.update(contextual=contextual.by_weights, function=contextual.by_function)

# These load on first use, so that a live decision never waits for numpy or pandas.
_HOMES = {
    "history.history": ("History", "load"),
    "checking.observed": ("Observed", "observed"),
    "choosing.options": ("options",),
    "choosing.recommend": ("Recommendation", "recommend"),
    "choosing.runs.reading": ("load_runs",),
    "context.result": ("ContextCost", "context_cost"),
    "tuning.comparing.compare": ("compare",),
    "tuning.learning.refit": ("Fit", "fit"),
    "tuning.replaying.replay": ("Replay", "replay"),
    "tuning.searching.search": ("Tuning", "tune"),
    "views.report": ("report",),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"routerlib.{home}"), name)
    raise AttributeError(f"module 'routerlib' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
