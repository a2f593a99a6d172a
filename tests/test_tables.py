"""Prompt tables, as people save them."""

import io
import json
import os
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError, load, replay
from routerlib.errors import MAX_LINE_BYTES, MAX_PROMPT_CHARS
from routerlib.history.notes import on_history
from routerlib.history.readers.files import read_file
from routerlib.history.readers.rows import COLUMNS
from routerlib.router.facts import Facts, Override, Repo
from tests.logs import ClaudeLog
from tests.strategies import JSON
from tests.tables import as_lines, figures_of, history_of, read, save

ROWS = [
    {"session": "a", "prompt": 'Fix "it", now;\nplease', "profile": "fast", "idle_seconds": 2.5},
    {"session": "a", "prompt": "NA", "profile": "advanced"},
    {"session": "b", "prompt": "null", "task_boundary": False},
]
CSV = (
    "session,prompt,profile,idle_seconds,task_boundary\n"
    'a,"Fix ""it"", now;\nplease",fast,2.5,\na,NA,advanced,,\nb,null,,,false\n'
)
EXCEL = (
    "\ufeffsep=;\r\nMy prompts;;;;\r\n;;;;\r\n Session ;PROMPT;Profile;Idle Seconds;taskBoundary\r\n"
    'a;"Fix ""it"", now;\r\nplease"; Fast;2,5;TRUE\r\n;;;;\r\na;NA;ADVANCED;n/a;\r\nb;null;;;FALSE;;\r\n\r\n'
)
FORMS = {
    "csv": CSV,
    "excel": EXCEL,
    "tabs": CSV.replace(",", "\t").replace('"\t now', '", now'),
    "a list": json.dumps(ROWS, indent=2),
    "a wrapped list": json.dumps({"rows": ROWS}),
    "windows lines": "\ufeff\r\n" + as_lines(ROWS).replace("\n", "\r\n\r\n"),
    "a fence": f"```csv\n{CSV}```\n",
    "a total": CSV + "Total,3,,2.5,\n",
    "a title": "# My prompts\n" + as_lines(ROWS),
    "capital keys": as_lines({key.title(): value for key, value in row.items()} for row in ROWS),
    "interleaved sessions": as_lines([ROWS[0], ROWS[2], ROWS[1]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_turns_and_label_keys(form):
    records = read(FORMS[form]).records
    assert [
        (t.session, t.facts.prompt, t.expected, t.facts.idle_seconds, t.facts.task_boundary) for t in records.turns
    ] == [
        (0, ROWS[0]["prompt"], (0, 0), 2.5, True),
        (0, "NA", (2, 2), None, True),
        (1, "null", None, None, False),
    ]
    assert records.keys == history_of(ROWS).records.keys


def test_one_column_keeps_its_commas_and_each_row_stands_alone():
    history = read("prompt\nFix it, now\n=SUM(A1)\n")
    assert [(turn.session, turn.facts.prompt) for turn in history.records.turns] == [
        (0, "Fix it, now"),
        (1, "=SUM(A1)"),
    ]


def test_nested_fields_open_ranges_and_other_columns():
    history = read('prompt,repo.files,outcomes.gpt-5.4.solved,min_profile,team,sesion\nx,"1,200",yes,balanced,web,1\n')
    (turn,) = history.records.turns
    assert (turn.facts.repo.files, turn.outcomes["gpt-5.4"].solved, turn.expected) == (1200, True, (1, 2))
    assert turn.other == {"team": "web", "sesion": "1"}
    assert list(on_history(history)) == ["The column 'sesion' is not read; rename it if it means session."]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('prompt,profile\n"a\nb",fast\nc,quick\n', "line 4: profile: 'quick' is not one of"),
        ("prompt,min_profile,max_profile\na,advanced,fast\n", "line 2: min_profile advanced is above"),
        ("prompt,profile\nFix a, b,fast\n", "line 2: 3 cells under 2 columns"),
        ('prompt,profile\na,fast\n"b,fast\nc,fast\n', "line 3: .*quotation marks"),
        ("prompt,profile\n,fast\n", "line 2: the row has no prompt"),
        ("prompt,Prompt,profile\na,b,fast\n", "appears twice"),
        ('prompt,idle_seconds\na,"1,200"\n', "line 2: .*could mean two numbers"),
        ("prompt,idle_seconds\na,inf\n", "line 2: idle_seconds: 'inf' is not a number from 0"),
        ("text,profile\na,fast\n", "no `prompt` column"),
        ('{"prompt": "a"}\n\n{"prompt": "b",}\n', "line 3: not valid JSON"),
        ('[{"prompt": "a"},\n{"prompt": 5}]', "line 2: prompt"),
        ('[{"prompt": "a"},\n', "cut short"),
        ('{"prompt": "a"}\n{"promt": "b", "tags": []}', "line 2: the row has no prompt"),
        ('{"text": "a"}', "neither a table"),
        ('{"prompt": "a", "x": ' + "[" * 5000, "limit of 100 levels"),
        ("prompt\na\ncafé\n".encode("cp1252"), 'line 3: not UTF-8.*"CSV UTF-8"'),
        ("prompt\na\n".encode("utf-16"), "not UTF-8"),
        (" \n", "empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_file_and_line(content, message):
    with pytest.raises(InputError, match=f"^mine.csv.*{message}"):
        read(content, "mine.csv")


def test_a_prompt_may_be_as_long_as_the_limit():
    assert len(read("prompt\n" + "a" * MAX_PROMPT_CHARS).records.prompts[0]) == MAX_PROMPT_CHARS
    with pytest.raises(InputError, match=r"line 2: .*limit"):
        read("prompt\na" + "a" * MAX_PROMPT_CHARS)


def test_a_folder_is_read_once_and_other_files_in_it_are_counted(tmp_path):
    table = save(tmp_path / "a.jsonl", ROWS)
    (tmp_path / "package.json").write_text('{"name": "x"}')
    history = load(tmp_path, table)
    assert len(history.turns) == 3
    assert next(on_history(history)).startswith("Passed over 1 file:")


def evaluated_or_refused(content):
    try:
        history = read(content, "mine")
    except InputError as error:
        return str(error).startswith("mine")
    return figures_of(history)["turns"] == len(history.records.turns)


@settings(max_examples=300)
@given(st.sampled_from(COLUMNS), JSON)
@pytest.mark.slow
def test_any_value_in_any_column_is_evaluated_or_refused(name, value):
    assert evaluated_or_refused(as_lines([{"prompt": "a"}, {"prompt": "b", name: value}]))


@settings(max_examples=300)
@given(st.sampled_from(list(FORMS.values())), st.integers(0, 200), st.integers(0, 20), st.binary(max_size=3))
@pytest.mark.slow
def test_a_damaged_file_is_evaluated_or_refused(form, start, lost, noise):
    content = form.encode()
    assert evaluated_or_refused(content[:start] + noise + content[start + lost :])


def test_a_misspelt_part_and_a_total_row_are_named():
    notes = " ".join(on_history(read("prompt,repo.file\nTotal,1\na,5\nTotal,6\n")))
    assert all(words in notes for words in ("'repo.file' is not read; rename it if it means repo.files", "1 Total row"))
    assert read("prompt,config.hysteresis\na,5\n").left_out.columns == {"config.hysteresis": "config"}
    assert "repo.size" in next(on_history(history_of([{"prompt": "a", "repo": {"size": 1}}])))


@pytest.mark.parametrize(
    "content",
    [
        as_lines(ClaudeLog().prompt("a", prompt="x").records)[:-9],
        '{\n// a comment\n"compilerOptions": {"prompt": true}}',
        "x" * (MAX_LINE_BYTES + 1),
        "id,name\n" + "1,a\n" * 10**6,
    ],
    ids=["a cut-off log", "tsconfig", "a long line", "another table"],
)
def test_an_unrelated_file_in_a_folder_is_passed_over_and_counted(tmp_path, content):
    save(tmp_path / "a.jsonl", ROWS)
    (tmp_path / "other.json").write_text(content)
    assert next(on_history(load(tmp_path))).startswith("Passed over 1 file:")


class Endless(io.RawIOBase):
    def __init__(self, line):
        self.line, self.given = line, 0

    def readable(self):
        return True

    def readinto(self, buffer):
        size = len(buffer) - len(buffer) % len(self.line)
        buffer[:size], self.given = self.line * (size // len(self.line)), self.given + size
        return size


@pytest.mark.parametrize(("line", "message", "most"), [(b"id,name\n", "no `prompt`", 2), (b"prompt,\n", "256 MB", 260)])
@pytest.mark.slow
def test_an_endless_stream_is_known_from_its_start_or_stops_at_the_limit(line, message, most, monkeypatch):
    endless = Endless(line)
    monkeypatch.setattr(Path, "open", lambda *_, **__: io.BufferedReader(endless))
    with pytest.raises(InputError, match=message):
        read_file("stdin", "stdin", size=0)
    assert endless.given < most * 2**20


def test_an_unreadable_folder_is_named(cli, here, monkeypatch):
    save(here / "a.jsonl", ROWS)
    (here / "closed").mkdir()
    scandir = os.scandir

    def refuse(path):  # permissions do not stop root
        if str(path).endswith("closed"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    done = cli("evaluate", ".")
    assert ("closed cannot be read" in done.err, "1 folder could not be read" in done.out) == (True, True)


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.convert_dtypes])
def test_a_dataframe_is_a_table(convert):
    history = load(convert(pd.DataFrame(ROWS)))
    assert history.records.keys == history_of(ROWS).records.keys
    assert replay(history).turns.equals(replay(history_of(ROWS)).turns)


def test_what_a_turn_did_is_read_as_people_type_it():
    history = read('Prompt,Requests,Edit Lines\na,50,\nb,,21\nc,"1,200",0\nd,3,4\ne,3,\nf,many,1\n')
    assert history.heavy.tolist() == [1, 1, 1, 0, -1, -1]
    assert list(on_history(history)) == ["The column requests has no number in 1 cell, taken as empty."]
    assert "means edit_lines" in next(on_history(read("prompt,edited lines\na,5\n")))


@pytest.mark.parametrize("several", [list, lambda models: models[0]])
def test_models_in_python_are_read_as_in_a_file(several):
    model = {"provider": "mine", "id": "m", "Cost": {"input": 1, "output": 2, "cache_read": 0.1}}
    assert load(models=several([model])).prices[0].cost.cache_read == 0.1
    with pytest.raises(InputError, match="unknown key 'ouput'"):
        load(models=several([model | {"Cost": {"input": 1, "ouput": 2}}]))


@pytest.mark.parametrize("number", ["1300.5", "1300,5", "1,300.5", "1.300,5", "1\u00a0300,5"])
def test_a_number_that_can_mean_one_thing_is_read(number):
    assert read(f"prompt;idle_seconds\na;{number}\n").turn(0).facts.idle_seconds == 1300.5


def test_all_that_the_router_is_told_has_a_column():
    parts = [f"{kind.__name__.lower()}.{name}" for kind in (Repo, Override) for name in kind.__struct_fields__]
    assert {*Facts.__struct_fields__, *parts} <= set(COLUMNS)
