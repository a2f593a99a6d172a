"""The contextual classifier and its fit."""

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError, route
from routerlib.config import Settings, Weights
from routerlib.models import BALANCED, LEVELS
from routerlib.tuning.fit import Example, fit
from routerlib.turn.contextual import SHIPPED
from routerlib.turn.cues import CUES
from routerlib.turn.router import read
from routerlib.turn.signals import NEUTRAL, Repo
from tests.benchmarks import classifier as benchmark

CONTEXTUAL = Settings(classifier="contextual")
BIG_REPO = {"files": 50_000, "diff_lines": 900, "languages": 6}
HARD_PLAN = "Propose an architecture for offline sync"
PLAIN_REQUESTS = [
    ("Redesign the billing service", "architecture", "advanced"),
    (HARD_PLAN, "architecture", "advanced"),
    ("Run a security audit of the login flow", "architecture", "advanced"),
    ("We need to rethink how sessions are stored", "architecture", "advanced"),
    ("Find the deadlock in the pool", "debugging", "advanced"),
    ("Debug across the API and the worker", "debugging", "advanced"),
    ("Find out why the data gets corrupted after a failover", "debugging", "advanced"),
    ("Compare Redis and Memcached for our sessions", "research", "balanced"),
    ("Refactor the exporter", "refactor", "balanced"),
    ("Fix the date picker", "bugfix", "balanced"),
    ("Add a dark mode toggle", "feature", "balanced"),
    ("Thanks! Now add a logout button", "feature", "balanced"),
    ("Implement the message queue", "feature", "balanced"),
    ("Review the last commit", "review", "balanced"),
    ("/review", "review", "balanced"),
    ("Explain this function", "explanation", "fast"),
    ("Explain what this error means", "explanation", "fast"),
    ("Rename tmp to total", "simple", "fast"),
    ("Format this file", "simple", "fast"),
    ("Fix the typo in the footer", "simple", "fast"),
    ("could you please open a draft PR", "chore", "fast"),
    ("Commit the redesign", "chore", "fast"),
    ("/commit", "chore", "fast"),
    ("thanks!", "chat", "fast"),
]


def one(prompt, repo=None, **config):
    return route(prompt, config={"classifier": "contextual", **config}, repo=repo)


def talk(*prompts, **config):
    routes, state = [], None
    for prompt in prompts:
        routes.append(route(prompt, config={"classifier": "contextual", **config}, state=state, task_boundary=True))
        state = msgspec.json.decode(msgspec.json.encode(routes[-1].state))
    return routes


@pytest.mark.parametrize(("prompt", "category", "profile"), PLAIN_REQUESTS)
def test_plain_requests_go_where_one_expects(prompt, category, profile):
    """Alone, in a big repository, and whatever came before."""
    assert (one(prompt).category, one(prompt).profile) == (category, profile)
    assert one(prompt, BIG_REPO).profile == profile
    for before in ("commit", HARD_PLAN):
        assert talk(before, prompt)[-1].profile == profile


@pytest.mark.parametrize(
    "extra",
    ["`redesign`", '"deadlock"', "in src/redesign/deadlock.py", "\n```\nredesign\n```", "but do not redesign it"],
)
def test_code_quotes_paths_and_negated_terms_are_no_evidence(extra):
    assert one(f"Add a toggle {extra}").score == one("Add a toggle").score


@pytest.mark.parametrize("prompt", ["commit", "Is it green?", "Add a toggle"])
def test_an_injected_block_changes_nothing(prompt):
    block = f"<system-reminder>{'Redesign README.md. ' * 500}</system-reminder>"
    assert one(f"{block}\n{prompt}\n{block}").score == one(prompt).score


def test_a_request_is_found_at_either_end_of_a_long_prompt_and_between_code_blocks():
    story, code = "We met and then we had some more to say about it. " * 500, f"\n```\n{'x = 1 ' * 2000}\n```\n"
    for prompt in (f"Redesign it. {story}", f"{story} Redesign it.", f"See this:{code}Redesign it.{code}"):
        assert [prompt[e.start : e.end] for e in one(prompt).evidence if e.label == "design work"] == ["Redesign"]


@pytest.mark.parametrize(
    "prompt",
    [
        *("", " \n", "???", "```\ncommit()\n```", "for (i = 0; i < n; i++) { name = line[i]; }"),
        *("arregla el error", "Rediseña el servicio de facturación", "Corrige le format de la date", "no funciona"),
        *("Version anpassen", "Bitte den Commit prüfen und das Problem beheben. " * 40, "Korjaa virhe heti"),
        *("修复这个竞态条件然后 commit", "Исправь ошибку в git hook"),
    ],
    ids=lambda prompt: prompt[:30],
)
def test_unreadable_text_is_never_fast(prompt):
    reading = read(prompt, NEUTRAL, CONTEXTUAL, {})
    assert (reading.category, reading.score, reading.lowest) == ("unreadable", 50, BALANCED)
    assert talk("commit", prompt, fastThreshold=65)[-1].profile == "balanced"


@pytest.mark.parametrize("reply", ["yes, go ahead", "continue", "ok", "sounds good", "great, do it", "option 2"])
def test_a_follow_up_inherits_its_task(reply):
    for task in (HARD_PLAN, "Refactor the exporter", "Rename tmp to total"):
        first, second = talk(task, reply, switchPolicy="always")
        assert (second.category, second.score, second.profile) == ("follow-up", first.score, first.profile)


def test_a_task_outlasts_a_question_but_not_the_next_task():
    assert talk(HARD_PLAN, "What does CRDT mean?", "go ahead")[-1].profile == "advanced"
    assert talk(HARD_PLAN, "Add a toggle", "go ahead")[-1].profile == "balanced"
    assert talk("Explain this function", "go ahead")[-1].profile == one("go ahead").profile == "balanced"


@pytest.mark.parametrize("reply", ["thanks", "ok thanks", "commit", "yes, commit it", "go ahead and push"])
def test_thanks_and_chores_do_not_inherit(reply):
    assert talk(HARD_PLAN, reply)[-1].profile == "fast"


def test_repeated_failure_escalates_until_the_work_closes():
    routes = talk("Fix the date picker", "still broken", "still broken", "same error", "commit", "it still fails")
    assert [r.profile for r in routes] == ["balanced", "balanced", "advanced", "advanced", "fast", "balanced"]
    assert talk(HARD_PLAN, "that didn't work")[-1].profile == "advanced"


def test_thresholds_cut_the_score_and_do_not_change_it():
    assert one("Add a toggle", fastThreshold=60).profile == "fast"
    assert one("Add a toggle", advancedThreshold=36).profile == "advanced"
    prompts = [HARD_PLAN, "yes", "still broken", "commit", "continue"]
    other = talk(*prompts, fastThreshold=5, advancedThreshold=99, hysteresis=90)
    assert [r.evidence for r in other] == [r.evidence for r in talk(*prompts)]


@pytest.mark.parametrize("default", LEVELS)
def test_thinking_never_falls_as_the_score_rises(default):
    routes = [one("ledger", terms={"ledger": points}, defaultThinking=default) for points in range(-50, 51)]
    levels = [LEVELS.index(r.requested_thinking) for r in routes]
    assert [r.score for r in routes] == list(range(101))
    assert levels == sorted(levels)
    assert {r.requested_thinking for r in routes[35:70]} == {default}


@pytest.mark.parametrize(
    ("term", "prompt", "found"),
    [
        ("ledger", "Update the LEDGER, then the ledger", "LEDGER"),
        ("ledger", "Update the ledgers and the subledger", None),
        ("ledger", "Update `ledger` in src/ledger/io.py, not the ledger", None),
        ("general ledger", "Update the general\nledger", "general\nledger"),
        ("PaymentService", "Update PaymentService", "PaymentService"),
        ("c++", "Port it to C++", "C++"),
        ("a.*z", "Add the a to z list", None),
        ("миграция", "Нужна МИГРАЦИЯ базы", "МИГРАЦИЯ"),
        ("миг", "Нужна миграция базы", None),
        ("straße", "İ STRASSE", "STRASSE"),
        ("架构", "请重新设计架构吧", "架构"),
        ("ledger", "修复ledger问题", "ledger"),
        ("ระบบ", "ออกแบบระบบใหม่", "ระบบ"),
    ],
)
def test_a_term_adds_exactly_its_points(term, prompt, found):
    routed = one(prompt, terms={term: 17})
    assert routed.score - one(prompt).score == (17 if found else 0)
    spans = [prompt[e.start : e.end] for e in routed.evidence if e.label == "your term"]
    assert spans == ([found] if found else [])


def test_a_term_can_send_another_language_to_fast():
    assert one("修正错别字", terms={"错别字": -30}).profile == "fast"


def test_stored_weights_may_lack_cues_and_name_unknown_ones():
    weights = {"version": 1, "points": {"git chore": 10, "no such cue": 99}}
    assert one("commit", weights=weights).profile == "balanced"
    assert one(HARD_PLAN, weights=weights).score == one(HARD_PLAN).score


def test_the_shipped_weights_cover_the_cues_and_keep_their_bounds():
    assert list(SHIPPED.points) == list(CUES)
    assert all(cue.bounds[0] <= SHIPPED.points[name] <= cue.bounds[1] for name, cue in CUES.items())


PIECES = st.sampled_from([prompt for prompt, _, _ in PLAIN_REQUESTS] + ["yes", "still broken", "`", '"', "\n", "?"])
MEMORIES = st.dictionaries(st.sampled_from(["last", "task", "failures", "other"]), st.floats(-1e15, 1e15))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(PIECES | st.text(max_size=8), max_size=40).map(" ".join), MEMORIES, st.booleans())
def test_evidence_adds_up_for_any_text_and_memory(prompt, memory, big):
    reading = read(prompt, Repo(**BIG_REPO) if big else NEUTRAL, CONTEXTUAL, memory)
    assert 0 <= reading.score <= 100
    assert reading.score == sum(item.points for item in reading.evidence)
    assert all(type(item.points) is int for item in reading.evidence)
    assert all(prompt[item.start : item.end] == item.text for item in reading.evidence if item.end)
    assert sum(item.kind == "cue" for item in reading.evidence) <= 9
    assert set(reading.memory) == {"last", "task", "failures"}
    assert all(0 <= value <= 100 for value in reading.memory.values())


@pytest.mark.parametrize("unit", ["a", ".", "```x", " ", "is it ", "\n", "é"])
def test_a_megabyte_of_anything_is_routed(unit):
    assert one(unit * (2**20 // len(unit)), terms={"ledger": 5}).profile


THINGS = ("exporter", "date picker", "zebra report", "sidebar", "invoice view")


def labelled(**profiles):
    """Sixty turns in twenty conversations."""
    asks = {"add": "Add a filter to the {}", "refactor": "Refactor the {}", "chore": "commit the {}"}
    return [[Example(asks[kind].format(thing), p, p) for kind, p in profiles.items()] for thing in THINGS * 4]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({"add": 1, "refactor": 1, "chore": 0}, ["balanced", "balanced", "fast", "advanced"]),
        ({"add": 1, "refactor": 1, "chore": 1}, ["balanced", "balanced", "balanced", "advanced"]),
        ({"add": 0, "refactor": 1, "chore": 0}, ["fast", "balanced", "fast", "advanced"]),
        ({"add": 1, "refactor": 2, "chore": 0}, ["balanced", "advanced", "fast", "advanced"]),
    ],
)
def test_a_refit_follows_the_labels_and_keeps_what_they_do_not_speak_of(labels, expected):
    weights = fit(labelled(**labels), "print")
    config = Settings(classifier="contextual", weights=weights)
    prompts = ["Add a button", "Refactor the menu", "push it", HARD_PLAN]
    assert [route(prompt, config=config).profile for prompt in prompts] == expected
    assert (list(weights.points), weights.fitted_on) == (list(CUES), "print")
    assert msgspec.json.decode(msgspec.json.encode(weights), type=Weights) == weights


def test_a_fit_refuses_too_few_labels_and_bad_ranges():
    with pytest.raises(InputError, match=r"at least 20 .* found 3"):
        fit([[Example("commit", 0, 0)] * 3, [Example("commit", None, None), Example("修复", 1, 1)] * 50])
    with pytest.raises(InputError, match="range"):
        fit([[Example("commit", 2, 0)] * 30])


def test_figures_on_authors_that_the_weights_have_not_seen(real):
    data = benchmark.load(real / "prompts.jsonl")
    held_out = benchmark.held_out_settings(data)
    totals = benchmark.counts(data, [benchmark.replay(turns, held_out[author]) for author, turns in data])
    in_range, missed, advanced = (hits / total for hits, total in totals.sum(axis=0))
    assert in_range >= 0.82
    assert missed <= 0.07
    assert advanced >= 1 / 3
    refitted = benchmark.fitted_on_all(data)
    assert refitted.fitted_on == SHIPPED.fitted_on
    assert refitted.points == pytest.approx(SHIPPED.points, abs=0.3)
