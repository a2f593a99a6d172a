"""The ways to put conversations into two groups: by a date, a model, an experiment, or the user's own grouping."""

import os
from collections.abc import Mapping
from datetime import date, datetime, tzinfo
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from routerlib.checking.own_groups import own_groups
from routerlib.errors import InputError, quote
from routerlib.history.dates import span_of
from routerlib.plumbing.display import counted

By = str | date | np.datetime64 | os.PathLike[str] | Mapping[str, Any]
Kind = Literal["date", "model", "experiment", "groups"]


class Groups(NamedTuple):
    """Two groups, each some rows of `sessions_of`."""

    by: Kind
    names: tuple[str, str]
    first: pd.DataFrame
    second: pd.DataFrame
    notes: tuple[str, ...] = ()  # sentences on what was left out, and on what was assumed


def _split(by: Kind, sessions: pd.DataFrame, group: "pd.Series[Any]", names: list[str], notes: list[str]) -> Groups:
    first, second = names
    return Groups(by, (first, second), sessions[group == first], sessions[group == second], tuple(notes))


def _by_date(conversations: pd.DataFrame, when: object, zone: tzinfo) -> Groups:
    def written(seconds: float) -> str:
        return f"{datetime.fromtimestamp(seconds, zone):%Y-%m-%d %H:%M}".removesuffix(" 00:00")

    try:
        moment = span_of(when, "by", zone)[0]
        shown = written(moment)
    except (ValueError, OverflowError):
        choices = 'a date such as 2026-03-01, "model", "experiment", or your own groups of sessions'
        raise InputError(f"by: {quote(when)} is not {choices}") from None
    start = conversations["began"]
    if start.isna().all():
        raise InputError("by: these logs give no times, so they cannot be split at a date")
    before = conversations[start < moment]
    after = conversations[start >= moment]
    if before.empty or after.empty:
        side = "before" if before.empty else "on or after"
        period = f"They began between {written(start.min())} and {written(start.max())}."
        raise InputError(f"by: no conversation began {side} {shown}, so there is only one group. {period}")
    undated = start.isna().sum()
    notes = [f"The comparison leaves out {counted(undated, 'conversation')} with no time."] if undated else []
    return Groups("date", (f"before {shown}", f"from {shown}"), before, after, tuple(notes))


def _by_model(conversations: pd.DataFrame) -> Groups:
    counts = conversations["began_on"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(counts) < 2:
        began = f"every conversation began on {counts.index[0]}" if len(counts) else "no conversation has an answer"
        hint = " These logs name no thinking level." if len(counts) and conversations["level"].isna().all() else ""
        raise InputError(f"by: {began}, so there are no two groups to compare.{hint}")

    names = sorted(counts.index[:2])
    notes = []
    if len(counts) > 2:
        others = ", ".join(f"{count:,} on {name}" for name, count in counts.iloc[2:5].items())
        notes.append(
            f"The conversations began on {len(counts)} different models or levels, and the two most common are "
            f"compared. That leaves out {counted(counts.iloc[2:].sum(), 'conversation')}: {others}"
            f"{', and others' if len(counts) > 5 else ''}."
        )
    if names[1].startswith(f"{names[0]} at "):
        notes.append(f'The logs of the group "{names[0]}" name no level, so both groups may have run at the same one.')
    return _split("model", conversations, conversations["began_on"], names, notes)


def _by_experiment(conversations: pd.DataFrame) -> Groups:
    drawn = conversations[conversations["experiment"].notna()]
    if drawn.empty:
        raise InputError('by: these logs hold no experiment. Pi records one when its "experiment" setting is on.')
    newest = drawn.sort_values("began", na_position="first", kind="stable").iloc[-1]
    latest = drawn[drawn["experiment"] == newest["experiment"]]
    notes = []
    for name in newest["arms"]:
        usual = latest["began_on"][latest["arm"] == name].mode()
        if len(usual):
            notes.append(f'Conversations in the arm "{name}" most often began on {usual.iloc[0]}.')
    if len(latest) < len(drawn):
        earlier = counted(len(drawn) - len(latest), "conversation")
        notes.append(f"This is the latest experiment in the logs. It leaves out {earlier} that had other arms.")
    return _split("experiment", latest, latest["arm"], list(newest["arms"]), notes)


def _by_mapping(sessions: pd.DataFrame, given: object) -> Groups:
    group_of = own_groups(given)
    names = sorted(group_of.unique())
    if len(names) != 2:
        raise InputError(f"by: two groups are needed, but these name {len(names)}: {quote(names)}")
    group = sessions["name"].map(group_of)
    unknown = group_of[~group_of.index.isin(sessions["name"])]
    for name in names:
        if not (group == name).any():
            raise InputError(
                f"by: the logs hold no session of the group {quote(name)}, such as "
                f"{quote(unknown[unknown == name].index[0])}. They name their sessions like "
                f"{sessions['name'].iloc[0]!r}."
            )
    notes = []
    if len(unknown):
        notes.append(f"The logs do not hold {counted(len(unknown), 'session')} that your groups name.")
    ungrouped = (group.isna() & (sessions["turns"] > 0)).sum()
    if ungrouped:
        notes.append(f"The comparison leaves out {counted(ungrouped, 'conversation')} that your groups do not name.")
    return _split("groups", sessions, group, names, notes)


def _names_a_file(by: object) -> bool:
    return isinstance(by, os.PathLike) or (isinstance(by, str) and by.lower().endswith((".csv", ".tsv", ".json")))


def grouped(sessions: pd.DataFrame, by: Any, zone: tzinfo) -> Groups:
    """The two groups that `by` asks for. Only an experiment's may be empty."""
    if _names_a_file(by) or isinstance(by, Mapping | pd.Series):
        return _by_mapping(sessions, by)

    conversations = sessions[sessions["turns"] > 0]
    if conversations.empty:
        raise InputError("These logs hold no typed prompt, so they have no conversations to compare.")
    word = str(by).strip().lower()
    if word == "model":
        return _by_model(conversations)
    if word == "experiment":
        return _by_experiment(conversations)
    return _by_date(conversations, by, zone)
