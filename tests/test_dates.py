"""Keeping the days between two dates, and billing by week and day."""

from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import routerlib
from routerlib import InputError
from routerlib.history.labels import Label
from tests.tables import history_of


def pi_log(name, *turns):
    """Each turn is the time of its prompt and then those of its requests, which cost $1 each."""
    records = [{"type": "session", "version": 3, "id": name, "timestamp": turns[0][0], "cwd": "/app"}]
    for number, (sent, *answered) in enumerate(turns):
        messages = [(sent, {"role": "user", "content": f"{name} {number}"})]
        usage = {"input": 10**6, "output": 0, "cacheRead": 0, "cacheWrite": 0}
        answer = {"role": "assistant", "content": [], "provider": "mine", "model": "m", "usage": usage}
        for time, message in messages + [(time, answer) for time in answered]:
            stamp = datetime.fromisoformat(time).timestamp() * 1000
            place = {"id": f"{name}{len(records)}", "parentId": records[-1]["id"] if len(records) > 1 else None}
            records.append({"type": "message", **place, "timestamp": time, "message": message | {"timestamp": stamp}})
    return records


@pytest.fixture(scope="module")
def history():
    early = pi_log("early", ("2026-02-10T12:00Z", "2026-02-10T12:01Z"))
    long = pi_log(
        "long",
        ("2026-02-28T23:58Z", "2026-02-28T23:59Z", "2026-03-01T00:00Z"),  # a Saturday night
        ("2026-03-02T03:00Z", "2026-03-02T03:01Z"),
        ("2026-03-31T23:00Z", "2026-03-31T23:01Z"),
    )
    return history_of(early, long, models=[{"provider": "mine", "id": "m", "cost": {"input": 1, "output": 1}}])


@pytest.mark.parametrize(
    ("since", "until", "prompts", "cost"),
    [
        ("2026-03-01", date.max, ["long 1", "long 2"], 3),
        (None, "2026-02-28", ["early 0", "long 0"], 2),
        ("2026-03", "2026-03", ["long 1", "long 2"], 3),
        (date(2026, 3, 2), date(2026, 3, 2), ["long 1"], 1),
        ("20260302", np.datetime64("2026-03-02"), ["long 1"], 1),
        ("2026-03-02T03:00", datetime(2026, 3, 31, 23, tzinfo=UTC), ["long 1"], 1),
        (pd.Timestamp("2026-03-31 19:00", tz="America/New_York"), None, ["long 2"], 1),
        ("2026-03-01", "2026-03-01", [], 1),
    ],
)
def test_both_days_are_included_and_each_request_counts_on_its_own_day(history, since, until, prompts, cost):
    part = history.between(since, until)
    assert (part.prompts, part.bill()["cost"].sum()) == (prompts, cost)
    assert len(routerlib.replay(part, {}).turns) == len(prompts)


def test_days_begin_in_the_time_zone(history):
    assert history.bill("day")["cost"].to_dict() == dict.fromkeys(
        ["2026-02-10", "2026-02-28", "2026-03-01", "2026-03-02", "2026-03-31"], 1
    )
    assert history.bill("week")["cost"].to_dict() == {
        "2026-02-09": 1,
        "2026-02-23": 2,
        "2026-03-02": 1,
        "2026-03-30": 1,
    }
    assert history.bill("week", "america/new_york")["cost"].to_dict()["2026-02-23"] == 3
    in_tokyo = history.between("2026-03-01", time_zone="Asia/Tokyo")
    assert in_tokyo.bill("month")["cost"].to_dict() == {"2026-03": 3, "2026-04": 1}


def test_a_cut_is_mentioned_and_keys_and_labels_survive_it():
    rows = [{"session": "a", "prompt": "go on", "Time": f"2026-03-0{day}"} for day in (1, 2)]
    whole = history_of([rows[1] | {"prompt": "first"}, *rows], [*rows, {"prompt": "undated"}])
    labelled = whole.with_labels({whole.label_keys[4][0]: Label("fast", "fast")})
    part = labelled.between("2026-03-02")
    assert part.label_keys == [whole.label_keys[row] for row in (0, 2, 4)]
    assert part.turns["min_profile"].notna().tolist() == [False, False, True]
    assert "1 turn with no time" in part.left_out.remarks[-2] and "through 2 conversations" in part.left_out.remarks[-1]


def test_two_halves_add_up_to_the_whole():
    whole = routerlib.load(routerlib.sample("logs"))
    middle = whole.requests["time"].median()
    halves = [routerlib.load(routerlib.sample("logs"), **{end: middle}) for end in ("until", "since")]
    assert sum(half.turn_count for half in halves) == whole.turn_count
    summed = halves[0].bill("session").add(halves[1].bill("session"), fill_value=0)
    assert summed["cost"].to_dict() == pytest.approx(whole.bill("session")["cost"].to_dict())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"since": "01/02/2026"}, "since: '01/02/2026' is not a date"),
        ({"until": "2026-02-30"}, "until: .* is not a date"),
        ({"since": 2026}, "is not a date"),
        ({"since": pd.NaT}, "is not a date"),
        ({"since": "2026-03-02", "until": "2026-03-01"}, "must come before"),
        ({"since": "2027-01-01"}, "the data runs from 2026-02-10 to 2026-03-31"),
        ({"time_zone": "Berlin"}, "not a time zone"),
    ],
)
def test_a_bad_date_is_named(history, options, message):
    with pytest.raises(InputError, match=message):
        history.between(**options)


def days_of(*cells):
    """The rows whose `time` cells fall from 09:00 to 22:00 on 30 March."""
    table = history_of([{"prompt": str(row), "Time": cell} for row, cell in enumerate(cells)])
    return table.between("2026-03-30T09:00", "2026-03-30T22:00").prompts


@pytest.mark.parametrize(
    "cell",
    [
        *("2026/03/30 09:15", "2026.3.30 9:15", "30/03/2026 09:15:00", "30.03.2026 09:15", "3/30/26 9:15 PM"),
        *("30-Mar-2026 09:15", "March 30, 2026 9 AM", "Mon, 30 Mar 2026 23:15:00 +0200", " 2026-03-30 09:15 UTC "),
    ],
)
def test_a_time_is_read_as_spreadsheets_save_it(cell):
    assert days_of("2026/03/30", cell, "NA", "2026/03/30 22:15") == ["1"]


@pytest.mark.parametrize(("cells", "prompts"), [(("30/03/2026", "03/04/2026"), ["1"]), (("3/30/26", "3/4/26"), [])])
def test_one_plain_date_shows_the_order_of_its_table(cells, prompts):
    table = history_of([{"prompt": str(row), "time": cell} for row, cell in enumerate([*cells, "2026-12-01"])])
    assert table.between("2026-04").prompts == [*prompts, "2"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["03/04/2026 09:15"], "in only one way"),
        (["26/03/30"], "in only one way"),
        (["30/03/2026", "03/30/2026", "03/04/2026"], "in only one way"),
        ([46111.38], "count of days"),
        (["09:15"], "is not a date; write"),
        (["2026-03-30 09:15 CST"], "is not a date; write"),
        (["soon"], "is not a date; write"),
    ],
)
def test_a_time_that_cannot_be_read_is_named_with_its_line(cells, cause):
    with pytest.raises(InputError, match=f"file 0, line {len(cells)}: time: .*{cause}"):
        days_of(*cells)


def test_a_table_without_times_cannot_be_cut():
    with pytest.raises(InputError, match="`time` column"):
        routerlib.load(since="2026-03-01")
