"""The contextual classifier and its fit."""

import hashlib
import json
import random
import time
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from routerlib import InputError, route
from routerlib.contextual.classifier import SHIPPED, VOCABULARY, classify
from routerlib.contextual.cues import CUES
from routerlib.router.facts import NEUTRAL, Facts, Repo
from routerlib.router.models import BALANCED, LEVELS
from routerlib.router.settings import Settings, Weights, as_settings
from routerlib.tuning.fitted_on import was_fitted_on
from routerlib.tuning.learning.fit import Example, fit
from tools import train

STORED = Path(__file__).parent / "stored" / "1"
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
    ("run the tests", "chore", "fast"),
    ("/security-review", "architecture", "advanced"),
    ("Implement the following plan:\n\n# Loyalty points\n\nStore a balance first", "feature", "balanced"),
    ("这个deadlock怎么解决", "debugging", "advanced"),
    ("幫我重新設計快取", "architecture", "advanced"),
    ("デッドロックの原因を調べて", "debugging", "advanced"),
    ("Rediseña el servicio de facturación", "architecture", "advanced"),
    ("添加一个登录页面", "feature", "balanced"),
    ("ログイン機能を追加して", "feature", "balanced"),
    ("提交代码", "chore", "fast"),
    ("解釋這段程式碼", "explanation", "fast"),
    ("コミットしてプッシュしてください", "chore", "fast"),
    ("오타 고쳐줘", "simple", "fast"),
    ("danke schön", "chat", "fast"),
]


def one(prompt, repo=None, **config):
    return route(prompt, config={"classifier": "contextual", **config}, repo=repo)


def talk(*prompts, reply=None, **config):
    """A conversation, in which `reply` comes before the last prompt."""
    routes, state, config = [], None, {"classifier": "contextual", **config}
    for prompt, before in zip(prompts, [None] * (len(prompts) - 1) + [reply], strict=True):
        routes.append(route(prompt, config=config, state=state, task_boundary=True, previous_reply=before))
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
    [
        "`redesign`",
        '"deadlock"',
        "in src/redesign/deadlock.py",
        "\n```\nredesign\n```",
        "but do not redesign it",
        "without a redesign",
        "--redesign",
        "redesign()",
        "but don't refactor or redesign",
    ],
)
def test_code_quotes_paths_and_negated_terms_are_no_evidence(extra):
    assert one(f"Add a toggle {extra}").score == one("Add a toggle").score


@pytest.mark.parametrize(
    "prompt", ["commit", "/commit", "Is it green?", "Add a toggle to the top of the page so that it can be hidden"]
)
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
        *("arregla el error", "Corrige le format de la date", "no funciona"),
        *("Version anpassen", "Bitte den Commit prüfen und das Problem beheben. " * 40, "Korjaa virhe heti"),
        *("commit sonrası hata oluşuyor", "แก้บั๊ก commit", "Сборка падает после commit"),
    ],
    ids=lambda prompt: prompt[:30],
)
def test_unreadable_text_is_never_fast(prompt):
    reading = classify(Facts(prompt), CONTEXTUAL, {})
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


@pytest.mark.parametrize(
    ("task", "prompt"),
    [
        ("Refactor the worker pool", "no, that's wrong. you deleted the lock, put it back"),
        ("Refactor the worker pool", "you removed the mutex, restore it"),
        ("Refactor the worker pool", "不对，你把锁删了"),
        ("Write the migration for the orders tables", "Now do the same for the billing tables"),
        ("Write the migration for the orders tables", "same for the invoice names"),
        (HARD_PLAN, "do that for the mobile client as well"),
    ],
)
def test_a_correction_or_a_repeat_is_at_least_its_task(task, prompt):
    first, second = talk(task, prompt)
    assert second.score >= first.score >= 35


@pytest.mark.parametrize(
    "prompt",
    [
        "Replace Redis with Postgres",
        "swap out Foo for Bar",
        "Change the database from MySQL to Postgres",
        "把 A 换成 B",
    ],
)
def test_replacing_a_technology_is_real_work(prompt):
    assert one(prompt).profile == talk("commit", prompt)[-1].profile == "balanced"


def test_only_a_markdown_file_is_documentation():
    labels = {name: [e.label for e in one(f"Update {name}").evidence] for name in ("notes.md", "notes.md5")}
    assert "documentation file" in labels["notes.md"]
    assert "documentation file" not in labels["notes.md5"]


OPTIONS = "Two ways:\n1. Fix the typo in the README\n2. Redesign the storage layer\n\nWhich one?"


@pytest.mark.parametrize("task", [HARD_PLAN, "Explain this function"])
@pytest.mark.parametrize(
    ("reply", "answer", "profile"),
    [
        ("The redesign is finished. Shall I commit?", "yes", "fast"),
        ("Next I will:\n- commit the work\n- push the branch\n\nIs that fine?", "go ahead", "fast"),
        ("Committed. Want me to add pagination to the list?", "sure", "balanced"),
        ("I fixed the typo. Shall I redesign the storage layer, or just commit?", "yes", "advanced"),
        ("The fix is to redesign the scheduler. Shall I proceed?", "ok", "advanced"),
        ("x " * 500_000 + "\nShall I redesign it?", "yes", "advanced"),
        ("要我提交吗？", "好", "fast"),
        ("同期処理を再設計しましょうか？", "はい", "advanced"),
        (OPTIONS, "1", "fast"),
        (OPTIONS, "2", "advanced"),
        (OPTIONS, "go with the second one", "advanced"),
        (OPTIONS, "第二个", "advanced"),
        ("I can (a) fix the typo, or (b) redesign the cache. Which?", "B", "advanced"),
        ("Shall I redesign it?", "no, just commit", "fast"),
        ("Shall I commit?", "no, redesign it", "advanced"),
    ],
    ids=lambda value: value[-30:],
)
def test_an_answer_is_scored_as_the_proposal_that_it_accepts(task, reply, answer, profile):
    assert talk(task, answer, reply=reply)[-1].profile == profile


@pytest.mark.parametrize("reply", ["Shall I proceed?", "Here is the design. Shall I implement it?", "Done."])
def test_a_hard_task_stands_when_the_reply_names_no_other(reply):
    assert talk(HARD_PLAN, "yes, go ahead", reply=reply)[-1].profile == "advanced"


def test_a_route_holds_none_of_the_replys_words():
    routed = talk("hello", "yes", reply="Shall I redesign the zebra service?")[-1]
    assert "proposed: design work" in [item.label for item in routed.evidence]
    assert not any(word in msgspec.json.encode(routed).decode() for word in ("zebra", "redesign"))


def test_learned_wording_is_shown_at_a_word_but_not_named_by_it():
    light = min(filter(str.isalpha, VOCABULARY["wording"]), key=VOCABULARY["wording"].get)
    [item] = [item for item in one(f"so the {light} then").evidence if item.label == "wording"]
    assert (item.text, item.points < 0) == (light, True)


def test_a_long_reply_lifts_nothing_to_advanced():
    prompt, reply = "Review the plan and research the other options for it", "Here is one more finding. " * 80
    alone, after = (talk("Add a page", prompt, reply=each)[-1] for each in (None, reply))
    assert {"long reply", "reply cap"} <= {item.label for item in after.evidence}
    assert after.score <= max(alone.score, 60)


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
    assert one("Korjaa kirjoitusvirhe", terms={"kirjoitusvirhe": -30}).profile == "fast"


def test_time_grows_evenly_with_the_number_of_terms():
    def seconds(count):
        config = Settings(classifier="contextual", terms={f"term {n}": 1 for n in range(count)})
        times = []
        for _ in range(5):
            start = time.process_time()
            route("Update term 7", config=config)
            times.append(time.process_time() - start)
        return min(times)

    assert seconds(8000) < 12 * seconds(2000)


def test_stored_weights_may_lack_cues_and_name_unknown_ones():
    weights = {"version": 1, "points": {"git chore": 10, "no such cue": 99}}
    assert one("commit", weights=weights).profile == "balanced"
    assert one(HARD_PLAN, weights=weights).score == one(HARD_PLAN).score


def test_weights_that_were_fitted_without_the_wording_do_not_get_it():
    config = json.loads((STORED / "codex-router.json").read_text())
    points = {item.label: item.points for item in route("Redesign it, then commit", config=config).evidence}
    assert (points["base"], points["design work"]) == (40, 41)
    assert "wording" not in points
    assert "wording" in [item.label for item in one("Redesign it, then commit").evidence]


def test_settings_that_look_alike_are_not_taken_for_each_other():
    assert [bool(as_settings({"debug": value}).warnings) for value in (True, 1, True)] == [False, True, False]


def test_the_shipped_weights_cover_the_cues_and_keep_their_bounds():
    assert list(SHIPPED.points) == list(CUES)
    assert all(cue["bounds"][0] <= SHIPPED.points[name] <= cue["bounds"][1] for name, cue in CUES.items())


PIECES = st.sampled_from([prompt for prompt, _, _ in PLAIN_REQUESTS] + ["yes", "still broken", "`", '"', "\n", "?"])
TEXTS = st.lists(PIECES | st.text(max_size=8), max_size=40).map(" ".join)
MEMORIES = st.dictionaries(st.sampled_from(["last", "task", "failures", "other"]), st.floats(-1e15, 1e15))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, st.none() | TEXTS, MEMORIES, st.booleans())
def test_evidence_adds_up_for_any_text_and_memory(prompt, reply, memory, big):
    reading = classify(Facts(prompt, reply, repo=Repo(**BIG_REPO) if big else NEUTRAL), CONTEXTUAL, memory)
    assert 0 <= reading.score <= 100
    assert reading.score == sum(item.points for item in reading.evidence)
    assert all(type(item.points) is int for item in reading.evidence)
    assert all(prompt[item.start : item.end] == item.text for item in reading.evidence if item.end)
    assert sum(item.kind == "cue" for item in reading.evidence) <= 9
    assert set(reading.memory) == {"last", "task", "failures"}
    assert all(0 <= value <= 100 for value in reading.memory.values())


@pytest.mark.parametrize("unit", ["a", ".", "```x", " ", "is it ", "\n", "é", "错", "a.", "\ud800"])
def test_a_megabyte_of_anything_is_routed(unit):
    text = unit * (2**20 // len(unit))
    assert one(text, terms={"ledger": 5}).profile
    assert talk("2", reply=text)[-1].profile


THINGS = ("exporter", "date picker", "zebra report", "sidebar", "invoice view")
ASKS = {"add": "Add a filter to the {}", "refactor": "Refactor the {}", "chore": "commit the {}"}


def profiles(weights, *prompts):
    return [route(prompt, config=Settings(classifier="contextual", weights=weights)).profile for prompt in prompts]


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
    turns = [[Example(Facts(ASKS[kind].format(thing)), p, p) for kind, p in labels.items()] for thing in THINGS * 4]
    weights = fit(turns)
    assert profiles(weights, "Add a button", "Refactor the menu", "push it", HARD_PLAN) == expected
    assert msgspec.json.decode(msgspec.json.encode(weights), type=Weights) == weights == fit(turns)


@pytest.mark.parametrize(("heavy", "profile"), [(True, "balanced"), (False, "fast")])
def test_what_turns_did_moves_the_fast_boundary_and_never_the_advanced_one(heavy, profile):
    turns = [[Example(Facts(ask.format(thing)), heavy=heavy) for ask in ASKS.values()] for thing in THINGS * 60]
    prompts = [ask.format("sidebar") for ask in ASKS.values()]
    assert profiles(fit(turns), *prompts, HARD_PLAN, "Find the deadlock") == [profile] * 3 + ["advanced"] * 2


def test_a_refit_learns_a_teams_own_words_without_holding_them():
    asks = {"Look at the zebra": True, "Look at the walrus": False}
    weights = fit([[Example(Facts(prompt), heavy=heavy) for prompt, heavy in asks.items()]] * 100)
    assert profiles(weights, *asks) == ["balanced", "fast"]
    assert all(name in CUES or name.removeprefix("#").isdigit() for name in weights.points)


def test_a_few_labels_are_not_lost_in_a_long_history():
    logged = [[Example(Facts("commit"), heavy=False)] * 100] * 200
    labelled = [[Example(Facts("Refactor the menu"), 2, 2)] * 30]
    assert profiles(fit(logged[:1] + labelled + logged), "Refactor the menu") == ["advanced"]


def test_a_fit_refuses_too_little():
    silent = [Example(Facts("commit")), Example(Facts("commit"), 0, 2), Example(Facts("Korjaa virhe"), 1, 1)]
    with pytest.raises(InputError, match=r"fitting needs at least 20 .* found 3"):
        fit([[Example(Facts("commit"), 0, 0)] * 3, silent * 50])


def test_weights_recognise_the_prompts_that_they_were_fitted_on():
    rng, template = random.Random(0), "Follow the steps of the release checklist, and report on each of them in turn"
    own = [f"Add a filter to report {rng.random()} so that the old rows can be hidden. " * 5 for _ in range(300)]
    prompts = [prompt for each in own for prompt in ("commit", template, each)]
    weights = fit([[Example(Facts(prompt), 1, 1) for prompt in ("commit", template, each)] for each in own])
    assert weights.fitted_on == hashlib.sha256("\0".join(prompts).encode()).hexdigest()[:16]
    assert len(weights.fitted_marks.split()) == 200
    assert was_fitted_on(Weights(1, {}, weights.fitted_on), prompts)
    assert was_fitted_on(weights, ["a new log \ud800", *(f" {prompt[:250]}" for prompt in own[:20])])
    assert not was_fitted_on(weights, ["commit", template, *(f"Fix bug {n}" for n in range(100_000))])


def test_a_term_is_learned_only_from_three_real_teams():
    def uses(word, *teams):
        return [train.Conversation(team, [Example(Facts(f"Fix the {word}"), 1, 1)] * 9) for team in teams]

    rows = train.rows_of(uses("zebra", "a", "b") + uses("walrus", "a", "b", "c") + uses("otter", "a", "b", train.OURS))
    assert train.common_terms(rows) == ["wording/^fix", "wording/fix", "wording/walrus"]


def test_training_gives_the_shipped_data_and_the_documented_figures(real):
    tables = [train.load(real / name) for name in ("teams.jsonl", "prompts.jsonl")]
    rows = train.rows_of(tables[0] + tables[1] + train.written())
    models = train.held_out_models(tables, rows)
    for table, floors in zip(tables, [(0.84, 0.95, 0.4), (0.83, 0.945, 1 / 3)], strict=True):
        counted = train.counts(table, [train.replay(turns, models[team]) for team, turns in table])
        in_range, too_low, advanced = (hits / total for hits, total in counted.sum(axis=0))
        assert all(share >= floor for share, floor in zip((in_range, 1 - too_low, advanced), floors, strict=True))
    points, vocabulary = train.train(rows)
    assert points == pytest.approx(SHIPPED.points, abs=0.3)
    for kind, shipped in VOCABULARY.items():  # another machine may round a weight the other way
        assert all(abs(shipped.get(t, 0) - vocabulary[kind].get(t, 0)) <= 1 for t in shipped | vocabulary[kind])
    for team in models:
        prompts = [turn.facts.prompt for table in tables for its, turns in table if its == team for turn in turns]
        assert was_fitted_on(SHIPPED, prompts)
