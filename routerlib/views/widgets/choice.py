"""What a user has said about the models and levels that may be recommended."""

from typing import Any

import msgspec

import routerlib
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import full_catalogue
from routerlib.router.models import Level


def _bare(name: str) -> str:
    """One name for a model, whichever provider offers it."""
    return canonical(name.partition("/")[2] or name)


class Preferences(msgspec.Struct, frozen=True):
    ruled_out: tuple[str, ...] = ()  # models, as provider/id
    trade: float = 0.0  # the quality that they would give up
    thinking: Level | None = None  # the level of requests whose logs name none

    def keywords(self, now: routerlib.Replay) -> dict[str, Any]:
        """The arguments that say this to `routerlib.recommend` or `routerlib.report`."""
        return {"available": self._available(now), "trade": self.trade, "thinking": self.thinking}

    def _available(self, now: routerlib.Replay) -> list[str] | None:
        """The user's own list of models, or else all that are known, less those ruled out."""
        if not self.ruled_out:
            return None
        history = now.history
        names = [model.identity for model in history.prices]
        if not names:
            names += routerlib.options(history, now.settings)["model"].dropna().tolist()
            names += [model.identity for model in (*full_catalogue(), *history.models)]
        gone = {_bare(name) for name in self.ruled_out}
        return [name for name in dict.fromkeys(names) if _bare(name) not in gone]
