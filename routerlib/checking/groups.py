"""The ways to put conversations into two groups, and which of the two is judged."""

import math
import os
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from routerlib.checking.own_groups import own_groups
from routerlib.errors import InputError, quote
from routerlib.history.dates import span_of
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.display import counted
from routerlib.plumbing.intervals import MIN_CONVERSATIONS

By = str | date | np.datetime64 | os.PathLike[str] | Mapping[str, Any]
Kind = Literal["date", "model", "experiment", "project", "source", "groups"]
Named = tuple[str | None, str | None]  # the first and the second group, where the user says
_FADING = 0.75  # each conversation counts this much of the next, so three in a row on a new model make it today's
_STRAYS = 2  # conversations on a model, which are too few to make it today's
_CLEARLY_LATER = 3  # standard errors; groups drawn at random are this far apart in time about once in 400
_BY_NAME = "The times do not show which group is the change, so their names set the order. Choose with `--second`."


class Groups(NamedTuple):
    names: list[str]  # of the first and the second
    both: pd.DataFrame  # their conversations, each with the name of its `group`
    notes: list[str]  # sentences on what was left out, and on what was assumed


def kind_of(by: object) -> Kind:
    word: Any = by.strip().lower() if isinstance(by, str) else ""
    if isinstance(by, Mapping | pd.Series | os.PathLike) or word.endswith((".csv", ".tsv", ".json")):
        return "groups"
    return word if word in ("model", "experiment", "project", "source") else "date"


def _meant(given: str | None, choices: list[str]) -> str | None:
    """The group that the user names: in full, by a part that fits no other, or with a level that is not logged."""
    if given in (None, ""):
        return None
    wanted = str(given).strip().casefold()
    fits = [name for name in choices if name.casefold() == wanted]
    fits = fits or [name for name in choices if wanted in name.casefold() or wanted.startswith(f"{name} at ")]
    if len(fits) != 1:
        raise InputError(f"{quote(given)} must name one of these groups: {listed(fits or choices, 20)}")
    return fits[0]


def _pair(named: Named, groups: "pd.Series[Any]") -> Named:
    first, second = (_meant(name, list(groups.value_counts().index)) for name in named)
    if first and first == second:
        raise InputError(f"The first and the second group are both {quote(first)}.")
    return first, second


def _usual(names: "pd.Series[Any]", fading: float = 1, least: int = 1) -> str:
    """The commonest name. With `fading`, the latest count the most, among those that occur `least` times if any do."""
    counts = names.map(names.value_counts())
    names = names[counts >= min(least, counts.max())]
    weights = pd.Series(fading ** np.arange(len(names))[::-1], names.index)
    return str(weights.groupby(names).sum().idxmax())


@np.errstate(all="ignore")
def _trend(is_second: "pd.Series[bool]", began: "pd.Series[float]") -> float:
    """Positive if the second group is clearly the later, negative if the first is, and otherwise 0 or NaN.

    It is clear if the group changes just once, or if the correlation of ranks passes the Mann-Whitney test.
    """
    correlation = began.rank().corr(is_second.astype(float))
    is_clear = is_second.diff().sum() == 1 or abs(correlation) * math.sqrt(len(began)) > _CLEARLY_LATER
    return correlation * is_clear


def _two(conversations: pd.DataFrame, named: Named, fading: float = 1) -> Groups:
    """The groups that the user names, or else the usual two with the later one second."""
    group = conversations["group"].dropna()
    first, second = named
    second = second or _usual(group[group != first], fading, _STRAYS + 1)
    first = first or _usual(group[group != second], fading, MIN_CONVERSATIONS)
    both = conversations[conversations["group"].isin([first, second])]
    if any(named):
        return Groups([first, second], both, [])

    names = sorted([first, second], key=lambda name: (float(name) if name.isdecimal() else 0, name.casefold()))
    trend = _trend(both["group"] == names[1], both["began"])
    return Groups(names[::-1] if trend < 0 else names, both, [] if abs(trend) > 0 else [_BY_NAME])


def _by_date(conversations: pd.DataFrame, when: object, zone: tzinfo) -> Groups:
    def written(seconds: float) -> str:
        return f"{datetime.fromtimestamp(seconds, zone):%Y-%m-%d %H:%M}".removesuffix(" 00:00")

    try:
        moment = span_of(when, "by", zone)[0]
        before, after = f"before {written(moment)}", f"from {written(moment)}"
    except (ValueError, OverflowError):
        choices = 'a date such as 2026-03-01, "model", "experiment", "project", "source", or your own groups'
        raise InputError(f"by: {quote(when)} is not {choices}") from None
    began = conversations["began"].dropna()
    if began.empty:
        raise InputError("by: these logs give no times, so they cannot be split at a date")
    group = (began >= moment).map({False: before, True: after})
    if group.nunique() < 2:
        period = f"They began between {written(began.min())} and {written(began.max())}."
        raise InputError(f"by: every conversation began {group.iloc[0]}, so there is only one group. {period}")
    return Groups([before, after], conversations.join(group.rename("group"), how="inner"), [])


def _in_one_agent(conversations: pd.DataFrame, named: Named, randomised: bool) -> pd.DataFrame:
    """Those of the agent that lately ran two groups, as a toss is for one agent. Named groups may be in two."""
    sizes = pd.crosstab(conversations["agent"], conversations["group"])
    needed = [name for name in named if name]
    for least in (MIN_CONVERSATIONS, 1):
        ran = sizes >= least
        agents = sizes.index[(ran.sum(axis=1) > 1) & ran[needed].all(axis=1)]
        if len(agents):
            agent = conversations["agent"]
            return conversations[agent == _usual(agent[agent.isin(agents)], _FADING)]
    if randomised or not all(named):
        raise InputError("by: no one agent ran both groups. To compare two agents, give --first and --second.")
    return conversations


def _side_by_side(groups: Groups) -> Groups:
    """A toss puts conversations into both arms all along. A long run of one arm, at either end, was not part of it."""
    both = groups.both
    began = both["began"]
    arms = began.groupby(both["group"])
    start, end = arms.min().max(), arms.max().min()
    for is_outside in (began < start, began > end):
        if start < end and is_outside.sum() > MIN_CONVERSATIONS:
            both = both.drop(began.index[is_outside])
            run = counted(is_outside.sum(), "conversation")
            groups.notes.append(f"A run of {run} in one group cannot have come from the toss, so it does not count.")
    return groups._replace(both=both)


def _by_model(conversations: pd.DataFrame, named: Named, randomised: bool) -> Groups:
    """Today's model and level, against the one before it or beside it."""
    groups = _two(_in_one_agent(conversations, named, randomised), named, _FADING)
    shorter, longer = sorted(groups.names)
    if longer.startswith(f"{shorter} at "):
        groups.notes.append(f'The logs of "{shorter}" name no level, so both groups may have run at the same one.')
    others = conversations.drop(groups.both.index)
    counts = (others["group"] + " in " + others["agent"]).value_counts()
    if len(counts):
        choices = listed([f"{name} ({count:,})" for name, count in counts.items()], 5)
        groups.notes.append(f"With `--first` and `--second` you can also compare {choices}.")
    return _side_by_side(groups) if randomised else groups


def _by_experiment(conversations: pd.DataFrame, named: Named) -> Groups:
    drawn = conversations.dropna(subset="experiment")
    if drawn.empty:
        raise InputError('by: these logs hold no experiment. Pi records one when its "experiment" setting is on.')
    latest = drawn[drawn["experiment"] == drawn["experiment"].iloc[-1]]
    arms = list(latest["arms"].iloc[-1])
    first, second = _pair(named, pd.Series(arms))
    if first == arms[1] or second == arms[0]:
        arms.reverse()
    usual = latest.dropna(subset="began_on").groupby("arm")["began_on"].agg(_usual)
    notes = [f'Conversations in the arm "{arm}" most often began on {model}.' for arm, model in usual.items()]
    return Groups(arms, latest.assign(group=latest["arm"]), notes)


def _by_own(conversations: pd.DataFrame, by: object, named: Named) -> Groups:
    given = own_groups(by)
    if given.nunique() != 2 and not all(named):
        raise InputError(f"by: two groups of sessions are needed, but these name {quote(list(given.unique()))}")
    sessions = conversations["name"]
    group = sessions.where(sessions.isin(given.index), sessions.str.lstrip("0")).map(given)  # a spreadsheet drops zeros
    if group.nunique() < 2:
        example = sessions.iloc[0]
        raise InputError(
            f"by: the logs hold no conversation of one of your groups. Theirs have names like {example!r}."
        )
    groups = _two(conversations.assign(group=group), _pair(named, group))
    if unknown := len(given) - group.count():
        groups.notes.append(
            f"Your groups name {counted(unknown, 'session')} that the logs do not hold as a conversation."
        )
    return groups


def grouped(conversations: pd.DataFrame, by: object, named: Named, randomised: bool, zone: tzinfo) -> Groups:
    """The two groups that `by` asks for. Only an experiment's may be empty."""
    kind = kind_of(by)
    if kind == "date":
        if randomised or any(named):
            raise InputError("Groups that are split at a date cannot have been randomised, and cannot be named.")
        return _by_date(conversations, by, zone)
    if kind == "experiment":
        return _by_experiment(conversations, named)
    if kind == "groups":
        return _by_own(conversations, by, named)

    group = conversations["began_on" if kind == "model" else kind]
    if group.nunique() < 2:
        what = "model and logged level" if kind == "model" else kind
        raise InputError(f"by: there are no two groups, as the logs show just one {what}.")
    conversations, named = conversations.assign(group=group), _pair(named, group)
    return _by_model(conversations, named, randomised) if kind == "model" else _two(conversations, named)
