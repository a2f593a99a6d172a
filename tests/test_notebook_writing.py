"""What a notebook writes routes as it shows, and reaches Pi only when the user has seen the changes."""

import base64
import json
from pathlib import Path

import pytest

import routerlib
from routerlib.plumbing.display import escape
from routerlib.views import widgets
from tests.logs import PiLog
from tests.run_notebooks import button, control
from tests.tables import save

pytestmark = [pytest.mark.usefixtures("here", "undrawn"), pytest.mark.filterwarnings("ignore:.*(unknown key|terms)")]
FILE = Path("routing-settings.json")
PI_SETTINGS = {
    "models": {"fast": "anthropic/claude-haiku-4-5", "balanced": "anthropic/claude-sonnet-4-6"},
    "terms": {"ledger": 20},
    "escalateAfter": 3,
    "mine": "kept",
}


def held(path):
    return json.loads(path.read_text())


def click(explorer, start):
    button(explorer.export, start).click()
    return explorer.export.message.value


def put_into_pi(explorer):
    assert "Nothing has been written yet" in click(explorer, "Put")
    return click(explorer, "Yes")


def routes_as_shown(explorer, config):
    columns = ["score", "profile", "model", "thinking"]
    return routerlib.replay(explorer.notebook.history, config).turns[columns].equals(explorer.routes()[columns])


@pytest.fixture
def pi_file(agent):
    (agent / "codex-router.json").write_text(json.dumps(PI_SETTINGS))
    return agent / "codex-router.json"


@pytest.fixture
def light_work(here):
    """Labelled prompts on which the advice is to change the settings."""
    rows = [{"session": n, "prompt": f"commit and push {n}", "profile": "fast"} for n in range(40)]
    return save(here / "t.jsonl", rows)


def test_a_new_file_routes_as_the_notebook_shows_and_pi_is_left_alone(pi_file):
    pi_file.write_text(before := json.dumps(PI_SETTINGS | {"classifier": "contextual"}))
    prompts = widgets.PromptSet()
    prompts.fast_threshold.value, prompts.advanced_threshold.value = 30, 60
    assert "Pi does not read it" in click(prompts, "Write the settings")
    assert routes_as_shown(prompts, FILE) and pi_file.read_text() == before
    assert "nothing was written" in click(prompts, "Write the settings")


def test_an_older_file_loses_the_settings_that_the_notebook_lacks_and_keeps_its_other_keys():
    FILE.write_text(json.dumps(PI_SETTINGS))
    prompts = widgets.PromptSet(config={"classifier": "contextual"})
    click(prompts, "Write the settings")
    assert routes_as_shown(prompts, FILE)
    assert held(FILE).keys() & PI_SETTINGS.keys() == {"mine"}


@pytest.mark.parametrize("start", ["Put", "Write the settings"])
def test_pi_gets_only_the_changes_that_were_shown(pi_file, start):
    prompts = widgets.PromptSet()
    prompts.settings_path.value, prompts.hysteresis.value = str(pi_file), 30
    for _ in range(2):
        assert all(words in click(prompts, start) for words in (">hysteresis<", ">12<", ">30<"))
    assert held(pi_file) == PI_SETTINGS and not prompts.confirm.layout.display

    prompts.hysteresis.value = 31
    assert prompts.confirm.layout.display == "none"
    click(prompts, "Yes")
    assert held(pi_file) == PI_SETTINGS
    click(prompts, start)
    assert "Pi reads it from its next prompt on" in click(prompts, "Yes")
    assert held(pi_file) == PI_SETTINGS | {"hysteresis": 31}


def test_a_change_to_pis_file_since_it_was_shown_is_shown_again(pi_file):
    first, second = widgets.PromptSet(), widgets.PromptSet()
    first.hysteresis.value, second.fast_threshold.value = 30, 20
    click(first, "Put")
    put_into_pi(second)
    assert ">fastThreshold<" in click(first, "Yes")
    assert held(pi_file) == PI_SETTINGS | {"fastThreshold": 20}


def test_undo_after_a_write_goes_back_to_what_pi_reads_now():
    prompts = widgets.PromptSet()
    data = prompts.notebook.data
    prompts.hysteresis.value = 30
    click(prompts, "Write the settings")
    button(data, "Undo").click()
    assert prompts.hysteresis.value == 12 and "the defaults" in data.text.value
    other = widgets.PromptSet()
    other.hysteresis.value = 30
    put_into_pi(other)
    prompts.fast_threshold.value = 20
    assert "the ones that Pi reads" not in data.text.value
    button(data, "Undo").click()
    assert prompts.hysteresis.value == 30 and "the ones that Pi reads" in data.text.value


def test_the_projects_file_is_pis_if_there_is_one_and_an_overriding_layer_is_named(here, agent):
    (here / ".pi").mkdir()
    (here / ".pi/codex-router.json").write_text('{"hysteresis": 5, "terms": {"own": 1}}')
    prompts = widgets.PromptSet()
    prompts.hysteresis.value = 6
    put_into_pi(prompts)
    assert held(here / ".pi/codex-router.json") == {"hysteresis": 6, "terms": {"own": 1}}
    prompts.hysteresis.value, prompts.settings_path.value = 7, str(agent / "codex-router.json")
    click(prompts, "Write the settings")
    assert "Pi still differs in hysteresis" in click(prompts, "Yes")
    assert held(agent / "codex-router.json") == {"hysteresis": 7}


def test_a_chosen_file_reaches_pi_whole(here, pi_file):
    (here / "a.json").write_text('{"classifier": "contextual"}')
    prompts = widgets.PromptSet()
    assert prompts.notebook.data
    control(prompts, "settings file").value = "a.json"
    put_into_pi(prompts)
    assert routes_as_shown(prompts, None) and held(pi_file) == {"classifier": "contextual", "mine": "kept"}


def test_the_models_of_the_logs_are_written_unless_their_box_is_unticked(here):
    log = PiLog().prompt("a").reply(10_000, model="anthropic/claude-opus-4-6").save(here / "a.jsonl")
    logs = widgets.Logs(log)
    click(logs, "Write the settings")
    assert held(FILE)["models"] == logs.notebook.replay().ladder
    logs.include_models.value = False
    click(logs, "Write the settings")
    assert "models" not in held(FILE) and "the figures here keep work on anthropic/" in logs.export.text.value


def test_logs_of_several_families_get_no_models_and_a_caution():
    logs = widgets.Logs()
    click(logs, "Write the settings")
    assert len(logs.notebook.replay().ladders) > 1 and routes_as_shown(logs, FILE)
    assert "models" not in held(FILE) and "only three models" in logs.export.text.value


def test_advice_is_written_unless_it_would_override_the_user(light_work, pi_file):
    tuner = widgets.Tuner(light_work)
    advised = {key: new for key, (_, new) in tuner.tuning().changes.items()}
    click(tuner, "Write the settings")
    assert advised and advised.items() <= held(FILE).items()

    tuner.hysteresis.value = 13
    click(tuner, "Write the settings")
    assert routes_as_shown(tuner, FILE) and "is left out" in tuner.export.text.value
    assert "settings that you do not run" in tuner.recommendation.text.value
    tuner.include_advice.value = True
    put_into_pi(tuner)
    assert held(pi_file) == PI_SETTINGS | {"hysteresis": 13} | advised


@pytest.mark.parametrize("kind", [widgets.Refitter, widgets.Tuner])
def test_a_refit_is_written_with_the_classifier_that_uses_it(kind, light_work):
    refitter = kind(light_work)
    refitter.force.value = True
    refitter.fit.click()
    click(refitter, "Write the settings")
    assert held(FILE)["classifier"] == "contextual" and held(FILE)["weights"] and routes_as_shown(refitter, FILE)


def test_the_samples_weights_and_a_function_are_never_written():
    refitter, own = widgets.Refitter(), widgets.PromptSet(config={"classifier": lambda prompt: 50})
    refitter.force.value = True
    refitter.fit.click()
    assert "fitted on the sample" in click(refitter, "Write the settings")
    assert "Python function" in click(own, "Write the settings") and not FILE.exists()


def test_the_lab_never_writes_over_its_data(here):
    prompts = widgets.PromptSet(table := save(here / "t.jsonl", [{"prompt": "a"}]))
    prompts.settings_path.value = prompts.report_path.value = "t.jsonl"
    for start in ("Write the settings", "Write the report"):
        assert ("part of the data" in click(prompts, start), held(table)) == (True, {"prompt": "a"})


def test_the_report_is_of_the_controls(here, light_work):
    tuner = widgets.Tuner(light_work, config={"classifier": lambda prompt: 50})
    tuner.available["fast"].value = False
    click(tuner, "Write the report")
    page = (here / "routing-report.html").read_bytes()
    assert all(words in page for words in (b"taken away", b"your function"))
    assert base64.b64encode(page).decode() in tuner.link.value


def test_the_report_opens_with_the_comparison_that_the_notebook_shows(here):
    checker = widgets.Checker()
    checker.by.value, checker.date.value = "date", "2026-12-04"
    click(checker, "Write the report")
    verdict = checker.comparison.caption.splitlines()[0]
    assert "2026-12-04" in checker.comparison.caption and escape(verdict) in (here / "routing-report.html").read_text()
