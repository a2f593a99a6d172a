"""What a search for thresholds advises, in sentences."""

import json

from routerlib.history.history import History
from routerlib.plumbing.amounts import change_within, listed, money, percent, spread
from routerlib.plumbing.arrays import Array
from routerlib.plumbing.blocks import Lead
from routerlib.plumbing.display import counted
from routerlib.plumbing.intervals import MIN_CONVERSATIONS, Interval
from routerlib.tuning.replaying.notes import IN_SAMPLE, on_replay
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.replaying.words import ladder
from routerlib.tuning.searching import MIN_HEAVY, MIN_LABELS, Objective, Tuning

_HELD_OUT = "on held-out conversations, the best settings found"
_REASONS = {
    "fewer errors": _HELD_OUT + " make {errors}",
    "cheaper": _HELD_OUT + " cost {cost}",
    "back within the budget": "the current settings are over budget, and " + _HELD_OUT + " cost {cost}",
    "back within the limit": "the current settings put {heavy_now} of the heavy turns on fast, which is over the limit",
    "cache-aware is cheaper": "the cache-aware policy costs {cost}",
    "too little data": "there is too little data: a search needs {needs}",
    "nothing is better": "no setting does noticeably better than the current ones",
    "no clear gain": _HELD_OUT + " make {errors}, which is no clear gain",
    "no clear saving": _HELD_OUT + " cost {cost}, which is no clear saving",
    "over the limit": _HELD_OUT + " put {heavy} of the heavy turns on fast, which is over the limit",
    "over the budget": "no setting is within the budget; the cheapest that is allowed costs {cheapest}",
}


HELD_OUT = "Held-out conversations are ones that played no part in the choice that they judge."
SETTINGS = {
    "classifier": "The classifier gives each prompt a score from 0 to 100.",
    "switchPolicy": "The switchPolicy decides when a conversation may change its model.",
    "fastThreshold": "A score under fastThreshold may go to the fast model.",
    "advancedThreshold": "A score at or above advancedThreshold goes to the advanced model.",
    "hysteresis": "The hysteresis is how many points the score must move before a conversation changes its model.",
}


def aim(objective: Objective) -> str:
    """What the search looks for."""
    text = "the least cost at equal tokens" if objective.by_cost else "the fewest errors"
    if objective.budget:
        text += f" within {money(objective.budget)}"
    if objective.heavy_limit is not None:
        text += f", with at most {100 * objective.heavy_limit:g}% of the heavy turns on fast"
    if not objective.by_cost:
        text += f", where a missed escalation counts as {objective.miss_weight:g} and a false one as 1"
    return text


def _share(share: Interval | None) -> str:
    return f"{share.value:z.1%} ({spread(share, 'z.1%')})" if share else "an unknown share"


def _cost(saving: Interval | None) -> str:
    return change_within(saving.times(-1)) if saving else "an unknown amount"


def _errors(gain: Interval | None) -> str:
    if gain is None:
        return "an unknown number of errors"
    direction = "fewer" if gain.value >= 0 else "more"
    size = gain.times(100 if gain.value >= 0 else -100)
    return f"{size.value:z.1f} {direction} weighted errors per 100 labelled turns ({spread(size, 'z.1f')})"


def _need(history: History, least: int, kind: str, is_of_kind: Array) -> str:
    conversations = (history.by_conversation(is_of_kind) > 0).sum()
    you_have = f"you have {is_of_kind.sum():,} in {conversations:,}"
    return f"{least} {kind} turns in {MIN_CONVERSATIONS} conversations ({you_have})"


def _needs(tuning: Tuning) -> str:
    history = tuning.before.history
    labels = _need(history, MIN_LABELS, "labelled", history.expected.labelled)
    if not tuning.objective.by_cost:
        return labels
    return f"{_need(history, MIN_HEAVY, 'heavy', history.heavy == 1)}, or {labels}"


def _breaches(tuning: Tuning) -> str:
    """How the settings to run break what the user asked for, if they do."""
    advised, objective = tuning.advised, tuning.objective
    words = {
        "budget": f"cost {money(advised.cost)}, which is over the budget of {money(objective.budget)}",
        "limit": f"put {percent(advised.heavy_on_fast)} of the heavy turns on fast, which is over the limit",
    }
    return ", and ".join(words[name] for name in tuning.broken)


def reason(tuning: Tuning) -> str:
    """Why the advice is what it is, as the end of a sentence, with any budget or limit that it leaves broken."""
    return _ground(tuning) + (f"; your settings {_breaches(tuning)}" if tuning.broken else "")


def _ground(tuning: Tuning) -> str:
    return _REASONS[tuning.ground].format(
        errors=_errors(tuning.held_out.gain),
        cost=_cost(tuning.held_out.saving),
        heavy=_share(tuning.held_out.heavy_on_fast),
        heavy_now=percent(tuning.before.heavy_on_fast),
        cheapest=money(tuning.after.cost),
        needs=_needs(tuning),
    )


def _effects(before: Replay, after: Replay) -> str:
    figures = {
        "the share of turns in range": (percent(before.in_range), percent(after.in_range)),
        "the cost at equal tokens": (money(before.cost), money(after.cost)),
        "the share of heavy turns on fast": (percent(before.heavy_on_fast), percent(after.heavy_on_fast)),
    }
    moved = [f"{name} from {old} to {new}" for name, (old, new) in figures.items() if old != new]
    if not moved:
        return "On all of the data, the change hardly moves any figure."
    return f"On all of the data, the change takes {listed(moved)}."


def _against_balanced(subject: str, saving: Interval) -> str:
    text = f"Compared with always using the balanced model, {subject} costs {_cost(saving)} at equal tokens."
    if saving.low > 0:
        return text
    if saving.value > 0:
        return f"{text} That could be chance, so routing is not shown to pay here."
    return f"{text} So routing does not pay here. To spend less, choose one model and thinking level instead."


def _without_labels(advised: Replay) -> str:
    text = (
        "This rests on what each logged turn went on to do, not on labels. That cannot tell which turns need the "
        "advanced model, so advancedThreshold is left alone."
    )
    extra = advised.counts["cost"] - advised.routing("always balanced").counts["cost"]
    on_advanced = extra[advised.counts["advanced"]]
    if on_advanced.sum() > 0:
        text += f" Sending {counted(len(on_advanced), 'turn')} to that model adds {money(on_advanced.sum())}."
    return text


def _evidence(tuning: Tuning) -> list[str]:
    why = _ground(tuning)
    lines = [f"{why[0].upper()}{why[1:]}."]
    if _HELD_OUT in why:
        lines[0] += f" {HELD_OUT}"
    if "weighted errors" in why:
        lines[0] += f" Each missed escalation is weighted {tuning.objective.miss_weight:g}, and each false one 1."
    held_out = tuning.held_out
    if tuning.change:
        lines.append(_effects(tuning.before, tuning.after))
        if tuning.objective.heavy_limit is not None:
            lines.append(f"On held-out conversations, {_share(held_out.heavy_on_fast)} of the heavy turns run on fast.")
        if held_out.saving_over_balanced:
            lines.append(_against_balanced("routing as advised", held_out.saving_over_balanced))
    elif tuning.before.saving:
        lines.append(_against_balanced("routing with your settings", tuning.before.saving))
    if tuning.objective.by_cost and tuning.ground != "too little data":
        lines.append(_without_labels(tuning.advised))
    return lines


def recommendation(tuning: Tuning, alone: bool = True) -> Lead:
    """Which settings to change, and the evidence. If it stands `alone`, it also explains them and the models."""
    details = _evidence(tuning)
    if alone and tuning.before.has_usage:
        details.append(ladder(tuning.before))
    if not tuning.change:
        but = f" But they {_breaches(tuning)}." if tuning.broken else ""
        return Lead(f"Keep your settings.{but}", details)
    changes = [f"{name} from {json.dumps(old)} to {json.dumps(new)}" for name, (old, new) in tuning.changes.items()]
    if alone:
        details.insert(0, " ".join(SETTINGS[name] for name in tuning.changes))
    return Lead(f"Change {listed(changes)}.", details)


def optimistic(tuning: Tuning) -> list[str]:
    """The warning that a search tried the contextual classifier on prompts that it was fitted on, if it did."""
    tries_contextual = "contextual" in tuning.searched.axes["classifier"]
    return [IN_SAMPLE] if tries_contextual and tuning.before.is_in_sample else []


def on_tuning(tuning: Tuning) -> list[str]:
    notes = list(dict.fromkeys([*optimistic(tuning), *on_replay(tuning.before)]))
    is_own_classifier = len(tuning.searched.axes["classifier"]) == 1
    for name in tuning.no_effect:
        if name != "classifier" or not is_own_classifier:
            notes.append(f"{name} has no effect on this data.")
    if not tuning.searched.has_cache_facts:
        notes.append(
            "The cache-aware policy is not compared, as it needs the context sizes, idle times and prices that "
            "agent logs give."
        )
    if tuning.ground == "too little data":
        notes.append("The labels notebook of `routerlib lab` offers the turns that are most worth labelling.")
    return notes
