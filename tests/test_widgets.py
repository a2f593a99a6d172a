"""Each control of each notebook, driven without a kernel. Callbacks run at once, so their errors fail a test."""

import json
from datetime import UTC, datetime

import pytest

from routerlib.files import bundled
from routerlib.views import widgets
from tests.logs import PiLog
from tests.tables import save

pytestmark = pytest.mark.usefixtures("here")
LOGS = bundled("fixtures") / "logs"


def moves(panel, control, value):
    """Whether setting the control changes the panel's picture, with no error shown."""
    before = panel.picture.value
    control.value = value
    return panel.picture.value != before and not panel.message.value


def test_one_prompt_follows_every_control():
    one = widgets.OnePrompt("Investigate it")
    score, fallback = one.score, one.fallback
    for control, value, expected in [
        (one.files, 1000, "score 75. Routed to advanced"),
        (one.advanced_threshold, 86, "score 75. Routed to balanced"),
        (one.diff_lines, 500, "score 85."),
        (one.languages, 4, "score 90. Routed to advanced"),
        (one.prompt, "Rename it", "simple, score 35. Routed to balanced"),
        (one.fast_threshold, 36, "Routed to fast"),
        (one.classifier, "contextual", "Routed to fast"),
    ]:
        assert moves(score, control, value)
        assert expected in score.caption
    for control, value, expected in [
        (one.available["fast"], False, "got balanced"),
        (one.available["balanced"], False, "got no change"),
        (one.current_model, "openai-codex/gpt-5.6-sol", "got advanced"),
        (one.context_tokens, 300_000, "got no change"),
    ]:
        control.value = value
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


def test_a_prompt_set_follows_every_control_and_agrees_with_evaluate(cli, here):
    prompts = widgets.PromptSet()
    scores, shares, curves, misrouted, export = (
        getattr(prompts, name) for name in ("scores", "shares", "escalations", "misrouted", "export")
    )
    assert moves(scores, prompts.classifier, "contextual")
    assert moves(curves, prompts.fast_threshold, 20)
    assert moves(scores, prompts.advanced_threshold, 55)
    assert moves(shares, prompts.hysteresis, 60)
    assert moves(shares, prompts.switch_policy, "always")
    prompts.write_settings.click()
    prompts.write_report.click()
    figures = cli("evaluate", "--config", "codex-router.json", "--json").json
    assert f"the router {figures['in_range']:.1%}" in shares.caption
    assert misrouted.caption.startswith(f"{round(figures['missed_escalation'] * figures['labelled'])} missed")
    assert f"{figures['in_range']:.1%}" in (here / "routing-report.html").read_text()
    prompts.report_path.value = "."
    prompts.write_report.click()
    assert "not a regular file" in export.message.value


def test_data_comes_from_a_path_an_upload_or_the_agents_and_bad_data_loses_nothing(here, agent):
    prompts = widgets.PromptSet()
    data, misrouted = prompts.data, prompts.misrouted
    prompts.path.value = (
        f'"{save(here / "my table.jsonl", [{"prompt": "<b>zebra", "profile": "fast", "team": "web"}])}"'
    )
    assert "&lt;b&gt;zebra" in misrouted.text.value
    assert prompts.routes()[["profile", "team"]].to_numpy().tolist() == [["balanced", "web"]]
    prompts.path.value = "gone.csv"
    assert (data.caption, "no such file" in data.text.value) == ("1 turn in 1 conversation, 1 labelled.", True)
    content = memoryview(b"prompt\na\nb")
    prompts.upload.value = [
        {"name": "u.csv", "type": "", "size": 10, "content": content, "last_modified": datetime.now(UTC)}
    ]
    assert (data.caption.startswith("2 turns"), "no labels" in misrouted.caption) == (True, True)
    prompts.find_logs.click()
    assert "no agent logs" in data.message.value
    PiLog().prompt("a").prompt("b").prompt("c").save(agent / "sessions/s.jsonl")
    prompts.find_logs.click()
    assert data.caption.startswith("3 turns")
    prompts.use_sample.click()
    assert "the sample" in data.caption


@pytest.mark.parametrize(
    ("kind", "panel"), [(widgets.Logs, "labeller"), (widgets.Conversation, "timeline"), (widgets.Tuner, "maps")]
)
def test_a_bad_path_in_the_first_cell_is_shown_in_place(kind, panel):
    explorer = kind("gone.csv")
    assert "no such file" in explorer.data.text.value
    assert "no data yet" in getattr(explorer, panel).message.value


def test_settings_and_prices_come_from_files(here, agent):
    (agent / "codex-router.json").write_text('{"hysteresis": 7.5}')
    logs = widgets.Logs()
    data, cost, _ = logs.data, logs.cost, logs.export
    logs.write_settings.click()
    assert json.loads((here / "codex-router.json").read_text())["hysteresis"] == 7.5
    (here / "s.json").write_text('{"classifier": "contextual", "cacheSeconds": 7200, "oops": 1}')
    assert moves(cost, logs.settings_file, "s.json")
    assert (logs.classifier.value, logs.cache_seconds.value, "oops" in data.text.value) == ("contextual", 7200, True)
    assert moves(cost, logs.cache_seconds, 0)
    (here / "m.json").write_text(
        '["openai-codex/gpt-5.6-terra", {"provider": "openai-codex", "id": "gpt-5.6-sol", "cost": {}}]'
    )
    assert moves(cost, logs.prices_file, "m.json")
    assert "would cost unknown" in cost.caption
    logs.prices_file.value = "gone.json"
    assert "gone.json" in data.message.value


def test_a_conversation_follows_every_control():
    chat = widgets.Conversation()
    timeline, reasons = chat.timeline, chat.reasons
    assert moves(timeline, chat.conversation, 1)
    assert moves(timeline, chat.script, "Redesign it\nRename it\nAdd a page\nRefactor it")
    for control, value, expected in [
        (chat.hysteresis, 5, "stable: 2 model switches, 3 thinking changes."),
        (chat.boundaries, "none", "stable: 0 model switches, 0 thinking changes. always: 2 model switches"),
        (chat.lost_model, "advanced", "stable: 1 model switch,"),
        (chat.lost_from, 1, "stable: 0 model switches"),
        (chat.switch_policy, "always", "always: 2 model switches"),
    ]:
        assert moves(timeline, control, value)
        assert timeline.caption.startswith(expected)
    assert "fell back to balanced" in reasons.text.value


def test_delegation_follows_every_control(here):
    child = widgets.Delegator()
    walk, matrix, unplaced = child.walk, child.matrix, child.unplaced
    for control, value, expected in [
        (child.available["openai/gpt-5.4-mini"], False, "worker: openai/gpt-5.4-nano, effort medium"),
        (child.parent, "openai/gpt-5.4-nano", "worker: openai/gpt-5.4-nano"),
        (child.role, "debug", "debug: openai/gpt-5.4-pro"),
        (child.parent_effort, "xhigh", "effort high"),
        (child.pins["definition"]["effort"], "medium", "effort medium"),
        (child.pins["request"]["effort"], "xhigh", "effort xhigh"),
        (child.pins["definition"]["model"], "openai/gpt-5.5", "debug: openai/gpt-5.5,"),
    ]:
        assert moves(walk, control, value)
        assert expected in walk.caption
    assert "gpt-5.4-pro\n145× the price" in [text.get_text() for text in matrix.canvas.axes[0].texts]
    child.pins["request"]["model"].value = "no/such"
    assert "is not available" in walk.message.value
    assert moves(matrix, child.provider, "anthropic")
    (here / "m.json").write_text('["a/gpt-9 $<i>"]')
    child.models_file.value = "m.json"
    assert "a/gpt-9 <span>$</span>&lt;i&gt;" in unplaced.text.value
    child.available["a/gpt-9 $<i>"].value = False
    assert unplaced.caption == "No profile places 0 of the 0 available models."


def test_labels_are_saved_at_once_undone_and_read_by_the_commands(cli, agent):
    logs = widgets.Logs(LOGS)
    labeller, path = logs.labeller, agent / "routerlib-labels.json"
    first = labeller.text.value
    logs.ranges["fast to balanced"].click()
    (label,) = json.loads(path.read_text())["labels"].values()
    assert label == {"min_profile": "fast", "max_profile": "balanced", "sample": "chosen"}
    figures = cli("evaluate", LOGS, "--json").json
    assert (figures["labelled"], any("not a random sample" in note for note in figures["notes"])) == (1, True)
    logs.undo.click()
    assert (json.loads(path.read_text()), labeller.text.value) == ({"version": 1, "labels": {}}, first)
    logs.undo.click()
    assert "nothing to undo" in labeller.message.value
    logs.skip.click()
    assert labeller.text.value != first
    logs.order.value = "random"
    logs.ranges["advanced"].click()
    assert cli("evaluate", LOGS, "--json").json["chosen_labels"] == 0
    path.write_text('{"version": 2}')
    logs.ranges["fast"].click()
    assert (path.read_text(), "version 1" in labeller.message.value) == ('{"version": 2}', True)


def test_the_most_disputed_turn_is_offered_first(here):
    logs = widgets.Logs(save(here / "t.jsonl", [{"prompt": "Add a login page"}, {"prompt": "commit and push"}]))
    assert "commit and push" in logs.labeller.text.value


def test_the_tuner_follows_its_objective_refits_and_writes_the_recommendation(here):
    tuner = widgets.Tuner()
    advice, maps, frontier, refit, _ = tuner.recommendation, tuner.maps, tuner.frontier, tuner.refit, tuner.export
    assert advice.caption.startswith('Change classifier from "rules" to "contextual"')
    tuner.write_settings.click()
    assert json.loads((here / "codex-router.json").read_text())["classifier"] == "contextual"
    assert moves(maps, tuner.miss_weight, 8)
    assert moves(frontier, tuner.budget, 5)
    assert "over budget" in advice.caption
    tuner.fit.click()
    tuner.write_settings.click()
    assert "On held-out conversations" in refit.message.value
    assert json.loads((here / "codex-router.json").read_text())["weights"]["version"] == 1


def test_outcome_columns_are_chosen_by_dropdown():
    tuner = widgets.Tuner(sample="outcomes")
    assert moves(tuner.outcomes, tuner.columns["weak"], "gpt-5.6-terra")
    assert "From gpt-5.6-terra to gpt-5.6-sol" in tuner.outcomes.caption
    assert moves(tuner.outcomes, tuner.columns["balanced"], "gpt-5.6-luna")
