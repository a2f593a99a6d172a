"""Words, tables and plots say what the figures say."""

import json

import pytest
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import routerlib
from routerlib.plumbing import amounts
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.plumbing.blocks import Code, Column, Fold, Table, as_html, as_text
from routerlib.plumbing.canvas import Canvas
from routerlib.plumbing.intervals import Interval
from routerlib.tuning.replaying import pictures
from routerlib.tuning.replaying import words as replaying_words
from routerlib.tuning.searching import as_json as searching_as_json
from routerlib.tuning.searching import pictures as searching_pictures
from tests.logs import ClaudeLog, PiLog


@pytest.fixture(scope="module")
def logs():
    return routerlib.load(routerlib.sample("logs"), labels=routerlib.sample("labels.json"))


def new_axes():
    return Figure().subplots()


def test_a_column_is_formatted_as_it_is_declared_and_not_by_its_name():
    rows = [{"cost": 1234, "paid": -2, "blank": None}]
    table = Table("", rows, columns={"paid": Column("paid out", amounts.money)})
    assert as_text([table]).split() == ["cost", "paid", "out", "1,234", "-$2.00"]


def test_sentences_wrap_between_words_and_code_never_does():
    blocks = ["try claude-opus-5-5 today", Code("claude --model claude-opus-5-5")]
    lines = as_text(blocks, width=12).splitlines()
    assert lines == ["try", "claude-opus-5-5", "today", "", "    claude --model claude-opus-5-5"]


def test_a_fold_opens_only_on_request():
    fold = Fold("<more>", ["inside"])
    assert (as_text([fold]), as_text([fold], details=True)) == ("", "inside")
    assert as_html([fold]).startswith("<details><summary>&lt;more&gt;</summary>")


@pytest.mark.parametrize(
    ("estimate", "words"),
    [
        ((-0.034, -0.05, -0.01), "3.4% less (95% interval 1.0% to 5.0% less)"),
        ((0.034, 0.01, 0.05), "3.4% more (95% interval 1.0% to 5.0% more)"),
        ((0.0001, -0.02, 0.03), "about the same (95% interval 2.0% less to 3.0% more)"),
    ],
)
def test_a_change_is_worded_with_its_direction(estimate, words):
    assert amounts.change_within(Interval(*estimate)) == words


def test_routing_that_changes_nothing_is_not_said_to_take_anything_off(tmp_path):
    history = routerlib.load(PiLog().prompt("Add a page").reply(10**5).save(tmp_path / "a.jsonl"))
    assert "3. Routing leaves that at $" in repr(routerlib.replay(history, {}))


def test_equal_tokens_claim_no_saving_for_a_cheaper_model_and_name_the_tokenizers(tmp_path):
    def second_step(model):
        log = ClaudeLog().prompt("Add a page").reply(model=model).save(tmp_path / "a.jsonl")
        ladder = {"fast": "haiku-4-5", "balanced": "sonnet-4-6", "advanced": "opus-4-6"}
        config = {"models": {profile: f"anthropic/claude-{name}" for profile, name in ladder.items()}}
        lead = replaying_words.on_cost(routerlib.replay(routerlib.load(log), config))
        return next(line for line in lead.details if line.startswith("2."))

    assert "less" not in second_step("claude-opus-4-6")
    assert "tokenizers" not in second_step("claude-opus-4-6")
    assert "tokenizers" in second_step("claude-opus-4-7")


def test_a_baseline_is_drawn_as_it_ran():
    now = routerlib.replay(routerlib.load(routerlib.sample("long-sessions")), {})
    on_fast = now.turns_by_profile("always fast")["fast"] / now.history.turn_count
    canvas = Canvas()
    canvas.png(pictures.shares(now))
    assert on_fast < 1
    assert f"always fast      {on_fast:.1%}" in repr(now)
    assert f"{on_fast:.1%}" in [text.get_text() for text in canvas.axes[0].texts if text.get_position()[1] == 1]


def test_the_advised_mark_leaves_the_current_one_visible():
    tuning = routerlib.tune(routerlib.load(), {})
    marks = {line.get_label(): line for line in searching_pictures.frontier(tuning).on(new_axes()).lines}
    assert marks["advised"].get_zorder() > marks["current"].get_zorder()
    assert marks["advised"].get_markersize() < marks["current"].get_markersize()


@pytest.mark.parametrize("picture", ["frontier", "trade_off", "maps"])
def test_nothing_is_marked_as_advised_once_the_advice_is_taken(logs, picture):
    first = routerlib.tune(logs, {}, budget=7)
    canvas = Canvas(dpi=20)  # one canvas, which must not keep the first legend
    for tuning, is_advised in ((first, True), (routerlib.tune(logs, first.config, budget=7), False)):
        canvas.png(getattr(searching_pictures, picture)(tuning, *[tuning.point] * (picture == "maps")))
        drawn = canvas.axes[0].figure.findobj(Line2D)
        assert any(line.get_marker() == "*" for line in drawn) == tuning.change == is_advised


def test_the_box_in_the_picture_of_the_options_is_the_range_of_the_advice(logs):
    recommendation = routerlib.recommend(logs, {})
    advice = recommendation.advice[0]
    (box,) = recommendation.plot(new_axes()).patches
    left, bottom, right, top = box.get_bbox().extents
    assert (1 - right / advice.today.expected, 1 - left / advice.today.expected) == pytest.approx(advice.saving[1:])
    assert (bottom / 100, top / 100) == pytest.approx(advice.quality[1:])


def test_every_result_says_whose_data_it_shows(logs, tmp_path):
    results = [
        logs,
        routerlib.replay(logs, {}),
        routerlib.compare(logs, {"now": {}, "new": {"hysteresis": 1}}),
        routerlib.tune(logs, {}),
        routerlib.recommend(logs, {}),
        routerlib.observed(routerlib.load(routerlib.sample("experiment")), "model"),
        routerlib.replay(routerlib.load(routerlib.sample("outcomes.jsonl")), {}).outcomes(),
    ]
    for result in results:
        assert repr(result).startswith("This is routerlib's sample data: ")
    own = routerlib.load(PiLog().prompt("a").reply().prompt("b").reply().save(tmp_path / "a.jsonl"))
    assert "This is your data: 2 turns in 1 conversation" in own._repr_html_()


@pytest.mark.slow
def test_an_own_classifier_is_shown_by_its_name(logs, tmp_path):
    def by_length(prompt):
        return min(len(prompt), 100)

    tuning = routerlib.report(logs, tmp_path / "r.html", {"classifier": by_length})
    page = (tmp_path / "r.html").read_text()
    assert "by_length()" in page
    assert "function by_length" not in page + repr(tuning)
    assert (
        json.loads(plumbing_as_json.dumps(searching_as_json.of_tuning(tuning)))["config"]["classifier"] == "by_length()"
    )
    assert "best with by_length()" in tuning.plot(new_axes()).get_legend_handles_labels()[1]
