"""What `load_runs` makes of tables and of Harbor's job folders."""

import gzip
import json
import math

import pandas as pd
import pytest

import routerlib
from routerlib import InputError, load_runs

HEADER = "task,model,thinking,solved,cost\n"
CLEAN = HEADER + "7,gpt-5.5,high,1,0.5\n7,gpt-5.4,,0.25,1.5\n"
ROWS = [["7", "gpt-5.5", "high", 1, 0.5], ["7", "gpt-5.4", None, 0.25, 1.5]]
RECORDS = [dict(zip(HEADER.strip().split(","), row, strict=True)) for row in ROWS]


def rows(runs):
    return runs.astype(object).where(runs.notna(), None).to_numpy().tolist()


def trial(task="a", model="claude-opus-5-5", reward=1.0, cost=2.0, error=None, **more):
    """The parts of Harbor's result.json that are read."""
    return {
        "task_name": task,
        "task_checksum": "1",
        "config": {"agent": {"model_name": f"anthropic/{model}", "kwargs": {"reasoning_effort": "high"}}},
        "agent_info": {"name": "claude-code", "model_info": {"name": model, "provider": "anthropic"}},
        "agent_result": {"n_output_tokens": 100 if cost else 0, "cost_usd": cost},
        "verifier_result": None if reward is None else {"rewards": {"style": 0.1, "reward": reward}},
        "exception_info": error and {"exception_type": error, "exception_message": "a private prompt"},
        "step_results": None,
    } | more


def job(folder, *trials):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "result.json").write_text(json.dumps({"n_total_trials": len(trials)}))
    for number, each in enumerate(trials):
        (folder / f"trial{number:02}").mkdir()
        (folder / f"trial{number:02}" / "result.json").write_text(json.dumps(each))
    return folder


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Runs\n\nTask ID;Model;Effort;Solved;Cost (USD);By\n7.0;gpt-5.5;High;TRUE;0,5;I\n7; gpt-5.4 ;N/A;25%;$1.50;\n",
        "cost\tsolved\tthinking\tmodel\ttask\n.5\tyes\thigh\tgpt-5.5\t7\n\n1.5\t0.25\tdefault\tgpt-5.4\t7\nTotal\t1.25\n",
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps({"runs": RECORDS}, indent=2),
    ],
)
def test_a_table_is_read_however_it_was_saved(here, text):
    (here / "runs.txt").write_bytes(text.encode())
    assert rows(load_runs("runs.txt")) == ROWS


def test_every_way_of_giving_runs_gives_the_same_table(here):
    (here / "runs.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    frame = pd.read_csv(here / "runs.csv.gz")
    for given in (here, here / "runs.csv.gz", frame, frame.set_index("task"), [frame[:1], frame[1:]], load_runs(frame)):
        assert rows(load_runs(given)) == ROWS
    assert rows(load_runs(uploads={"runs.csv": CLEAN.encode()})) == ROWS
    assert list(load_runs(frame).columns) == ["task", "model", "thinking", "solved", "cost"]


@pytest.mark.parametrize("cost", ["", "0", "$0.00", "n/a"])
def test_a_missing_or_zero_cost_is_unknown(cost):
    runs = load_runs(uploads={"runs.csv": f"{HEADER}a,m,,1,{cost}\n".encode()})
    assert rows(runs) == [["a", "m", None, 1, None]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a,m,,1,1\nb,m,,85,1\n", "line 3: solved: '85' is not a share from 0 to 1"),
        (HEADER + "a,m,,1,-1\n", "line 2: cost: '-1' is not a number"),
        (HEADER + 'a,m,,1,"1,234"\n', "could mean two numbers"),
        (HEADER + "a,m,hard,1,1\n", "thinking: 'hard' is not one of"),
        (HEADER + "a,,,1,1\n", "line 2: the row has no model"),
        ("task,model,passes,dollars\na,m,1,1\n", "no row has a value for `solved` or `cost`"),
        (HEADER, "no row has"),
        ("prompt\nfix it\n", "a prompt table with outcomes"),
        ("name,model\na,m\n", "no `task` column"),
        (HEADER + "".join(f"a,m{number},,1,1\n" for number in range(101)), "limited to 100 pairs"),
    ],
    ids=range(10),
)
def test_a_bad_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        load_runs(uploads={"runs.csv": text.encode()})


def test_what_holds_no_runs_is_refused(here):
    (here / "empty").mkdir()
    (here / "cut.gz").write_bytes(gzip.compress(CLEAN.encode())[:20])
    for given, message in (("absent", "no such file"), ("cut.gz", "damaged"), ("empty", "no runs"), (3, "paths")):
        with pytest.raises(InputError, match=message):
            load_runs(given)
    with pytest.raises(InputError, match="no row has"):
        load_runs(pd.DataFrame({"name": ["a"], "dollars": [1]}))


def test_no_table_of_a_folder_is_passed_over_in_silence(here):
    (here / "a.csv").write_text(CLEAN)
    (here / "b.csv").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(InputError, match=r"b\.csv.* not UTF-8"):
        load_runs(here)


def test_a_prompt_table_gives_its_outcomes_and_not_its_prompts(here):
    prompts = [
        {"prompt": "a private prompt", "outcomes": {"a": {"solved": True, "cost": 1}, "b": {"solved": 0.5}}},
        {"prompt": "one that was not run"},
        {"prompt": "another", "outcomes": {"a": {"solved": False, "cost": 3}}},
    ]
    (here / "prompts.jsonl").write_text("\n".join(map(json.dumps, prompts)))
    pd.json_normalize(prompts).to_csv("prompts.csv", index=False)
    runs = load_runs("prompts.jsonl")
    assert rows(runs.drop(columns="task")) == [["a", None, 1, 1], ["b", None, 0.5, None], ["a", None, 0, 3]]
    assert runs["task"].factorize()[0].tolist() == [0, 0, 1]
    assert "private" not in runs.to_csv()
    assert rows(load_runs("prompts.csv")) == rows(load_runs(pd.DataFrame(prompts))) == rows(runs)


@pytest.mark.parametrize(
    ("fields", "result"),
    [
        ({"reward": 0.7}, [0.7, 2]),
        ({"cost": None}, [1, None]),
        ({"verifier_result": {"rewards": {"passed": 0.5}}}, [0.5, 2]),
        ({"error": "AgentTimeoutError", "reward": 0.4}, [0.4, 2]),
        ({"error": "ContextWindowExceededError", "reward": None}, [0, 2]),
        ({"error": "NonZeroAgentExitCodeError", "reward": 0.8}, [0.8, 2]),
        ({"agent_result": None, "step_results": [trial(cost=1), trial(cost=3)]}, [1, 4]),
        ({"step_results": [trial(cost=1), trial(cost=None)]}, [1, None]),
    ],
)
def test_a_trial_counts_with_its_cost_unless_the_infrastructure_failed(tmp_path, fields, result):
    runs = load_runs(job(tmp_path, trial(**fields)))
    assert rows(runs) == [["a", "claude-opus-5-5", "high", *result]]
    assert runs.attrs["notes"] == []


@pytest.mark.parametrize(
    "fields",
    [
        {"error": "ApiRateLimitError", "reward": 0},
        {"error": "VerifierTimeoutError", "reward": None},
        {"error": "RuntimeError", "reward": None},
        {"error": "NonZeroAgentExitCodeError", "reward": 0, "cost": None},
        {"step_results": [trial(), trial(error="CancelledError")]},
        {"agent_info": {"name": "oracle"}, "config": {}},
    ],
)
def test_a_failure_of_the_infrastructure_is_left_out_with_a_note(tmp_path, fields):
    runs = load_runs(job(tmp_path, trial("b", **fields), trial()))
    assert runs["task"].tolist() == ["a"]
    [note] = load_runs(runs).attrs["notes"]
    assert note.startswith("1 run was left out")


def test_a_trial_names_pis_level_and_a_local_server(tmp_path):
    local = trial(config={"agent": {"kwargs": {"thinking": "off"}}}, agent_info={"model_info": {"name": "m"}})
    served = trial(agent_info={"model_info": {"name": "m", "provider": "ollama"}})
    runs = load_runs(job(tmp_path, local, served))
    assert rows(runs[["model", "thinking"]]) == [["m", "off"], ["ollama/m", "high"]]


def test_only_the_trials_of_a_folder_of_jobs_are_read(tmp_path):
    job(tmp_path / "one", trial())
    job(tmp_path / "two", trial(task_checksum="2"))
    (tmp_path / "one/trial00/agent").mkdir()
    (tmp_path / "one/trial00/agent/result.json").write_text("the agent's own file")
    (tmp_path / "summary.csv").write_text(CLEAN)
    runs = load_runs(tmp_path)
    assert runs["task"].tolist() == ["a", "a"]
    assert "checksum differs within 1 task" in runs.attrs["notes"][0]
    assert rows(load_runs(tmp_path / "two/trial00/result.json")) == rows(runs[1:])


@pytest.mark.parametrize("fields", [{"agent_result": 3}, {"cost": "dear"}, {"reward": 40}, {"step_results": "x"}])
def test_a_damaged_trial_is_named(tmp_path, fields):
    with pytest.raises(InputError, match="trial00"):
        load_runs(job(tmp_path, trial(**fields)))


def test_the_sample_ran_every_task_on_every_setting():
    runs = load_runs(routerlib.sample("runs.csv"))
    assert set(runs.groupby(["model", "thinking"])["task"].nunique()) == {20}


def test_published_jobs_of_harbor_are_read_as_by_hand(real):
    runs = load_runs(real / "harbor")
    expected = pd.read_csv(real / "harbor/expected.csv").dropna(subset="solved")
    for read, meant in zip(rows(runs), rows(expected), strict=True):
        assert read[:4] == meant[:4]
        assert math.isclose(read[4], meant[4], abs_tol=1e-6)
