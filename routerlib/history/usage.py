"""What the turns of a history did, and what their requests cost."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from routerlib.catalogue.bundled import PRICE_DAY
from routerlib.catalogue.models_file import require_cache_prices
from routerlib.catalogue.prices import listed
from routerlib.history.bill import billed_costs
from routerlib.history.heavy import heavy_of
from routerlib.history.records import MAIN, Records
from routerlib.plumbing.arrays import Array
from routerlib.router.models import Model


@dataclass(frozen=True, eq=False, repr=False)
class PricedRecords:
    """Records with their prices. `History` adds the labels, the tables and the ladders, which are built on this."""

    records: Records
    prices: tuple[Model, ...] = ()  # the user's own models

    def __post_init__(self) -> None:
        if self.prices:
            requests = self.records.requests
            require_cache_prices(
                self.models[index] for index in np.unique(requests["model"][requests["cache_read"] > 0])
            )

    @property
    def has_usage(self) -> bool:
        """Whether there are requests to bill. Logs have them, and prompt tables do not."""
        return len(self.records.requests) > 0

    @property
    def turn_count(self) -> int:
        return len(self.records.turns)

    @property
    def conversation_count(self) -> int:
        """How many conversations have a turn."""
        return len(self.records.starts) - 1

    @property
    def price_day(self) -> date:
        """The day whose list prices both sides of every comparison use."""
        return PRICE_DAY

    @cached_property
    def models(self) -> list[Model]:
        """The logged models with their list prices on `price_day`, or else with those that their logs imply."""
        return [listed(model.provider, model.id, self.prices) or model for model in self.records.models]

    @cached_property
    def cost(self) -> Array:
        """USD for each request, at the prices of its own day; NaN if its model has no price."""
        return billed_costs(self.records.models, self.records.requests, self.prices)

    @cached_property
    def comparable_cost(self) -> Array:
        """USD for each request as it ran, at the prices of `price_day`."""
        return billed_costs(self.records.models, self.records.requests, self.prices, dated=False)

    def own(self, name: str) -> Array:
        """A field of the requests, summed over each turn's own."""
        requests = self.records.requests
        return self.records.by_turn(requests[name], requests["kind"] == MAIN).astype(int)

    @cached_property
    def heavy(self) -> Array:
        """1 for a heavy turn, 0 for a light one, and -1 for a row of a table that does not say."""
        return heavy_of(self.records)

    def _firsts(self, rows: Array, by: str, count: int) -> Array:
        """For each of `count` turns or sessions, the index of its first own request among these rows; otherwise -1."""
        own = np.flatnonzero(rows & (self.records.requests["kind"] == MAIN))
        groups, places = np.unique(self.records.requests[by][own], return_index=True)
        firsts = np.full(count, -1)
        firsts[groups] = own[places]
        return firsts

    def _first_models(self, rows: Array) -> Array:
        models: Array = np.append(self.records.requests["model"], -1)
        return np.take(models, self._firsts(rows, "turn", self.turn_count))

    @cached_property
    def first_models(self) -> Array:
        """For each turn, the index in `models` of the model that it began on; -1 if it made no request."""
        return self._first_models(np.array(True))

    @cached_property
    def switched(self) -> Array:
        """Whether each turn ran on another model than its conversation had before, though the agent imposed neither."""
        models = self._first_models(~self.records.requests["imposed"])
        turns = np.flatnonzero(models >= 0)
        switched = np.zeros(self.turn_count, bool)
        switched[turns[1:]] = (np.diff(models[turns]) != 0) & (np.diff(self.records.session[turns]) == 0)
        return switched

    @cached_property
    def chosen(self) -> Array:
        """For each conversation, the request that shows the model and level that the user began it on; otherwise -1."""
        return self._firsts(~self.records.requests["imposed"], "session", self.conversation_count)
