"""The conversations that ran on one family of models, and the models that they could run on."""

import numpy as np
import pandas as pd

from routerlib.catalogue.agents import agent_named
from routerlib.catalogue.names import canonical
from routerlib.choosing.candidates import candidates_for
from routerlib.choosing.work import Work
from routerlib.cost.spending import opening_contexts, spending_on
from routerlib.history.history import History
from routerlib.history.ladders import family_name
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Level, Model
from routerlib.tuning.replaying.replay import Replay

MOST_OUTGROWN = 0.1  # a model is not advised if a larger share of the turns open with more context than it holds


def is_model(history: History, model: Model) -> Array:
    """Which of the history's models are this one, under any spelling."""
    return np.array([canonical(each.id) == canonical(model.id) for each in history.models])


class Family:
    """`logged` is the work as it ran, and `routed` the same under the router. Arrays have the rows of `logged`."""

    def __init__(self, name: str, logged: Work, routed: Work, cache_seconds: float | None) -> None:
        history, spending = logged.history, logged.spending
        self.name, self.history, self.logged, self.routed = name, history, logged, routed
        self.sessions: Array = np.array(history.families) == name
        """Which of the history's sessions are the family's."""
        rows = self.sessions[spending.conversation]
        self.own: Array = rows & spending.follows
        """The rows that follow a turn's model. Sub-agents, advisors and requests with no turn do not."""
        conversations = np.unique(spending.conversation[self.own if self.own.any() else rows])
        self.agents = tuple(dict.fromkeys(history.records.sessions[index].agent for index in conversations))
        """Those that wrote the conversations, or else those that made the requests with no turn."""
        self.records = list(map(agent_named, self.agents))
        """What is known of each of those agents."""
        used = self._used()
        self.candidates, self.offered = candidates_for(history, name, used, self.records) if used else ([], set())
        self._cache_seconds = cache_seconds
        self._costs: dict[str, Array] = {}
        stand_in = next((self.cost_on(model) for model in used if model.tiers), 1)
        self.weights: Array = np.where(logged.is_priced, spending.cost, stand_in)
        """USD as it ran. Work with no price counts as if on the family's main model, or else all of it alike."""

    def _used(self) -> list[Model]:
        """The family's models that the turns ran on, the dearest first."""
        spending, models = self.logged.spending, self.history.models
        spent = np.bincount(spending.ran_on, spending.cost * self.own)
        ranked = sorted(np.unique(spending.ran_on[self.own]), key=lambda index: -spent[index])
        return [models[index] for index in ranked if family_name(models[index]) == self.name]

    def cost_on(self, model: Model) -> Array:
        """USD at equal tokens with every turn on one model."""
        if model.identity not in self._costs:
            self._costs[model.identity] = spending_on(self.history, model, self._cache_seconds).cost
        return self._costs[model.identity]

    def fits(self, model: Model) -> bool:
        """Whether the model holds nearly all of the turns. It can always hold what it was logged holding."""
        spending = self.logged.spending
        contexts = opening_contexts(self.history)[spending.turn[self.own]]
        most = contexts[is_model(self.history, model)[spending.ran_on[self.own]]].max(initial=0)
        return bool((contexts > max(most, model.most_context)).mean() <= MOST_OUTGROWN)


def families_of(now: Replay, thinking: Level | None) -> list[Family]:
    """The families in the logs, the dearest first. There are none without usage."""
    history, cache_seconds = now.history, now.settings.cache_seconds

    def work_out() -> list[Family]:
        logged = Work(history, spending_on(history, None, cache_seconds), thinking)
        routed = Work(history, now.spending(), thinking)
        spent = pd.Series(logged.spending.cost).groupby(np.array(history.families)[logged.spending.conversation]).sum()
        return [Family(name, logged, routed, cache_seconds) for name in (-spent).sort_values(kind="stable").index]

    return history.remembered(("families", now.settings, thinking), work_out) if history.has_usage else []
