"""The commands."""

import csv
import io
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import routerlib
from routerlib.cli.arguments import _COMMANDS, parse
from routerlib.errors import MAX_PROMPT_CHARS
from routerlib.plumbing.files import bundled
from routerlib.router.models import DEFAULT_MODELS, PROFILES
from tests.logs import ClaudeLog
from tests.tables import save

ON_GPT = json.dumps({"models": dict(zip(PROFILES, DEFAULT_MODELS, strict=True))})  # for the sample's Claude logs too
ROWS = [
    {"prompt": "Investigate the secret production outage", "profile": "advanced"},
    {"prompt": "Rename it", "profile": "fast"},
    {"prompt": "commit the secret \x1b[31m", "profile": "fast"},
]


def test_route_from_an_argument_or_standard_input(cli, monkeypatch):
    assert cli("route", "Redesign", "it").out.startswith("advanced: openai-codex/gpt-5.6-sol, thinking high\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"\xef\xbb\xbfRename \xff it")))
    assert cli("route", "--json").json["profile"] == "fast"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a" * (MAX_PROMPT_CHARS + 1))))
    assert "limit of 4,000,000" in cli("route", status=2).err


def test_config_replaces_the_layers_and_a_bad_value_only_warns(cli, here, agent):
    (agent / "codex-router.json").write_text('{"defaultThinking": "max"}')
    (here / "own.json").write_text('{"hysteresis": 0}')
    assert cli("route", "Add it", "--json").json["thinking"] == "max"
    done = cli("route", "Add it", "--json", "--config", "own.json")
    assert (done.json["thinking"], done.err.count("warning: own.json: hysteresis")) == ("medium", 1)


def test_delegate_prints_what_pi_takes(cli):
    assert cli("delegate", "openai/gpt-5.6-sol:high", "--pi-model").out == "openai/gpt-5.6-terra:medium\n"
    assert cli("delegate", "openai/gpt-5.4-nano", "--role", "debug", "--json").json["model"] == "openai/gpt-5.4-pro"
    assert "available models are" in cli("delegate", "openai/gpt-5.4", "--model", "a/b", status=2).err


def test_the_gate_takes_limits_and_names_turns_without_their_text(cli, here):
    table = save(here / "t.jsonl", ROWS)
    cli("evaluate", table, "--min-in-range", "60%", "--max-missed-escalation", "0")
    failed = cli("evaluate", table, "--max-false-escalation", "0.3", status=1)
    assert "t.jsonl, line 3: now balanced, expected fast" in failed.err
    assert "secret" not in failed.out + failed.err
    shown = cli("evaluate", table, "--min-in-range", "1", "--include-prompts", status=1)
    assert "commit the secret \\x1b[31m" in shown.err
    assert "\x1b" not in shown.out + shown.err


def test_the_gate_lists_what_got_worse_than_a_baseline(cli, here):
    table = save(here / "t.jsonl", ROWS)
    cli("evaluate", table, "--save-baseline", "base.json")
    cli("evaluate", table, "--baseline", "base.json")
    (here / "new.json").write_text('{"advancedThreshold": 90}')
    failed = cli("evaluate", table, "--baseline", "base.json", "--config", "new.json", "--json", status=1).json
    assert [(t["line"], t["what"]) for t in failed["failed_turns"]] == [
        (1, "was advanced, now balanced, expected advanced")
    ]


def test_tune_writes_its_result_and_keeps_other_keys(cli, here):
    (here / "s.json").write_text('{"debug": true, "mine": 1}')
    result = cli("tune", "--json", "--write", "s.json").json
    written = json.loads((here / "s.json").read_text())
    assert (result["recommendation"], written["debug"], written["mine"]) == ("change", True, 1)
    assert written["classifier"] == result["config"]["classifier"] == "contextual"
    assert "cacheSeconds" not in result["config"] | written
    assert cli("evaluate", "--json", "--config", "s.json").json["in_range"] == result["candidate"]["in_range"]
    before = (here / "s.json").read_text()
    assert (
        cli("tune", save(here / "t.jsonl", ROWS), "-o", "s.json", "--json").json["config"]["classifier"] == "contextual"
    )
    assert (here / "s.json").read_text() == before


def test_fit_writes_weights_that_evaluate_knows_were_fitted_on_its_data(cli):
    assert "On held-out conversations" in cli("fit", "-o", "s.json", "--force").out
    for data in ((), (routerlib.sample(), routerlib.sample("trial"))):
        assert "fitted on these same prompts" in cli("evaluate", *data, "--config", "s.json").out


def test_own_prices_replace_the_bundled_ones(cli, here):
    cost = dict.fromkeys(("input", "output", "cacheRead", "cacheWrite"), 1)
    listed = {"providers": {"openai-codex": {"models": [{"id": "gpt-5.6-terra", "cost": cost}]}}}
    (here / "models.json").write_text(json.dumps(listed))
    (here / "gpt.json").write_text(ON_GPT)
    flags = "--models models.json --config gpt.json --json"
    figures = cli("evaluate", bundled("fixtures") / "logs", *flags.split()).json
    assert figures["baselines"]["balanced"]["cost"] == pytest.approx(sum(figures["tokens"].values()) / 1e6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("evaluate gone.csv", "gone.csv: no such file"),
        ("evaluate t.jsonl --config t.jsonl", "not valid JSON"),
        ("evaluate t.jsonl --labels gone.json", "no such file"),
        ("evaluate t.jsonl --max-cost 5", "needs usage"),
        ("evaluate --agent-logs", "no agent logs"),
        ("report t.jsonl -o t.jsonl", "is part of the data"),
        ("tune t.jsonl --miss-weight 0", "above 0"),
        ("fit t.jsonl -o s.json", "at least 20"),
        ("report t.jsonl -o .", "not a regular file"),
        ("report . -o t.jsonl", "not a routerlib report"),
        ("evaluate . --save-baseline t.jsonl", "t.jsonl"),
        ("tune . -o t.jsonl", "t.jsonl"),
        ("export . -o t.jsonl", "not an export"),
        ("export t.jsonl -o turns.xlsx", "must end in"),
        ("evaluate t.jsonl --max-changed 0", "needs --baseline"),
        ("delegate gpt-5.4", "provider/id"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_loses_nothing(cli, here, arguments, cause):
    before = save(here / "t.jsonl", ROWS).read_text()
    assert cause in cli(*arguments.split(), status=2).err
    assert [path.read_text() for path in here.iterdir()] == [before]


@pytest.mark.parametrize(
    ("arguments", "data", "options"),
    [
        ("--port 8888", "", "--port 8888"),
        ("logs --port 8888 more --dir here", "logs more", "--port 8888"),
        ("--no-browser logs --ip=127.0.0.1 more", "logs more", "--no-browser --ip=127.0.0.1"),
        ("--ServerApp.base_url /x --since 2026-03 logs", "logs", "--ServerApp.base_url /x"),
        ("--config jupyter.py 6-tuning.ipynb", "", "--config jupyter.py 6-tuning.ipynb"),
    ],
)
def test_lab_tells_its_data_from_what_is_meant_for_jupyterlab(cli, monkeypatch, arguments, data, options):
    calls = []
    monkeypatch.setattr("routerlib.views.lab.open_lab", lambda _, words, **given: calls.append((given["data"], words)))
    cli("lab", *arguments.split())
    assert calls == [(list(map(Path, data.split())), options.split())]


def test_installing_in_pi_names_the_next_step(cli):
    assert "/codex-router setup" in cli("pi", "install").out


def test_data_may_follow_a_flag(cli, here):
    first, second = save(here / "a.jsonl", ROWS[:1]), save(here / "b.jsonl", ROWS[1:])
    assert cli("evaluate", first, "--json", second).json["turns"] == 3


@pytest.mark.parametrize("command", ["report -o", "tune -o", "fit -o", "evaluate --save-baseline"])
@pytest.mark.parametrize("name", ["labels.json", "models.json", "package.json"])
def test_an_output_replaces_only_a_file_of_its_own_kind(cli, here, command, name):
    content = '{"name": "x"}' if name == "package.json" else routerlib.sample(name).read_text()
    (here / name).write_text(content)
    assert "is not replaced" in cli(*command.split(), name, status=2).err
    assert (here / name).read_text() == content


def test_each_output_can_be_written_twice(undrawn, cli, here):
    for command in ("report -o r.html", "evaluate --save-baseline b.json", "export -o e.csv", "export -o e.jsonl") * 2:
        cli(*command.split(), save(here / "t.jsonl", ROWS))
    assert len(list(here.iterdir())) == 5


def test_weights_that_are_no_better_are_taken_only_by_force(cli, here):
    rows = [{"prompt": "commit this", "profile": "fast"}, {"prompt": "Refactor the exporter", "profile": "balanced"}]
    (here / "s.json").write_text('{"classifier": "rules"}')
    assert "no better" in cli("fit", save(here / "t.jsonl", rows * 30), "-o", "s.json").out
    assert json.loads((here / "s.json").read_text()) == {"classifier": "rules"}
    cli("fit", "t.jsonl", "-o", "new.json")
    assert json.loads((here / "new.json").read_text()) == {}
    cli("fit", "t.jsonl", "-o", "s.json", "--force")
    assert json.loads((here / "s.json").read_text()).keys() == {"classifier", "weights"}


def test_tune_names_a_layer_that_overrides_what_it_wrote(cli, here, agent):
    (here / ".pi").mkdir()
    (here / ".pi/codex-router.json").write_text('{"classifier": "rules"}')
    assert "codex-router.json overrides classifier" in cli("tune", "-o", agent / "codex-router.json").err


def test_tune_lists_what_it_wrote_and_warns_before_the_samples_advice_reaches_pi(cli, agent):
    said = cli("tune", "-o", agent / "codex-router.json").err
    assert 'classifier: from "rules" to "contextual"' in said
    assert "sample" in said.partition("warning: ")[2].splitlines()[0]
    assert "warning" not in cli("tune", "-o", "scratch.json").err


def test_the_gate_works_without_labels(cli, here):
    table = save(here / "t.jsonl", [{"prompt": row["prompt"]} for row in ROWS])
    cli("evaluate", table, "--save-baseline", "base.json")
    (here / "new.json").write_text('{"advancedThreshold": 90}')
    gate = "evaluate", table, "--baseline", "base.json", "--config", "new.json"
    assert cli(*gate, "--max-changed", "34%", "--json").json["changed"] == pytest.approx(1 / 3)
    assert "line 1: was advanced, now balanced" in cli(*gate, "--max-changed", "0.3", status=1).err
    assert "--max-changed" in cli(*gate, status=2).err


def test_equal_prompts_in_two_tables_pass_their_own_baseline_and_an_old_one(cli, here):
    for name, first, profile in (("a", "Redesign it", "advanced"), ("b", "Rename it", "fast")):
        (here / f"{name}.csv").write_text(
            f"session,prompt,profile,task_boundary\n1,{first},{profile},\n1,go on,{profile},no\n"
        )
    cli("evaluate", "a.csv", "b.csv", "--save-baseline", "new.json")
    assert len(json.loads((here / "new.json").read_text())["routes"]) == 4
    (here / "old.json").write_text(
        json.dumps({"version": 1, "routes": {routerlib.load("b.csv").label_keys[1][0]: "fast"}})
    )
    for baseline, data in (("new", "b.csv a.csv"), ("new", "a.csv"), ("old", "a.csv b.csv")):
        cli("evaluate", *data.split(), "--baseline", f"{baseline}.json", "--max-changed", "0")


def test_compare_gives_differences_and_moves(cli, here):
    (here / "a.json").write_text("{}")
    (here / "b.json").write_text('{"fastThreshold": 5}')
    arguments = "compare", "--config", "a.json", "--config", "b.json"
    row, fast = cli(*arguments, "--json").json["b.json"], cli("evaluate", "--json").json["profiles"]["fast"]
    assert row["in_range_low"] < row["in_range_change"] < row["in_range_high"]
    assert 0 < row["moved"] == row["fast_to_balanced"] <= fast
    assert "fast to balanced" in cli(*arguments).out


def test_an_export_holds_prompts_only_if_asked_and_no_formula(cli, here):
    table = save(here / "t.jsonl", [{"prompt": "=zebra()", "session": "@zebra", "=note": "-zebra", "profile": "fast"}])
    for name in ("plain.csv", "plain.jsonl"):
        cli("export", table, "-o", name)
        assert "zebra" not in (here / name).read_text()
    assert json.loads((here / "plain.jsonl").read_text())["routed_profile"] == "balanced"
    cli("export", table, "-o", "all.csv", "--include-prompts", "--include-names")
    (row,) = csv.DictReader(io.StringIO((here / "all.csv").read_text("utf-8-sig")))
    assert (row["prompt"], row["session"], row["'=note"]) == ("'=zebra()", "'@zebra", "'-zebra")
    assert cli("evaluate", "all.csv", "--json").json["in_range"] == 0


def test_repeated_labels_and_models_merge_and_another_repeat_is_told(cli, here):
    labels = list(json.loads(routerlib.sample("labels.json").read_text())["labels"].items())
    for name, model, part in (("a", "luna", labels[:5]), ("b", "terra", labels[3:9])):
        (here / name).write_text(json.dumps({"version": 1, "labels": dict(part)}))
        (here / model).write_text(
            json.dumps([{"provider": "openai-codex", "id": f"gpt-5.6-{model}", "cost": {"input": 1, "output": 1}}])
        )
    (here / "gpt.json").write_text(ON_GPT)
    flags = "--labels a --labels b --models luna --models terra --max-cost 1 --max-cost 999 --config gpt.json --json"
    done = cli("evaluate", routerlib.sample("logs"), *flags.split())
    assert done.json["labelled"] == 9
    assert done.json["baselines"]["fast"]["cost"] == pytest.approx(done.json["baselines"]["balanced"]["cost"])
    assert "--max-cost is given more than once" in done.err


def test_evaluate_opens_with_the_recommendation_and_keeps_the_bill_for_details(cli):
    logs = routerlib.sample("long-sessions")
    whose, _, verdict, *rest = cli("evaluate", logs).out.splitlines()
    (advice,) = cli("evaluate", logs, "--json").json["advice"]
    assert whose.startswith("This is routerlib's sample data: ")
    assert verdict.lower().startswith(advice["action"])
    assert advice["option"]["model"].partition("/")[2] in verdict
    assert " ".join(rest[: rest.index("")]) == advice["reason"]
    assert "public tasks" in advice["reason"]
    assert rest.index("How to act") < rest.index("How to check") < rest.index("Does routing pay?")
    assert "The bill by model" not in rest
    assert "The bill by model" in cli("evaluate", logs, "--details").out


def test_evaluate_gives_the_options_as_json_and_none_for_a_table(cli):
    logs = routerlib.sample("logs")
    rows, table = cli("evaluate", logs, "--json").json["options"], routerlib.options(routerlib.load(logs), {})
    assert [list(row) for row in rows] == [list(table)] * len(table)
    assert [row["expected"] for row in rows] == pytest.approx(table["expected"].tolist())
    figures = cli("evaluate", "--json").json
    assert (figures["options"], figures["advice"]) == ([], [])


def test_without_a_router_one_sentence_says_whether_routing_pays(cli):
    logs = routerlib.sample("long-sessions")
    (routed,) = [row for row in cli("evaluate", logs, "--json").json["options"] if row["option"] == "routed"]
    answer = cli("evaluate", logs).out.partition("Does routing pay?")[2].splitlines()[2]
    assert re.findall(r"\$[\d.]+", answer) == [f"${routed['expected']:.0f}"]
    assert "The ceiling" not in cli("evaluate", logs).out
    assert "The ceiling" in cli("evaluate", logs, "--details").out


def test_prices_limit_nothing_and_available_does(cli, here):
    def advised(*flags):
        return cli("evaluate", routerlib.sample("long-sessions"), "--json", *flags).json["advice"][0]["option"]["model"]

    prices = here / "prices.json"
    prices.write_text('[{"provider": "zai", "id": "glm-5.3", "cost": {"input": 1, "output": 1}}]')
    assert advised("--models", prices) == advised() != "anthropic/claude-sonnet-5"
    assert advised("--available", "claude-sonnet-5") == "anthropic/claude-sonnet-5"


def test_own_runs_reach_the_advice(cli):
    rows = cli("evaluate", routerlib.sample("logs"), "--runs", routerlib.sample("runs.csv"), "--json").json["options"]
    assert max(row["own_tasks"] or 0 for row in rows) == 20


def test_each_source_has_its_spend_and_is_named_only_on_request(cli):
    sources = routerlib.sample("long-sessions"), routerlib.sample("logs")
    figures = cli("evaluate", *sources, "--json").json
    assert sum(source["cost"] for source in figures["sources"]) == pytest.approx(figures["bill"]["total"])
    assert "long-sessions" not in cli("evaluate", *sources).out
    assert "long-sessions" in cli("evaluate", *sources, "--include-names").out


def test_the_assumed_level_is_said_and_can_be_stated(cli, here):
    log = ClaudeLog().prompt("Add a page").reply(model="claude-opus-4-6").save(here / "a.jsonl")
    assert "the default is assumed" in cli("evaluate", log).out
    assert "at low, as you stated" in cli("evaluate", log, "--thinking", "low").out
    for level in ("low", "high"):
        as_run, *others = cli("evaluate", log, "--thinking", level, "--json").json["options"]
        (same,) = [row for row in others if (row["model"], row["thinking"]) == ("anthropic/claude-opus-4-6", level)]
        assert same["expected"] == pytest.approx(as_run["expected"])


def test_dates_split_the_bill_in_the_named_time_zone(cli, here):
    def total(*dates):
        return cli("evaluate", routerlib.sample("experiment"), "--json", *dates).json["bill"]["total"]

    assert total("--until", "2026-12-05") + total("--since", "2026-12-06") == pytest.approx(total())
    assert total("--until", "2026-12-05", "--time-zone", "Pacific/Kiritimati") < total("--until", "2026-12-05")
    assert "Mars" in cli("evaluate", routerlib.sample("experiment"), "--time-zone", "Mars", status=2).err


def test_observed_prints_what_the_api_gives(cli):
    logs = routerlib.sample("experiment")
    result = routerlib.observed(routerlib.load(logs), "model")
    figures = cli("observed", logs, "--by", "model", "--json").json
    assert (figures["verdict"], figures["cost"]) == (result.verdict, result.cost._asdict())
    assert "were not randomised" in cli("observed", logs, "--by", "2026-12-06").out
    assert "You say that the groups were randomised" in cli("observed", logs, "--by", "model", "--randomised").out


def test_an_experiment_with_a_verdict_comes_before_any_estimate(cli):
    assert cli("evaluate", routerlib.sample("experiment")).out.splitlines()[2].startswith("The experiment says: ")


@pytest.mark.parametrize("command", sorted(_COMMANDS))
def test_every_command_explains_itself(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([command, "--help"])
    assert f"routerlib {command}" in capsys.readouterr().out


def run(*arguments, **options):
    return subprocess.run([sys.executable, "-m", "routerlib", *arguments], text=True, stderr=subprocess.PIPE, **options)


def test_version():
    assert run("--version", stdout=subprocess.PIPE).stdout.startswith("routerlib 0.")


def test_a_failed_write_is_one_line_and_exits_2(here):
    (here / "loop").symlink_to("loop")
    (here / "file").touch()
    with Path("/dev/full").open("w") as full:
        failures = [run("evaluate", stdout=full), run("route", "a", stdout=full)]
    failures += [run("export", "-o", name) for name in ("loop/e.csv", "file/e.csv")]
    assert [(done.returncode, done.stderr.count("\n")) for done in failures] == [(2, 1)] * 4


def test_no_name_or_flag_can_forge_a_line(cli, here):
    shutil.copy(routerlib.sample("logs") / "05-django-clinic-bookings.jsonl", here / "a.jsonl")
    (here / "a.jsonl").write_text((here / "a.jsonl").read_text().replace("claude-sonnet-5", "a\\nFailed: x"))
    (here / "s.json").write_text(json.dumps({"models": {"balanced": "a/b\nFailed: x", "fast": "c\nFailed: y"}}))
    for command in (("evaluate", "a.jsonl"), ("tune", "a.jsonl"), ("route", "Add it")):
        done = cli(*command, "--config", "s.json")
        assert ("Failed" in done.out, "\nFailed" in done.out + done.err) == (True, False)
    assert "\x1b" not in run("route", "--\x1b[31m").stderr
