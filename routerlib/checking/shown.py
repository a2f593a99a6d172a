"""How a comparison of real conversations or a trial is shown, alone and within an evaluation of the logs."""

from typing import Any

from routerlib.checking import words
from routerlib.checking.evidence import evidence
from routerlib.checking.observed import Observed
from routerlib.history.history import History
from routerlib.plumbing.blocks import Block, Note
from routerlib.plumbing.display import counted
from routerlib.tuning.trial import words as trial


def opening(result: Observed, names: bool = False) -> list[Block]:
    """The verdict, its picture and its table. Projects and sources are named only if `names` is true."""
    from routerlib.checking.picture import picture  # an evaluation in a terminal draws nothing

    shown = result if names else result.unnamed()
    return words.blocks(shown, picture(shown))


def leading(history: History) -> list[Block]:
    """An experiment or a trial that has a verdict. It comes before everything else, as it outranks any replay."""
    shown = [block for result in evidence(history).decided for block in result.blocks()]
    if shown:
        shown.append(
            "That was measured on your own work, so trust it over the figures that follow. Those are estimates of "
            "what the same work would cost on other models."
        )
    return shown


def status(history: History) -> list[Block]:
    """What the logs say of checks that have no verdict yet, or else how to make one."""
    found = evidence(history)
    shown: list[Block] = []
    for result in (found.experiment, found.trial):
        if result and result.verdict == "too early":
            shown += result.blocks()
    if found.problem:
        shown.append(Note(f"These logs hold an experiment. {found.problem}", is_alert=True))
    if found.shadow_turns:
        shown.append(
            f"The router ran in shadow on {found.shadow_turns:,} of {counted(history.turn_count, 'turn')}. It only "
            "announced its choices there, so those turns cannot show how routing would have gone."
        )
    if history.has_usage and not (found.experiment or found.trial or found.problem):
        shown.append(
            "To see whether a change that you have already made worked, run `routerlib observed` on these logs "
            "with `--by` and the date of the change, or with `--by model`."
        )
    return shown


def evidence_json(history: History) -> dict[str, Any]:
    found = evidence(history)
    return {
        "trial": found.trial and trial.as_json(found.trial),
        "experiment": found.experiment and words.as_json(found.experiment),
        "shadow_turns": found.shadow_turns,
    }
