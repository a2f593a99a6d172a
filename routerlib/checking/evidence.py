"""What the logs hold that was tried for real, which outranks any replay."""

from typing import NamedTuple

from routerlib.checking.observed import Observed, observed
from routerlib.errors import InputError
from routerlib.history.history import History
from routerlib.tuning.trial.trial import Trial, compared


class LiveChecks(NamedTuple):
    experiment: Observed | None  # the latest
    trial: Trial | None
    shadow_turns: int  # turns on which the router only said what it would have done
    problem: str | None = None  # why an experiment that the logs hold cannot be judged

    @property
    def decided(self) -> list[Observed | Trial]:
        """The experiment and the trial, where they have a verdict."""
        return [each for each in (self.experiment, self.trial) if each and each.verdict != "too early"]


def _evidence(history: History) -> LiveChecks:
    lives = [turn.live for turn in history.records.turns if turn.live]
    found = LiveChecks(None, compared(history), shadow_turns=sum(live.shadow for live in lives))
    if not any(live.experiment for live in lives):
        return found
    try:
        return found._replace(experiment=observed(history, "experiment"))
    except InputError as error:
        return found._replace(problem=str(error))


def evidence(history: History) -> LiveChecks:
    """The experiment, the trial and the turns in shadow that Pi's logs hold. It costs little where they hold none."""
    return history.remembered("evidence", lambda: _evidence(history))
