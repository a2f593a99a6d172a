"""Prompt tables, as people save them."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError
from routerlib.config import DEFAULTS
from routerlib.errors import MAX_PROMPT_CHARS
from routerlib.history.rows import COLUMNS
from routerlib.history.sources import load
from routerlib.tuning.evaluation import Evaluation
from routerlib.tuning.plan import Plan
from tests.strategies import JSON
from tests.tables import as_lines, read, save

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
    "a title": "# My prompts\n" + as_lines(ROWS),
    "capital keys": as_lines({key.title(): value for key, value in row.items()} for row in ROWS),
    "interleaved sessions": as_lines([ROWS[0], ROWS[2], ROWS[1]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_turns_and_label_keys(form):
    turns = read(FORMS[form]).turns
    assert [(t.session, t.prompt, t.expected, t.idle_seconds, t.task_boundary) for t in turns] == [
        (0, ROWS[0]["prompt"], (0, 0), 2.5, True),
        (0, "NA", (2, 2), None, True),
        (1, "null", None, None, False),
    ]
    assert [turn.key for turn in turns] == [turn.key for turn in read(as_lines(ROWS)).turns]


def test_one_column_keeps_its_commas_and_each_row_stands_alone():
    history = read("prompt\nFix it, now\n=SUM(A1)\n")
    assert [(turn.session, turn.prompt) for turn in history.turns] == [(0, "Fix it, now"), (1, "=SUM(A1)")]


def test_nested_fields_open_ranges_and_other_columns():
    history = read('prompt,repo.files,outcomes.gpt-5.4.solved,min_profile,team,sesion\nx,"1,200",yes,balanced,web,1\n')
    (turn,) = history.turns
    assert (turn.repo.files, turn.outcomes["gpt-5.4"].solved, turn.expected) == (1200, True, (1, 2))
    assert turn.other == {"team": "web", "sesion": "1"}
    assert history.notes == ["The column 'sesion' is not read; rename it if it means session."]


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
        ("text,profile\na,fast\n", "no `prompt` column"),
        ('{"prompt": "a"}\n\n{"prompt": "b",}\n', "line 3: not valid JSON"),
        ('[{"prompt": "a"},\n{"prompt": 5}]', "line 2: prompt"),
        ('[{"prompt": "a"},\n', "cut short"),
        ('{"text": "a"}', "neither a table"),
        ('{"prompt": "a", "x": ' + "[" * 5000, "limit of 100 levels"),
        ("prompt\na\ncafé\n".encode("cp1252"), "line 3: not UTF-8"),
        ("prompt\na\n".encode("utf-16"), "not UTF-8"),
        (" \n", "empty"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named_with_its_file_and_line(content, message):
    with pytest.raises(InputError, match=f"^mine.csv.*{message}"):
        read(content, "mine.csv")


def test_a_prompt_may_be_as_long_as_the_limit():
    assert len(read("prompt\n" + "a" * MAX_PROMPT_CHARS).turns[0].prompt) == MAX_PROMPT_CHARS
    with pytest.raises(InputError, match=r"line 2: .*limit"):
        read("prompt\na" + "a" * MAX_PROMPT_CHARS)


def test_a_folder_is_read_once_and_other_files_in_it_are_counted(tmp_path):
    table = save(tmp_path / "a.jsonl", ROWS)
    (tmp_path / "package.json").write_text('{"name": "x"}')
    history = load(tmp_path, table)
    assert len(history.turns) == 3
    assert history.notes[0].startswith("Passed over 1 file:")


def evaluated_or_refused(content):
    try:
        history = read(content, "mine")
    except InputError as error:
        return str(error).startswith("mine")
    return Evaluation(Plan(history, DEFAULTS)).to_json()["turns"] == len(history.turns)


@settings(max_examples=300)
@given(st.sampled_from(COLUMNS), JSON)
def test_any_value_in_any_column_is_evaluated_or_refused(name, value):
    assert evaluated_or_refused(as_lines([{"prompt": "a"}, {"prompt": "b", name: value}]))


@settings(max_examples=300)
@given(st.sampled_from(list(FORMS.values())), st.integers(0, 200), st.integers(0, 20), st.binary(max_size=3))
def test_a_damaged_file_is_evaluated_or_refused(form, start, lost, noise):
    content = form.encode()
    assert evaluated_or_refused(content[:start] + noise + content[start + lost :])
