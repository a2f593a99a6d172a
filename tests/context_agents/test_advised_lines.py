"""The lines that `context_cost` advises, in the real agents."""

import json
import re
from itertools import pairwise

import pytest

from routerlib.catalogue.agents import CLAUDE_CODE, CODEX, PI
from tests.logs import ClaudeLog, CodexLog, PiLog
from tests.test_context_cost import LONG, OFTEN, SHORT, cost_of, grown

pytestmark = pytest.mark.slow
LOG = {CLAUDE_CODE: ClaudeLog, CODEX: CodexLog, PI: PiLog}
MODEL = {CLAUDE_CODE: "claude-sonnet-5", CODEX: "gpt-5.6-terra", PI: "anthropic/claude-sonnet-5"}
STEP = 2000  # tokens that the mock adds to the context with each request
ASKS_FOR_SUMMARY = re.compile("create a detailed summary|Create a handoff summary|context summarization assistant")


def follow(box, log, lever):
    """Apply the lines that are advised for a log."""
    (advice,) = cost_of(log).advice
    assert advice.lever == lever
    box.apply(*advice.steps)


def asks_for_summary(seen):
    return ASKS_FOR_SUMMARY.search(json.dumps(seen.body))


def compacted_after(box, agent, near):
    """The context after which an agent first asks for a summary, as it grows past a size. None if it never does."""
    box.mock.context = lambda number: 20_000
    box.ask(agent, "Hello", "--model", MODEL[agent])
    first = len(box.mock.seen)

    def context(number):
        return 20_000 if any(map(asks_for_summary, box.mock.seen[first:])) else near + STEP * (number - first - 3)

    box.mock.context, box.mock.steps = context, 6
    # Pi keeps the latest 20,000 tokens of real text, and summarises only what came before them.
    seen = box.ask(agent, "DO_LOOP" + " word" * 20_000, "--model", MODEL[agent], resume=True)
    return next((before.context for before, request in pairwise(seen) if asks_for_summary(request)), None)


@pytest.mark.parametrize("agent", LOG, ids=lambda agent: agent.name)
def test_an_agent_compacts_at_the_advised_size(box, agent):
    contexts = range(20_000, 240_000, 500) if agent is CODEX else LONG  # its window ends sooner
    (advice,) = cost_of(grown(contexts, kind=LOG[agent])).advice
    threshold = int(re.sub(r"\D", "", advice.name))
    assert compacted_after(box, agent, threshold) is None

    box.apply(*advice.steps)
    assert compacted_after(box, agent, threshold) == pytest.approx(threshold, abs=STEP)


def lives(box, agent):
    return {seen.ttl for seen in box.ask(agent, "Hello", "--model", MODEL[agent]) if seen.has_tools}


@pytest.mark.parametrize("agent", [CLAUDE_CODE, PI], ids=lambda agent: agent.name)
def test_an_agent_caches_for_the_advised_time(box, agent):
    assert lives(box, agent) == {"5m"}
    follow(box, grown(SHORT, OFTEN, kind=LOG[agent]), "cache life")
    assert lives(box, agent) == {"1h"}
    follow(box, grown(SHORT, kind=LOG[agent], long=True), "cache life")
    assert lives(box, agent) == {"5m"}


def test_claude_code_leaves_fast_mode(box):
    box.env["CLAUDE_CODE_SKIP_FAST_MODE_ORG_CHECK"] = "1"  # the mock has no accounts to ask about
    box.write(CLAUDE_CODE.settings_file, {"fastMode": True})
    assert [seen.speed for seen in box.converse(CLAUDE_CODE, "claude Hello")] == ["fast"]
    follow(box, grown(SHORT, model="claude-opus-4-6", usage={"speed": "fast"}), "fast mode")
    assert [seen.speed for seen in box.converse(CLAUDE_CODE, "claude Hello")] == [None]


def test_codex_leaves_the_priority_service(box):
    """In a terminal, it asks for that service on GPT-6 Sol unless it is told otherwise."""
    launch = "codex --model gpt-6-sol Hello"
    assert [seen.tier for seen in box.converse(CODEX, launch)] == ["priority"]
    log = CodexLog().prompt("Go on").add("turn_context", payload={"model": "gpt-6-sol", "service_tier": "priority"})
    follow(box, log.reply(20_000), "fast mode")
    assert [seen.tier for seen in box.converse(CODEX, launch)] == [None]
