"""Comparing two groups of conversations, on logs whose right answers can be worked out by hand."""

import json
import math
import pickle
import random
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import pytest

import routerlib
from routerlib import InputError, observed
from routerlib.checking import shown
from routerlib.checking.evidence import evidence
from routerlib.checking.words import as_json
from routerlib.cli import main
from routerlib.cost import planning
from routerlib.plumbing.as_json import dumps
from routerlib.plumbing.blocks import Lead, Table, as_html, as_text
from routerlib.plumbing.canvas import Canvas, Plot
from tests.logs import ClaudeLog, PiLog, trial_log
from tests.make_samples import drawn
from tests.tables import as_lines

OPUS, SONNET, HAIKU = "claude-opus-4-6", "claude-sonnet-4-6", "claude-haiku-4-5"  # $25, $15 and $5 for 1M of output
TERRA, LUNA = "openai-codex/gpt-5.6-terra", "openai-codex/gpt-5.6-luna"
LATER = "2026-12-01"  # day 30 of the logs


def history_of(*logs, table=(), **options):
    """A session is named after its file."""
    files = {log.name: as_lines(log.records).encode() for log in logs}
    return routerlib.load(*table, uploads=files, **options)


def talk(name, day=0, model=OPUS, output=40_000, prompts=("Add a page",), project="project", **fields):
    """A conversation that costs a dollar a turn on Opus."""
    log = ClaudeLog(name, day, project)
    for prompt in prompts:
        log.wait(3600).prompt(prompt).wait(120).reply(0, output=output, model=model, **fields)
    return log


def before_and_after(size=20, **changed):
    before = [talk(f"old-{n}", n * 29 / size) for n in range(size)]
    return [*before, *(talk(f"new-{n}", 30 + n * 29 / size, **changed) for n in range(size))]


def uneven(sizes, later_factor=1.0, spread=0.8):
    """Before and after, with costs that vary."""
    rng, logs = random.Random(0), []
    for name, day, size, factor in zip(("old", "new"), (0, 30), sizes, (1, later_factor), strict=True):
        outputs = [int(40_000 * factor * rng.lognormvariate(0, spread)) for _ in range(size)]
        logs += [talk(f"{name}-{n}", day + n * 20 / size, output=output) for n, output in enumerate(outputs)]
    return history_of(*logs)


def arm(number, name, model=TERRA, day=0, **experiment):
    log = drawn(PiLog(f"pi-{number}", day + number / 1000), name, **experiment)
    return log.prompt("Add a page").wait(5).reply(0, output=1000 + number, model=model)


def words(result, names=False):
    return as_text(shown.opening(result, names))


def test_a_lower_price_and_more_use_are_told_apart():
    history = history_of(*before_and_after(model=SONNET, prompts=["Add a page", "Now test it"]))
    result = observed(history, LATER)
    assert (result.verdict, result.randomised, result.more_conversations) == ("dearer", False, 0)
    assert result.cost == pytest.approx((1.2, 1.2, 1.2))
    assert (result.price, result.use.value) == pytest.approx((0.6, 2))
    assert result.table["first"].to_dict() == pytest.approx({"cost": 1, "turns": 1, "requests": 1, "minutes": 2})
    assert result.table["second"].to_dict() == pytest.approx({"cost": 1.2, "turns": 2, "requests": 2, "minutes": 4})
    for phrase in ("cost 20% more than", "same tokens cost 40% less", "not randomised", "The models differ"):
        assert phrase in words(result)


def test_a_longer_cache_on_the_same_model_is_use_and_not_price():
    long = {"cache_creation": {"ephemeral_1h_input_tokens": 100_000}}
    logs = [talk(f"old-{n}", write=100_000, output=0) for n in range(10)]
    logs += [talk(f"new-{n}", 40, write=100_000, output=0, usage=long) for n in range(10)]
    result = observed(history_of(*logs), LATER)
    assert (result.price, result.use.value) == pytest.approx((1, 10 / 6.25))


def test_a_long_cache_write_is_counted_once_in_cost_and_in_price():
    long = {"write": 100_000, "output": 10_000, "usage": {"cache_creation": {"ephemeral_1h_input_tokens": 100_000}}}
    logs = [talk(f"old-{n}", **long) for n in range(10)] + [talk(f"new-{n}", 40, SONNET, **long) for n in range(10)]
    rates = {"input": 1, "output": 100, "cacheRead": 0.1, "cacheWrite": 1.25}  # not in proportion to those of Opus
    result = observed(history_of(*logs, models=[{"provider": "anthropic", "id": SONNET, "cost": rates}]), LATER)
    assert result.table.loc["cost", ["first", "second"]].tolist() == pytest.approx([1 + 0.25, 0.2 + 1])
    assert (result.price, result.use.value) == pytest.approx((1.2 / 1.25, 1))


def test_a_change_of_list_price_is_no_change_of_cost():
    sol = "openai-codex/gpt-5.6-sol"  # its promotional price ended in November
    history = history_of(*(PiLog(f"s{n}", n / 2 + 40 * (n % 2)).prompt("Go").reply(model=sol) for n in range(20)))
    november, december = history.bill(by="month")["cost"]
    assert december > 1.2 * november
    result = observed(history, LATER)
    assert (result.verdict, result.cost.value) == ("no real difference", pytest.approx(1))


def test_sub_agents_count_and_tables_do_not():
    logs = before_and_after()
    for log in logs[20:]:
        log.reply(0, output=40_000, model=HAIKU, isSidechain=True)
    result = observed(history_of(*logs, table=[pd.DataFrame({"prompt": ["A row of a table"]})]), LATER)
    assert (list(result.conversations.values()), result.cost.value) == ([20, 20], pytest.approx(1.2))


def test_more_trouble_outranks_a_saving():
    result = observed(history_of(*before_and_after(model=HAIKU, prompts=["Add a page", "That didn't work"])), LATER)
    assert (result.verdict, result.cost.high < 1) == ("more trouble", True)
    assert result.signs.loc["complaint", ["first", "second"]].tolist() == [0, 0.5]
    assert result.plot().get_yticklabels()[-1].get_text() == "trouble"


def test_a_wait_for_the_user_is_not_time_at_work():
    logs = before_and_after(10)
    for log in logs[10:]:
        log.wait(8 * 3600).reply(model=OPUS)
    assert observed(history_of(*logs), LATER).table.loc["minutes", "second"] == pytest.approx(2 + 10)


DATES = [LATER, "2026-12", "2026/12/1", "2026-12-01T09:00+09:00", date(2026, 12, 1), datetime(2026, 12, 1)]
DATES += [datetime(2026, 12, 1, tzinfo=UTC), pd.Timestamp(LATER), np.datetime64(LATER)]


@pytest.mark.parametrize("by", DATES, ids=repr)
def test_a_date_may_be_given_in_any_form(by):
    result = observed(history_of(*before_and_after(10, output=20_000)), by)
    assert result.conversations == {"before 2026-12-01": 10, "from 2026-12-01": 10}
    assert (result.verdict, result.cost.value) == ("cheaper", pytest.approx(0.5))


def test_a_date_is_in_the_time_zone_of_the_history():
    logs = talk("old"), talk("evening", 29.5), talk("new", 40)  # the second begins at 22:00 UTC on 30 November
    assert list(observed(history_of(*logs), LATER).conversations.values()) == [2, 1]
    assert list(observed(history_of(*logs, time_zone="Asia/Tokyo"), LATER).conversations.values()) == [1, 2]


def test_by_model_passes_over_a_stray_and_says_so():
    logs = [talk(f"low-{n}", effort="low", output=20_000) for n in range(12)]
    logs += [talk(f"high-{n}", effort="high").prompt("Go on").reply(1, output=0, model=HAIKU) for n in range(10)]
    result = observed(history_of(*logs, talk("other", 5, SONNET)), "model")
    assert result.conversations == {f"{OPUS} at high": 10, f"{OPUS} at low": 12}
    assert result.cost.value == pytest.approx(0.5, rel=1e-4)
    assert result.signs.loc["manual_switch", "first"] == 0.5
    assert "leaves out 1 conversation in neither group" in words(result)
    assert f"also compare {SONNET} in Claude Code (1)" in words(result)


@pytest.mark.parametrize(("old", "new", "verdict"), [(SONNET, OPUS, "dearer"), (OPUS, HAIKU, "cheaper")])
def test_the_later_model_is_judged_whatever_its_name(old, new, verdict):
    history = history_of(*(talk(f"s{day}", day, new if day > 15 or day == 8 else old) for day in range(30)))
    result = observed(history, "model")
    assert (result.names, result.verdict, result.arms) == ((old, new), verdict, ((old, None), (new, None)))
    assert old in result.blocks()[0].verdict and new in result.blocks()[0].verdict


def test_groups_that_ran_side_by_side_are_in_sorted_order_unless_one_is_named():
    history = history_of(*(talk(f"s{n}", n, SONNET if n % 2 else OPUS) for n in range(24)))
    assert observed(history, "model").names == (OPUS, SONNET)
    assert "their names set the order" in words(observed(history, "model"))
    for named in ({"second": "OPUS"}, {"first": f"{SONNET} at high"}, {"first": "sonnet", "second": OPUS}):
        assert observed(history, "model", **named).names == (SONNET, OPUS)
    for named in ({"second": "claude"}, {"second": "haiku"}):
        with pytest.raises(InputError, match=f"one of these groups: .*{SONNET}"):
            observed(history, "model", **named)
    with pytest.raises(InputError, match="are both"):
        observed(history, "model", first="opus", second=OPUS)


def test_todays_model_is_compared_with_the_one_before_however_few_it_has():
    models = [HAIKU] * 30 + [SONNET] * 12 + [OPUS] * 3
    history = history_of(*(talk(f"s{day}", day, model) for day, model in enumerate(models)))
    assert observed(history, "model").conversations == {SONNET: 12, OPUS: 3}
    assert observed(history, "model", first="haiku").names == (HAIKU, OPUS)


def test_two_agents_are_compared_only_if_both_groups_are_named_and_there_was_no_toss():
    in_pi = [PiLog(f"pi-{n}", 5).prompt("Go").reply() for n in range(3)]
    history = history_of(talk("a"), talk("b"), *in_pi)
    assert observed(history, "model", first="opus", second="terra").conversations[OPUS] == 2
    for options in ({}, {"first": "opus", "second": "terra", "randomised": True}):
        with pytest.raises(InputError, match="no one agent ran both"):
            observed(history, "model", **options)


def test_what_ran_before_or_after_a_toss_is_in_neither_arm():
    models = [OPUS] * 20 + [SONNET, OPUS] * 12 + [SONNET] * 15
    history = history_of(*(talk(f"s{day}", day, model) for day, model in enumerate(models)))
    assert observed(history, "model", randomised=True).conversations == {OPUS: 12, SONNET: 12}
    assert observed(history, "model").conversations == {OPUS: 32, SONNET: 27}


def test_a_cleared_conversation_is_no_new_toss():
    logs = []
    for toss in range(6):
        model = SONNET if toss % 2 else OPUS
        logs.append(talk(f"toss-{toss}", toss, model))
        for n in range(3):
            cleared = ClaudeLog(f"cleared-{toss}-{n}", toss + (n + 1) / 10).prompt(
                "<command-name>/clear</command-name>"
            )
            logs.append(cleared.prompt("Add a page").reply(0, output=40_000, model=model))
    history = history_of(*logs)
    assert observed(history, "model").conversations == {OPUS: 12, SONNET: 12}
    result = observed(history, "model", randomised=True)
    assert (result.conversations, result.verdict) == ({OPUS: 3, SONNET: 3}, "too early")
    assert result.table.loc["cost", "first"] == pytest.approx(4)
    since_the_first_toss = history.between("2026-11-01T11:00")
    assert observed(since_the_first_toss, "model", randomised=True).conversations == {OPUS: 2, SONNET: 3}


def test_a_scripted_session_is_no_conversation_in_your_own_groups():
    scripted = [ClaudeLog(f"script-{n}").prompt("Go", entrypoint="sdk-cli").reply() for n in range(3)]
    groups = {"a": "OLD", "b": "old", "c": "new"} | {log.name: "new" for log in scripted}
    history = history_of(talk("a"), talk("b"), talk("c", 5), *scripted)
    assert observed(history, groups).conversations == {"OLD": 2, "new": 1}


def test_a_model_that_the_agent_imposed_is_no_switch_and_decides_no_group():
    logs = [talk(f"opus-{n}") for n in range(2)]
    for n in range(2):
        planned = ClaudeLog(f"planned-{n}", 5).prompt("Plan it", permissionMode="plan").reply(model=OPUS)
        logs.append(planned.prompt("Build it", permissionMode="default").reply(model=SONNET))
    result = observed(history_of(*logs), "model")
    assert result.conversations == {OPUS: 2, SONNET: 2}
    assert result.signs.loc["trouble", ["first", "second"]].tolist() == [0, 0]


def test_a_level_that_is_not_logged_is_not_taken_for_another():
    result = observed(history_of(talk("old"), talk("new", effort="high")), "model")
    assert "both groups may have run at the same one" in words(result)


def test_your_own_groups_are_the_same_as_a_mapping_a_series_or_a_file(tmp_path):
    history = history_of(*before_and_after(10, output=20_000), talk("neither"))
    groups = {f"{age}-{n}": name for age, name in (("old", "b"), ("new", "a")) for n in range(10)} | {"gone": "a"}
    (tmp_path / "groups.json").write_text(json.dumps(groups))
    pd.Series(groups, name="group").rename_axis("session").to_csv(tmp_path / "groups.csv")
    rows = "".join(f'"{name}"; {session}\r\n;\r\n' for session, name in groups.items())
    (tmp_path / "saved.CSV").write_text(f"Our groups\r\n\r\nGroup;Session\r\n{rows}", "utf-8-sig")
    files = [tmp_path / "groups.json", str(tmp_path / "groups.csv"), tmp_path / "saved.CSV"]
    for by in (groups, pd.Series(groups), pd.Series(groups).repeat(2), pd.Series(groups, dtype="category"), *files):
        result = observed(history, by)
        assert (result.names, result.cost.value) == (("b", "a"), pytest.approx(0.5))
        assert "leaves out 1 conversation" in result.notes[0]
        assert "name 1 session that the logs do not hold" in result.notes[1]
    assert "You say that the groups were randomised" in words(observed(history, groups, randomised=True))


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("2026-13-01", "is not a date"),
        ("last week", "is not a date"),
        (pd.NaT, "is not a date"),
        (None, "is not a date"),
        (3, "is not a date"),
        ("2020-01-01", "every conversation began from 2020-01-01.*between 2026-11-01 10:00 and 2026-12-15 22:00"),
        ("2030-01-01", "every conversation began before"),
        ("model", "just one model and logged level"),
        ("experiment", "hold no experiment"),
        ({}, r"these name \[\]"),
        ({"old-0": "a", "new-0": "a"}, r"these name \['a'\]"),
        ({"old-0": "a", "new-0": "b", "new-1": "c"}, "these name .'a', 'b', 'c'"),
        ({"old-0": "OLD", "new-0": " old"}, r"these name \['OLD'\]"),
        ({"old-0": "a", "nobody": "b"}, "no conversation of one of your groups.*like 'old-0'"),
        (pd.Series(["a", "b"], ["old-0", "old-0"]), "in both groups"),
        ("groups.csv", "no such file"),
    ],
)
def test_groups_that_cannot_be_made_get_a_clear_error(by, message):
    with pytest.raises(InputError, match=message):
        observed(history_of(*before_and_after(2)), by)


def test_a_session_is_found_after_a_spreadsheet_has_dropped_its_zeros():
    assert observed(history_of(talk("01"), talk("02", 1), talk("10", 2)), {1: "a", "02": "a", 10: "b"}).notes == ()


def test_a_file_of_groups_that_cannot_be_read_gets_a_clear_error(tmp_path):
    cases = [("a.csv", b"id,arm\n1,a", "name no `group` column"), ("b.json", b"[1]", "Expected `object`")]
    for name, content, message in [*cases, ("c.csv", "session,group".encode("utf-16"), "not UTF-8")]:
        (tmp_path / name).write_bytes(content)
        with pytest.raises(InputError, match=message):
            observed(history_of(talk("one")), tmp_path / name)


def test_data_without_usage_and_a_randomised_date_are_refused():
    with pytest.raises(InputError, match="records no usage"):
        observed(routerlib.load(), "model")
    with pytest.raises(InputError, match="cannot have been randomised"):
        observed(history_of(*before_and_after(2)), LATER, randomised=True)


def test_a_model_without_a_price_is_never_taken_to_be_free():
    with pytest.raises(
        InputError, match=r'20 of the 20 requests in the group "from 2026-12-01".*\(mystery\).*--models'
    ):
        observed(history_of(*before_and_after(model="mystery")), LATER)
    logs = before_and_after()
    logs[0].reply(model="mystery", isSidechain=True)
    assert "leave out 1 request with no price (mystery)" in words(observed(history_of(*logs), LATER))


def test_a_group_that_cost_nothing_may_be_first_or_second():
    unanswered = [ClaudeLog(f"new-{n}", 40).prompt("Add a page") for n in range(20)]
    history = history_of(*before_and_after()[:20], *unanswered)
    cheaper = observed(history, LATER)
    dearer = observed(history, {name: name[:3] for name in history.conversations["session"]}, second="old")
    assert (cheaper.verdict, cheaper.cost.value, cheaper.price) == ("cheaper", 0, 1)
    assert (dearer.verdict, dearer.cost.value) == ("dearer", math.inf)
    for result in (cheaper, dearer):
        json.loads(dumps(as_json(result)), parse_constant=pytest.fail)
        assert "nan" not in as_html(result.blocks()).lower()
        assert Canvas().png(result.picture())


def test_few_conversations_are_too_early_however_far_apart():
    result = observed(history_of(*before_and_after(9, model=HAIKU)), "model")
    assert (result.verdict, result.cost) == ("too early", pytest.approx((0.2, 0, math.inf)))
    assert json.loads(dumps(as_json(result)))["cost"]["high"] is None
    assert "an interval needs 10 conversations in each group" in words(result)


def test_too_early_says_how_much_more_it_takes():
    history = uneven((15, 15), 0.7)
    result = observed(history, {name: name[:3] for name in history.conversations["session"]})
    assert result.verdict == "too early"
    assert 30 < result.more_conversations < 1000
    in_the_last_30_days = (history.turns["time"] >= history.turns["time"].max() - pd.Timedelta(days=30)).sum()
    assert result.more_days == math.ceil(result.more_conversations * 30 / in_the_last_30_days)
    assert "A verdict needs about" in words(result)


def test_waiting_cannot_add_conversations_before_a_date():
    assert "Waiting is unlikely to settle this" in words(observed(uneven((12, 40), spread=1.2), LATER))
    assert "A verdict needs about" in words(observed(uneven((300, 5), 0.4), LATER))


def test_few_conversations_since_a_date_are_not_blamed_on_those_before():
    for factor in (0.5, 1, 3):
        result = observed(uneven((54, 3), factor, spread=1.5), LATER)
        assert (result.verdict, result.needs_experiment) == ("too early", False)
        assert "before the date" not in words(result)


def test_the_planned_sizes_by_hand():
    boundary = math.sqrt((1 + 50 / 501) * math.log((1 + 501 / 50) / 0.05**2))
    assert planning.needed(0.5, spread=2) == math.ceil(((boundary + 0.84) * 2 * 2 / math.log(2)) ** 2) == 501
    assert planning.needed(0.01, spread=2) == planning.needed(2, spread=2) == 501
    assert planning.needed(1, spread=1) == planning.needed(0.8, spread=1)


def test_a_shift_between_projects_is_shown_without_their_names():
    logs = []
    for day, large in ((0, 10), (40, 30)):
        logs += [talk(f"large-{day}-{n}", day, output=400_000, project="secret") for n in range(large)]
        logs += [talk(f"small-{day}-{n}", day, project="secret-too") for n in range(40 - large)]
    result = observed(history_of(*logs), LATER)
    assert result.table.loc["cost", ["first", "second"]].tolist() == pytest.approx([130 / 40, 310 / 40])
    assert (result.verdict, result.within) == ("no real difference", ("project",))
    assert result.cost == result.cost_within_projects == pytest.approx((1, 1, 1))
    assert "The projects differ" in words(result)
    assert "secret" not in words(result) + repr(result) + dumps(as_json(result.unnamed()))
    assert "secret" in words(result, names=True)
    assert "secret" in dumps(as_json(result))


@pytest.mark.parametrize("by", ["project", "source"])
def test_projects_and_sources_can_be_the_groups_and_are_named_only_on_request(by, tmp_path):
    for n in range(30):
        place = "secret-" + "xyz"[n % 3]
        talk(f"s{n}", n, output=40_000 * (1 + n % 3), project=place).save(tmp_path / place / f"s{n}.jsonl")
    result = observed(routerlib.load(*tmp_path.iterdir()), by, first="secret-x", second="secret-z")
    assert (result.verdict, result.cost.value, result.names[1][-8:]) == ("dearer", pytest.approx(3), "secret-z")
    assert "secret" not in words(result) + repr(result) + result.plot().get_xlabel()
    assert "secret-z" in words(result, names=True)
    assert [type(block) for block in shown.opening(result)[:3]] == [Lead, Plot, Table]


def test_the_command_takes_the_groups_by_name_and_says_which_project_is_which(capsys):
    command = ["observed", str(routerlib.sample("experiment")), "--by", "project", "--second", "app", "--json"]
    assert main(command) == 0
    assert json.loads(capsys.readouterr().out)["names"] == ["backend", "apps"]


def test_conversations_are_compared_within_sources_unless_each_is_its_own(tmp_path):
    files = []
    for n in range(60):
        is_ann = n % 4 == 0 if n < 30 else n % 4 != 0
        log = talk(f"s{n}", n, output=400_000 if is_ann else 40_000)
        files.append(log.save(tmp_path / ("ann" if is_ann else "bob") / f"s{n}.jsonl"))
    result = observed(routerlib.load(*tmp_path.iterdir()), LATER)
    assert (result.within, result.cost.value) == (("source",), pytest.approx(1))
    assert observed(routerlib.load(*files), LATER).within == ()


def test_a_project_that_only_one_group_worked_on_does_not_count():
    logs = before_and_after() + [talk(f"big-{n}", 40, SONNET, 900_000, project="big") for n in range(9)]
    result = observed(history_of(*logs), LATER)
    assert (result.verdict, result.cost.value, result.price) == ("no real difference", 1, pytest.approx(1))
    assert "leaves 9 conversations with no like one" in words(result)


def test_the_latest_experiment_is_read_with_its_reference_first():
    earlier = [arm(100 + n, "old", experiment="earlier", arms=("old", "new")) for n in range(3)]
    logs = [arm(n, "new", LUNA, day=5) if n % 2 else arm(n, "now", day=5) for n in range(24)]
    logs[1].entry("custom", customType="routerlib.control", data={"version": 1, "mode": "manual"})
    logs[1].prompt("Go on").reply(1, output=0)
    result = observed(history_of(*logs, *earlier, PiLog("outside").prompt("Hello").reply()), "experiment")
    assert (list(result.conversations.items()), result.randomised) == ([("now", 12), ("new", 12)], True)
    assert (result.verdict, result.differences) == ("cheaper", ())
    assert result.signs.loc["manual_switch", "second"] == pytest.approx(1 / 13)
    assert 'the arm "new" most often began on gpt-5.6-luna at medium' in words(result)
    assert "leaves out 4 conversations in neither group" in words(result)


@pytest.mark.parametrize("name", ["now", "new"])
def test_an_experiment_with_one_conversation_is_too_early(name):
    history = history_of(arm(1, name))
    assert not shown.leading(history)
    assert "The experiment says: too early." in as_html(shown.status(history))
    assert json.loads(dumps(shown.evidence_json(history)))["experiment"]["cost"]["value"] is None
    assert Canvas().png(evidence(history).experiment.picture())


def test_an_experiment_that_cannot_be_priced_does_not_stop_an_evaluation():
    log = drawn(PiLog(), "new").prompt("Go").reply(model="local/mystery", rates=(0, 0, 0, 0))
    assert "These logs hold an experiment. The groups cannot be compared" in as_text(shown.status(history_of(log)))


def test_only_a_verdict_leads_an_evaluation():
    experiment = routerlib.load(routerlib.sample("experiment"))
    assert as_text(shown.leading(experiment)).startswith("The experiment says: cheaper.")
    assert not shown.status(experiment)
    rng = random.Random(0)
    trial = history_of(*(trial_log(rng, n, 10, {"fast": 0.6, "control": 0}) for n in range(12)))
    assert as_text(shown.leading(trial)).startswith("The trial says: fast is worse.")
    plain = history_of(talk("one"))
    assert not shown.leading(plain)
    assert "routerlib observed" in as_text(shown.status(plain))


def test_turns_in_shadow_are_counted():
    log = PiLog().routed("fast", shadow=True).prompt("Rename it").reply().routed("fast").prompt("Again").reply()
    assert "in shadow on 1 of 2 turns" in as_text(shown.status(history_of(log)))


def test_a_result_is_repeatable_and_the_callers_own():
    history = uneven((20, 20))
    first = observed(history, LATER)
    first.table.loc["cost"] = 0
    second = pickle.loads(pickle.dumps(observed(history, LATER)))
    assert second.cost == first.cost


def test_the_names_of_groups_stay_text():
    history = history_of(*before_and_after(10))
    name = "<b>$x^$\x1b[2J"
    result = observed(history, {each: name if "new" in each else "change" for each in history.conversations["session"]})
    assert "<b>" not in as_html(shown.opening(result))
    assert "\x1b" not in words(result)
