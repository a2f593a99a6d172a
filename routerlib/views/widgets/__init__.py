"""What the notebooks are made of.

`open_notebook` gives a notebook its one history and one set of settings (`state.py`). Each class below is built around
that state (`explorer.py`), and its attributes are its controls and the panels that the notebook's cells show. `page.py`
makes every control, and so keeps them all.
"""

from routerlib.views.widgets.checker import Checker
from routerlib.views.widgets.chooser import Chooser
from routerlib.views.widgets.compaction import Compactor
from routerlib.views.widgets.conversation import Conversation
from routerlib.views.widgets.delegation import Delegator
from routerlib.views.widgets.labeller import Labeller
from routerlib.views.widgets.logs import Logs
from routerlib.views.widgets.notebook import open_notebook
from routerlib.views.widgets.outcomes import OutcomeCheck
from routerlib.views.widgets.prompt import OnePrompt
from routerlib.views.widgets.prompt_set import PromptSet
from routerlib.views.widgets.refitter import Refitter
from routerlib.views.widgets.tuner import Tuner

__all__ = [
    "Checker",
    "Chooser",
    "Compactor",
    "Conversation",
    "Delegator",
    "Labeller",
    "Logs",
    "OnePrompt",
    "OutcomeCheck",
    "PromptSet",
    "Refitter",
    "Tuner",
    "open_notebook",
]
