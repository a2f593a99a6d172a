"""A live trial of the fast model, in sentences, a table and JSON."""

from typing import Any

from routerlib.history.signs import SIGNS, TROUBLE_MEANS
from routerlib.plumbing.amounts import is_known, money, percent
from routerlib.plumbing.blocks import Lead, Table
from routerlib.plumbing.display import counted
from routerlib.tuning.trial.trial import Trial


def finding(trial: Trial) -> Lead:
    trouble = trial.table.loc["trouble"]
    cost = trial.table.loc["cost"]
    verdict = f"The trial says: {trial.verdict}."
    if trial.more_turns:
        verdict += f" It needs about {counted(trial.more_turns, 'more turn')}."
    if cost["low"] > 0:
        verdict += " A turn also cost more on fast."
    details = [
        f"Of the turns that the router chose for the fast model, {trial.turns['fast']:,} ran on it, and "
        f"{trial.turns['control']:,} were drawn at random to stay on the balanced model as a control.",
        f"There was a sign of trouble ({TROUBLE_MEANS}) in {percent(trouble['fast'])} of the turns on fast, and in "
        f"{percent(trouble['control'])} of the others.",
        f"A turn cost {money(cost['fast'])} on fast and {money(cost['control'])} on balanced. That includes what the "
        "next turn paid to fill its cache again after a change of model.",
    ]
    return Lead(verdict, details)


def _cell(measure: str, value: float) -> str:
    if not is_known(value):
        return "unknown"
    if measure == "cost":
        return money(value)
    if measure in SIGNS:
        return percent(value)
    return f"{value:z,.0f}" if measure == "tokens" else f"{value:z,.2f}"


def table(trial: Trial) -> Table:
    rows = []
    for measure, values in trial.table.iterrows():
        fast, control, difference, low, high = (_cell(str(measure), value) for value in values)
        rows.append(
            {
                "in a turn": str(measure).replace("_", " "),
                "fast": fast,
                "control": control,
                "difference": difference,
                "95% interval": f"{low} to {high}" if is_known(values["low"]) else None,
            }
        )
    return Table("The two arms of the trial", rows)


def as_json(trial: Trial) -> dict[str, Any]:
    return {"verdict": trial.verdict, "turns": trial.turns, "more_turns": trial.more_turns, "signs": trial.table}
