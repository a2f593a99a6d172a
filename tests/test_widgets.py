"""Each widget's own controls, driven without a kernel. Callbacks run at once, so their errors fail a test."""

import json
import re
import shutil

import pandas as pd
import pytest

import routerlib
from routerlib.plumbing.files import bundled
from routerlib.views import widgets
from routerlib.views.lab.memory import ALLOWED
from tests.logs import PiLog
from tests.run_notebooks import button, control, enter, upload
from tests.tables import save

pytestmark = pytest.mark.usefixtures("here")
drawn = pytest.mark.parametrize("moves", ["drawn"], indirect=True)  # where only the picture shows a move


@pytest.fixture(params=["undrawn", pytest.param("drawn", marks=pytest.mark.slow)])
def moves(request):
    """Gives whether setting a control changes a panel's picture, or where none is drawn its text, with no error."""
    is_drawn = request.param == "drawn"
    if not is_drawn:
        request.getfixturevalue("undrawn")

    def move(panel, moved, value):
        shown = panel.picture if is_drawn else panel.text
        before = shown.value
        moved.value = value
        return shown.value != before and not panel.message.value

    return move


@drawn
def test_one_prompt_follows_every_control(moves):
    one = widgets.OnePrompt("Investigate it")
    score, fallback = one.score, one.fallback
    for moved, value, expected in [
        (one.files, 1000, "score 75. Routed to advanced"),
        (one.advanced_threshold, 86, "score 75. Routed to balanced"),
        (one.diff_lines, 500, "score 85."),
        (one.languages, 4, "score 90. Routed to advanced"),
        (one.prompt, "Rename it", "simple, with score 35. Routed to balanced"),
        (one.fast_threshold, 36, "Routed to fast"),
        (one.classifier, "contextual", "Routed to fast"),
    ]:
        assert moves(score, moved, value)
        assert expected in score.caption
    for moved, value, expected in [
        (one.available["fast"], False, "Routed to balanced"),
        (one.available["balanced"], False, "changes nothing"),
        (one.current_model, "openai-codex/gpt-5.6-sol", "Routed to advanced"),
        (one.context_tokens, 300_000, "changes nothing"),
    ]:
        moved.value = value
        assert expected in fallback.caption


def test_a_typed_prompt_is_highlighted_as_text_and_is_not_saved():
    one = widgets.OnePrompt("zebra <script> $x$ fix \x1b")
    assert "zebra &lt;script&gt; <span>$</span>x<span>$</span> <mark" in one.score.text.value
    assert "zebra" not in one.score._repr_mimebundle_()["text/plain"]


def test_a_redrawn_picture_equals_a_fresh_one():
    moved, fresh = widgets.PromptSet(), widgets.PromptSet()
    panels = moved.scores, moved.shares
    for value in (50, 90, 60):
        moved.advanced_threshold.value = fresh.advanced_threshold.value = value
    assert [panel.picture.value for panel in panels] == [fresh.scores.picture.value, fresh.shares.picture.value]
    assert [line.get_xdata()[0] for line in moved.scores.canvas.axes[0].lines[-2:]] == [34.5, 59.5]


@pytest.mark.slow
@drawn
def test_a_prompt_set_follows_every_control_and_agrees_with_the_api(moves):
    prompts = widgets.PromptSet()
    scores, shares, curves, misrouted = prompts.scores, prompts.shares, prompts.escalations, prompts.misrouted
    config = {}
    for panel, moved, value in [
        (scores, prompts.classifier, "contextual"),
        (curves, prompts.fast_threshold, 20),
        (scores, prompts.advanced_threshold, 55),
        (shares, prompts.hysteresis, 60),
        (shares, prompts.switch_policy, "always"),
    ]:
        assert moves(panel, moved, value)
        config[moved.description] = value
        assert f"the router puts {routerlib.replay(routerlib.load(), config).in_range:.1%}" in shares.caption
    assert [axes.lines[0].get_xdata()[0] for axes in curves.canvas.axes] == [20, 55]
    missed = routerlib.replay(routerlib.load(), config).count("missed_escalation")
    assert f"makes {missed} missed" in misrouted.caption


def test_settings_and_prices_come_from_files(here, moves):
    logs = widgets.Logs()
    data, cost = logs.notebook.data, logs.cost
    (here / "s.json").write_text('{"classifier": "contextual", "cacheSeconds": 7200, "oops": 1}')
    assert moves(cost, control(logs, "settings file"), "s.json")
    assert (logs.classifier.value, logs.cache_seconds.value, "oops" in data.text.value) == ("contextual", 7200, True)
    logs.switch_policy.value = "cache-aware"
    assert moves(cost, logs.cache_seconds, 0)
    config = {"classifier": "contextual", "cacheSeconds": 0, "switchPolicy": "cache-aware"}
    assert f"would cost ${routerlib.replay(logs.notebook.history, config).cost:.2f}" in cost.caption
    dear = {"provider": "openai-codex", "id": "gpt-5.6-terra", "cost": {"input": 90, "output": 900}}
    (here / "m.json").write_text(json.dumps([dear]))
    assert moves(cost, control(logs, "prices file"), "m.json")
    assert (
        f"would cost ${routerlib.replay(logs.notebook.history.with_prices([dear]), config).cost:,.2f}" in cost.caption
    )
    assert (logs.switch_policy.value, logs.cache_seconds.value) == ("cache-aware", 0)
    control(logs, "prices file").value = "gone.json"
    assert "gone.json" in data.message.value


@drawn
def test_a_conversation_follows_every_control(moves):
    chat = widgets.Conversation()
    timeline, reasons = chat.timeline, chat.reasons
    assert moves(timeline, chat.conversation, chat.conversation.options[1][1])
    assert moves(timeline, chat.script, "Redesign it\nRename it\nAdd a page\nRefactor it")
    for moved, value, expected in [
        (chat.hysteresis, 5, "stable policy makes 2 model switches and 3 thinking changes."),
        (chat.boundaries, "none", "0 model switches and 0 thinking changes. The always policy makes 2 model switches"),
        (chat.lost_model, "advanced", "stable policy makes 1 model switch "),
        (chat.lost_from, 1, "stable policy makes 0 model switches"),
        (chat.switch_policy, "always", "always policy makes 2 model switches"),
    ]:
        assert moves(timeline, moved, value)
        assert expected in timeline.caption
    assert "fell back to balanced" in reasons.text.value


def test_delegation_follows_every_control(here, moves):
    child = widgets.Delegator()
    walk, matrix, unplaced = child.walk, child.matrix, child.unplaced
    for moved, value, expected in [
        (control(child, "openai/gpt-5.4-mini may be a child"), False, "worker: openai/gpt-5.4-nano, effort medium"),
        (child.parent, "openai/gpt-5.4-nano", "worker: openai/gpt-5.4-nano"),
        (child.role, "debug", "debug: openai/gpt-5.4-pro"),
        (child.parent_effort, "xhigh", "effort high"),
        (child.pins["definition"]["effort"], "medium", "effort medium"),
        (child.pins["request"]["effort"], "xhigh", "effort xhigh"),
        (child.pins["definition"]["model"], "openai/gpt-5.5", "debug: openai/gpt-5.5,"),
    ]:
        assert moves(walk, moved, value)
        assert expected in walk.caption
    if matrix.canvas.axes:
        assert "gpt-5.4-pro\n145× the price" in [text.get_text() for text in matrix.canvas.axes[0].texts]
    child.pins["request"]["model"].value = "no/such"
    assert "is not available" in walk.message.value
    assert moves(matrix, child.provider, "anthropic")
    (here / "m.json").write_text('["a/gpt-9 $<i>"]')
    child.models_file.value = "m.json"
    assert "a/gpt-9 <span>$</span>&lt;i&gt;" in unplaced.text.value
    control(child, "a/gpt-9 $<i> may be a child").value = False
    assert unplaced.caption == "No profile places 0 of the 0 available models."


@pytest.mark.slow
@drawn
def test_the_tuner_follows_its_aim_as_the_api_does(moves):
    tuner = widgets.Tuner()
    history = tuner.notebook.history
    advice, frontier = tuner.recommendation, tuner.frontier
    assert moves(frontier, tuner.budget, 7)
    assert tuner.tuning().config == routerlib.tune(history, budget=7).config
    assert "over budget" in advice.caption
    assert moves(tuner.maps, tuner.miss_weight, 8)
    assert moves(tuner.trade_off, tuner.max_heavy_on_fast, 30)
    wanted = routerlib.tune(history, budget=7, miss_weight=8, max_heavy_on_fast=0.3).config
    assert tuner.tuning().config == wanted


@drawn
def test_outcome_columns_are_chosen_by_dropdown(moves):
    tuner = widgets.OutcomeCheck()
    assert moves(tuner.outcomes, tuner.columns["weak"], "gpt-5.6-terra")
    assert "From gpt-5.6-terra to gpt-5.6-sol" in tuner.outcomes.caption
    assert moves(tuner.outcomes, tuner.columns["balanced"], "gpt-5.6-luna")


@pytest.mark.usefixtures("undrawn")
def test_an_error_in_a_buttons_action_reaches_the_test_and_the_panel(monkeypatch):
    prompts = widgets.PromptSet()
    assert prompts.export
    monkeypatch.setattr(routerlib, "report", None)
    with pytest.raises(TypeError):
        prompts.write_report.click()
    assert "Internal error" in prompts.export.message.value


def test_unticking_a_model_moves_the_whole_history(moves):
    logs = widgets.Logs(routerlib.load(routerlib.sample("logs")))
    assert moves(logs.cost, logs.available["advanced"], False)
    assert (
        f"would cost ${routerlib.replay(logs.notebook.history, unavailable=['advanced']).cost:.2f}" in logs.cost.caption
    )
    assert "0 (0%) to advanced" in logs.scores.caption


def test_the_escalation_curves_stay_inside_their_chart(here):
    prompts = widgets.PromptSet(
        save(here / "t.jsonl", [{"prompt": "Rename it", "profile": "fast"}] * 9 + [{"prompt": "a"}])
    )
    curves = prompts.escalations
    for classifier in ("contextual", "rules"):
        prompts.classifier.value = classifier
        assert all(
            max(line.get_ydata()) <= axes.get_ylim()[1] for axes in curves.canvas.axes for line in axes.lines[1:]
        )


@pytest.mark.usefixtures("undrawn")
def test_without_the_balanced_model_a_conversation_keeps_its_current_one():
    chat = widgets.Conversation()
    chat.script.value, chat.lost_model.value, chat.lost_from.value = "Redesign it\nAdd a page", "balanced", 2
    assert "kept the current model" in chat.reasons.text.value


@pytest.mark.usefixtures("undrawn")
def test_a_refit_is_taken_only_if_better_and_survives_new_prices_and_one_more_log(here):
    rows = [
        {"session": n, "prompt": f"commit all of this, which is the work of day {n} on the exporter", "profile": "fast"}
        for n in range(40)
    ]
    save(here / "t.jsonl", rows + [{"prompt": "Refactor the exporter", "profile": "balanced"}] * 20)
    tuner = widgets.Tuner(here)
    assert tuner.notebook.data
    assert tuner.refit
    tuner.fit.click()
    assert ("stay as they are" in tuner.refit.message.value, tuner.classifier.value) == (True, "rules")
    tuner.force.value = True
    tuner.fit.click()
    (here / "prices").write_text("[]")
    control(tuner, "prices file").value = "prices"
    PiLog().prompt("One more").save(here / "log.jsonl")
    enter(control(tuner, "files or folders"))
    assert tuner.notebook.data.caption.startswith("61 turns")
    assert "fitted on these same prompts" in tuner.recommendation.text.value


@pytest.mark.usefixtures("undrawn")
def test_a_look_at_a_short_conversation_leaves_from_turn_where_it_was(here):
    rows = [{"session": "long", "prompt": f"step {n}"} for n in range(9)] + [{"session": "short", "prompt": "a"}]
    chat = widgets.Conversation(save(here / "t.jsonl", rows))
    assert chat.timeline
    chat.lost_from.value = 8
    chat.conversation.index = 1
    chat.conversation.index = 0
    assert chat.lost_from.value == 8


def test_the_recommendation_follows_the_boxes_and_the_slider_into_the_report(here, moves):
    chooser = widgets.Chooser(routerlib.sample("long-sessions"))
    picture, history = chooser.picture, chooser.notebook.history
    assert moves(picture, chooser.trade, 30)
    first = chooser.recommendation().advice[0]
    assert first == routerlib.recommend(history, trade=0.3).advice[0]
    assert moves(picture, control(chooser, ALLOWED.format(first.option.model)), False)
    assert chooser.recommendation().ruled_out == (first.option.model,)
    assert chooser.recommendation().advice[0].option.model != first.option.model
    assert moves(picture, chooser.thinking, "max")
    ticked = {*routerlib.options(history)["model"].dropna()} - {first.option.model}
    advised = routerlib.recommend(history, available=ticked, trade=0.3, thinking="max").advice[0].option
    assert chooser.recommendation().advice[0].option == advised
    assert advised.model.partition("/")[2] in chooser.steps.text.value
    chooser.write_report.click()
    assert f"You ruled out {first.option.model.partition('/')[2]}" in (here / "routing-report.html").read_text()


def test_each_grouping_of_conversations_is_the_apis(here, moves):
    checker = widgets.Checker()
    panel, history = checker.comparison, checker.notebook.history
    assert checker.observed().cost == routerlib.observed(history, "experiment").cost
    assert moves(panel, checker.by, "date")
    assert moves(panel, checker.date, "2026-12-04")
    assert checker.observed().cost == routerlib.observed(history, "2026-12-04").cost
    checker.date.value = "soon"
    assert "cannot be compared" in panel.caption
    checker.by.value = "file"
    rows = (f"{session},{'ab'[n % 2]}\n" for n, session in enumerate(history.conversations["session"]))
    (here / "groups.csv").write_text("session,group\n" + "".join(rows))
    assert moves(panel, checker.groups_file, "groups.csv")
    checker.randomised.value = True
    assert (checker.observed().names, checker.observed().randomised) == (("a", "b"), True)
    assert moves(panel, checker.second, "a") and checker.observed().names == ("b", "a")
    checker.by.value = "model"
    assert (checker.randomised.value, checker.second.value) == (False, "")


@pytest.mark.usefixtures("undrawn")
def test_every_switch_of_a_long_conversation_is_counted_or_the_caption_says_where_it_stops():
    chat = widgets.Conversation(config={"switchPolicy": "always"})
    chat.script.value = "Rename it\nRedesign the architecture\n" * 100
    assert "always policy makes 199 model switches" in chat.timeline.caption and "only" not in chat.timeline.caption
    chat.script.value *= 6
    assert "only the first 1,000 of its 1,200 turns" in chat.timeline.caption


@pytest.mark.usefixtures("undrawn")
def test_a_panel_names_its_own_control_in_place_of_a_flag_and_shows_no_backtick(here):
    logs = widgets.Logs(
        PiLog().prompt("run `ls` --models").reply(10_000, model="a/b", rates=(0, 0, 0, 0)).save(here / "a.jsonl")
    )
    notes = logs.notebook.data.text.value
    assert "the control “prices file”" in notes and "--models" not in notes
    assert "run `ls` --models" in logs.labeller.text.value
    logs.bill.say("It is assumed. `--thinking` sets it.", "Run `routerlib observed` with `--by`.")
    assert "assumed. The control “level, if not logged” sets it." in logs.bill.message.value
    assert "<code>--by</code>" in logs.bill.message.value


@pytest.mark.usefixtures("undrawn")
def test_a_file_of_groups_made_as_the_notebook_shows_is_read(here):
    checker = widgets.Checker()
    cells = json.loads((bundled("notebooks") / "13-did-it-work.ipynb").read_bytes())["cells"]
    text = "".join(line for cell in cells for line in cell["source"])
    (recipe,) = re.findall(r"```python\n(.*)\n```", text)
    exec(recipe, {"history": checker.notebook.history})
    groups = pd.read_csv("groups.csv", dtype=str)
    groups.assign(group=groups.index % 2).to_csv("groups.csv", index=False)
    checker.by.value, checker.groups_file.value = "file", "groups.csv"
    mapping = dict(zip(checker.notebook.history.conversations["session"], "01" * 30, strict=True))
    assert checker.observed().cost == routerlib.observed(checker.notebook.history, mapping).cost


@pytest.mark.usefixtures("undrawn")
def test_sources_are_named_in_the_live_panel_and_not_in_what_is_saved(here):
    for number, log in enumerate(sorted(routerlib.sample("experiment").rglob("*.jsonl"))):
        folder = here / ("zebra", "yak", "gnu")[number % 3]
        folder.mkdir(exist_ok=True)
        shutil.copy(log, folder)
    checker = widgets.Checker("zebra", "yak", "gnu")
    checker.by.value, checker.first.value, checker.second.value = "source", "yak", "zebra"
    assert (
        checker.observed().cost
        == routerlib.observed(checker.notebook.history, "source", first="yak", second="zebra").cost
    )
    assert "zebra" in checker.comparison.text.value and "zebra" not in checker.comparison.caption


@pytest.mark.usefixtures("undrawn")
def test_own_runs_come_by_path_or_upload_and_show_the_ranges_before_and_after():
    chooser, file = widgets.Chooser(), routerlib.sample("runs.csv")
    history, panel = chooser.notebook.history, chooser.runs
    without, wanted = routerlib.options(history), routerlib.options(history, runs=file)
    button(panel, "Use the sample runs").click()
    assert chooser.recommendation().options.equals(wanted) and not wanted.equals(without)
    by_path = re.findall("<table.*?</table>", panel.text.value)
    assert "cost before" in by_path[0] and "cost after" in by_path[0]

    upload(control(chooser, "Upload runs"), "bad.csv", b"a,b\n1,2")
    assert "bad.csv" in panel.message.value and chooser.recommendation().options.equals(wanted)
    upload(control(chooser, "Upload runs"), "ours.csv", file.read_bytes())
    assert (re.findall("<table.*?</table>", panel.text.value), chooser.runs_path.value) == (by_path, "")
    enter(chooser.runs_path)
    assert chooser.recommendation().options.equals(without) and "No runs" in panel.caption


@pytest.mark.usefixtures("undrawn")
def test_a_model_known_only_from_own_runs_has_a_box_and_no_range_before(here):
    runs = pd.read_csv(routerlib.sample("runs.csv"))
    runs.replace({"model": {r".*terra": "ollama/zebra-coder"}}, regex=True).to_csv("runs.csv", index=False)
    chooser = widgets.Chooser()
    assert chooser.picture
    chooser.runs_path.value = "runs.csv"
    assert "zebra-coder" in chooser.runs.text.value
    control(chooser, ALLOWED.format(chooser.recommendation().advice[0].option.model)).value = False
    assert chooser.runs.caption.startswith("Without these runs")
    assert control(chooser, ALLOWED.format("ollama/zebra-coder")).value
