"""What the notebooks are made of: one class for each, whose attributes are the panels that its cells show."""

from routerlib.views.widgets.conversation import Conversation
from routerlib.views.widgets.delegation import Delegator
from routerlib.views.widgets.logs import Logs
from routerlib.views.widgets.prompt import OnePrompt
from routerlib.views.widgets.prompt_set import PromptSet
from routerlib.views.widgets.tuner import Tuner

__all__ = ["Conversation", "Delegator", "Logs", "OnePrompt", "PromptSet", "Tuner"]
