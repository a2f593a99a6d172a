"""Findings in sentences and tables, worded once for the terminal, the notebooks and the report."""

import json
from collections.abc import Callable
from typing import Any

import pandas as pd

from routerlib.display import counted, excerpt
from routerlib.models import BALANCED, PROFILES
from routerlib.tuning.evaluation import POLICY_NAMES, Evaluation
from routerlib.tuning.outcomes import Outcomes
from routerlib.tuning.search import Tuning

_HEADINGS = {
    "false_escalation": "false escalations",
    "missed_escalation": "missed escalations",
    "cache_read": "cache reads",
    "cache_write": "cache writes",
    "switching": "of which switching",
    "switchPolicy": "switch policy",
}


def percent(share: Any) -> str:
    return "no labels" if pd.isna(share) else f"{share:.1%}"


def money(amount: Any) -> str:
    return "unknown" if pd.isna(amount) else f"${amount:,.4f}" if 0 < abs(amount) < 0.1 else f"${abs(amount):,.2f}"


def _worded(table: pd.DataFrame, formats: Callable[[str], Callable[[Any], str]]) -> pd.DataFrame:
    worded = pd.DataFrame({name: table[name].map(formats(name)) for name in table.columns})
    return worded.rename(columns=lambda name: _HEADINGS.get(name, name.replace("_", " ")))


def _format_of(name: str) -> Callable[[Any], str]:
    return percent if name.endswith(("range", "escalation", "solved")) else money if name == "cost" else str


def baselines(evaluation: Evaluation) -> pd.DataFrame:
    """The router beside the three baselines. Columns that the data cannot fill are left out."""
    table = pd.DataFrame([evaluation.figures(column) for column in range(len(POLICY_NAMES))])
    table.insert(0, "policy", list(POLICY_NAMES))
    table["switches"] = evaluation.counts["switches"].sum(axis=0)
    return _worded(table.drop(columns="cost_parts").dropna(axis=1, how="all"), _format_of)


def costs(evaluation: Evaluation) -> pd.DataFrame | None:
    if evaluation.costs is None:
        return None
    table = evaluation.costs[["cost", *evaluation.costs.columns[:-1]]].reset_index(names="policy")
    return _worded(table, lambda name: str if name == "policy" else money)


def misrouted(evaluation: Evaluation, most: int, width: int) -> pd.DataFrame:
    """The first misrouted turns of each kind, with the start of their text."""
    errors, turns = evaluation.errors(most), evaluation.plan.history.turns
    return errors.assign(prompt=[excerpt(turns[row].prompt, width) for row in errors.index])


def alternatives(tuning: Tuning) -> pd.DataFrame:
    return _worded(tuning.alternatives().dropna(axis=1, how="all"), _format_of)


def single_models(outcomes: Outcomes) -> pd.DataFrame:
    table = outcomes.singles.reset_index()
    table["profile"] = [
        ", ".join(p for p, c in zip(PROFILES, outcomes.columns, strict=True) if c == m) for m in table["model"]
    ]
    return _worded(
        table,
        lambda name: (lambda usd: f"${usd:.3f}" if usd == usd else "unknown") if name == "cost" else _format_of(name),
    )


def on_labels(evaluation: Evaluation) -> tuple[str, str] | None:
    """A verdict on whether routing beats always-balanced, and the figures behind it."""
    router, balanced = evaluation.shares()["in_range"], evaluation.shares(1 + BALANCED)["in_range"]
    if router is None:
        return None
    figures = (
        f"The router is in range on {router:.1%} of {evaluation.plan.labelled.sum():,} labelled turns, "
        f"and always-balanced on {balanced:.1%}"
    )
    if (gain := evaluation.against_balanced) is None:
        return "There are too few labelled conversations to say whether routing helps.", f"{figures}."
    verdict = "does better than" if gain.low > 0 else "does worse than" if gain.high < 0 else "does no better than"
    return f"With these settings, routing {verdict} always using the balanced model.", f"{figures} ({gain.points()})."


def on_cost(evaluation: Evaluation) -> tuple[str, str] | None:
    if evaluation.costs is None:
        return None
    router, balanced = evaluation.costs["cost"].iloc[[0, 1 + BALANCED]]
    recorded = evaluation.recorded_cost
    logged = (
        "The logs record no cost."
        if recorded is None
        else f"The logs record {money(recorded)}, on the models that they used."
    )
    if not balanced > 0 or pd.isna(router):
        return "The cost of these settings is unknown.", f"A model has no known price. {logged}"
    share, saving = router / balanced - 1, evaluation.saving
    spread = f" (95% interval {-saving.high:+.1%} to {-saving.low:+.1%})" if saving else ""
    figures = (
        f"At equal tokens the router would cost {money(router)} and always-balanced {money(balanced)}, "
        f"{share:+.1%}{spread}; switching causes {money(evaluation.costs['switching'].iloc[0])} of it. {logged}"
    )
    clear = saving is None or saving.low > 0 or saving.high < 0
    amount = (
        f"{abs(share):.0%} {'more' if share > 0 else 'less'} than"
        if clear and abs(share) >= 0.005
        else "about as much as"
    )
    return f"On these logs, routing costs {amount} always using the balanced model.", figures


def on_outcomes(outcomes: Outcomes | None) -> tuple[str, str] | None:
    if outcomes is None:
        return None
    figures = f"The router solves {outcomes.solved:.1%} of {outcomes.tasks:,} tasks at {money(outcomes.cost)} a task."
    if outcomes.gain:
        figures += f" The best random mix of equal cost solves {outcomes.random_solved:.1%} ({outcomes.gain.points()})."
    if apgr := outcomes.apgr:
        figures += (
            f" From {outcomes.weak} to {outcomes.strong}, APGR is {apgr.value:.2f} "
            f"(95% interval {apgr.low:.2f} to {apgr.high:.2f}), where random routing gives 0.50."
        )
    if outcomes.assumed:
        figures += (
            " The models setting does not name all three outcome columns, so fast, balanced and advanced are taken "
            f"to be {', '.join(outcomes.columns)}."
        )
    if not outcomes.gain and not apgr:
        return "There are too few outcomes to compare routing with chance.", figures
    better = outcomes.gain.low > 0 if outcomes.gain else bool(apgr and apgr.low > 0.5)
    return f"On observed outcomes, routing is {'better' if better else 'no better'} than random.", figures


def findings(evaluation: Evaluation, outcomes: Outcomes | None) -> list[tuple[str, str]]:
    """Verdicts with their figures, the weightiest first."""
    found = [finding for finding in (on_outcomes(outcomes), on_labels(evaluation), on_cost(evaluation)) if finding]
    nothing = "This data has no labels, usage or outcomes, so it cannot show whether routing helps."
    return found or [(nothing, sent(evaluation))]


def sent(evaluation: Evaluation) -> str:
    counts = (f"{(evaluation.profile == index).sum():,} to {name}" for index, name in enumerate(PROFILES))
    return f"Of {counted(len(evaluation.profile), 'turn')}, the router sends {', '.join(counts)}."


def recommendation(tuning: Tuning) -> tuple[str, str]:
    reason = f"{tuning.reason[0].upper()}{tuning.reason[1:]}."
    if not tuning.change:
        return "Keep your settings.", reason
    changes = (f"{name} from {json.dumps(old)} to {json.dumps(new)}" for name, (old, new) in tuning.changes().items())
    old, new = tuning.before.figures(0), tuning.after.figures(0)
    effects = [
        f"{what} from {worded(old[name])} to {worded(new[name])}"
        for name, what, worded in (("in_range", "the share in range", percent), ("cost", "the cost", money))
        if old[name] is not None
    ]
    return f"Change {', '.join(changes)}.", f"{reason} On all of the data, it takes {' and '.join(effects)}."


def repeated_errors(tuning: Tuning) -> dict[str, pd.DataFrame]:
    """The errors that a recommended change removes more than once, and all that it adds."""
    if not tuning.change:
        return {}
    removed, added = tuning.removed_and_added()
    return {"Repeated errors that it removes": removed[removed["turns"] > 1], "Errors that it adds": added}
