"""Set-up, escalation, shadow and trial, and the way from a notebook to Pi and back, in real Pi."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from pi_driver import Home, write
from test_extension import (
    ADVANCED,
    BALANCED,
    DESIGN,
    FAST,
    FEATURE,
    PYTHON,
    SIMPLE,
    UNROUTED,
    other_extension,
    stand_in,
)

import routerlib
from routerlib.views import widgets

FAILS, WORKS = ("bash", {"command": "exit 1"}), ("bash", {"command": "true"})


def sent(home: Home, since: int = 0) -> list[tuple[str, str | None]]:
    return [(r["model"].rpartition("-")[2], r.get("reasoning_effort")) for r in home.provider.requests[since:]]


def only_claude(home: Home) -> None:
    prices = {"opus-5-5": 4, "sonnet-5-5": 2, "haiku-5-5": 0.1, "haiku-4-5": 1}
    cost = {name: {"input": usd, "output": 5 * usd, "cacheRead": 0, "cacheWrite": 0} for name, usd in prices.items()}
    home.models = {name: {"id": f"claude-{name}", "reasoning": True, "cost": cost[name]} for name in prices}
    home.provider_name = "proxy"
    write(home.agent / "settings.json", {"defaultProvider": "proxy", "defaultModel": "claude-opus-5-5"})


@pytest.mark.parametrize("confirmed", [True, False])
def test_missing_models_are_told_and_setup_writes_a_ladder_once_confirmed(home: Home, confirmed: bool) -> None:
    only_claude(home)
    home.configure(hysteresis=5, mine=None)
    pi = home.start()
    pi.prompt(SIMPLE)
    assert "every turn stays on the current model" in pi.notices("warning")[-1]
    assert pi.footer() == "routing has no model available; run /codex-router setup"

    pi.send("prompt", message="/codex-router setup")
    question = pi.wait_for(method="confirm")
    assert "fast: proxy/claude-haiku-5-5 ($0.1 in, $0.5 out" in question["message"]
    pi.send("extension_ui_response", id=question["id"], confirmed=confirmed)
    pi.wait_for(type="response", command="prompt")
    pi.prompt("commit this")
    models = {p: f"proxy/claude-{n}-5-5" for p, n in (("fast", "haiku"), ("balanced", "sonnet"), ("advanced", "opus"))}
    assert "defaultThinking: high" in question["message"]  # Sonnet at medium solves fewer tasks than this user's Opus
    choices = {"defaultThinking": "high", "classifier": "contextual", "switchPolicy": "cache-aware"}
    written = {"models": models, **choices} if confirmed else {}
    stored = json.loads((home.agent / "codex-router.json").read_text())
    assert list(stored.pop("familyProfiles", ())) == (["claude"] if confirmed else [])
    assert stored == {"hysteresis": 5, "mine": None, **written}
    assert home.provider.requests[-1]["model"] == ("claude-haiku-5-5" if confirmed else "claude-opus-5-5")
    assert (pi.footer() == "routing on") == confirmed


def test_a_stuck_turn_moves_up_once_and_the_replay_prices_it(home: Home) -> None:
    home.configure(escalateAfter=3)
    pi = home.start()
    home.provider.script = [FAILS, FAILS, WORKS, *[FAILS] * 7]
    pi.prompt(SIMPLE)
    assert sent(home) == [FAST] * 6 + [BALANCED] * 5
    assert [notice for notice in pi.notices("info") if "stuck" in notice] == [
        "codex-router: stuck: after 3 failing steps in a row, the rest of the turn moves up from fast to "
        "openai-codex/gpt-5.6-terra, thinking medium (balanced)"
    ]
    assert pi.prompt(SIMPLE) == FAST
    now = routerlib.replay(routerlib.load(pi.log()), {"escalateAfter": 3})
    assert now.cost == pytest.approx(now.history.bill()["recorded_cost"].sum())
    assert now.signs.loc["fast", "escalated"] == 0.5


@pytest.mark.parametrize("cause", ["unset", "override", "manual", "abort"])
def test_what_never_escalates(home: Home, cause: str) -> None:
    home.configure(**({} if cause == "unset" else {"escalateAfter": 1}))
    pi = home.start()
    if cause == "override":
        pi.router("override fast")
    elif cause == "manual":
        pi.call("set_model", provider="openai-codex", modelId="gpt-5.6-luna")
    home.provider.script = [("bash", {"command": "sleep 60"})] if cause == "abort" else [FAILS] * 2
    pi.call("prompt", message=SIMPLE)
    if cause == "abort":
        pi.wait_for(type="tool_execution_start")
        pi.send("abort")
    pi.wait_for(type="agent_settled")
    assert {model for model, _ in sent(home)} == {"luna"}
    assert pi.call("get_state")["model"]["id"] == "gpt-5.6-luna"


def test_shadow_announces_and_records_and_changes_nothing(home: Home) -> None:
    home.configure(shadow=True, escalateAfter=1)
    pi = home.start()
    home.provider.script = [FAILS]
    assert [pi.prompt(SIMPLE), pi.prompt(DESIGN)] == [UNROUTED] * 2
    pi.call("set_thinking_level", level="low")
    assert pi.prompt(FEATURE) == ("start", "low")
    assert [(r["profile"], r["shadow"]) for r in pi.routes()] == [(p, True) for p in ("fast", "advanced", "balanced")]
    assert "in shadow, would take openai-codex/gpt-5.6-luna" in pi.notices("info")[0]
    assert pi.footer() == "routing in shadow"
    assert routerlib.replay(routerlib.load(pi.log())).signs.index.tolist() == ["another model"]


def test_a_trial_keeps_a_recorded_and_repeatable_share_on_balanced(home: Home) -> None:
    home.configure(trial=0.5)
    pi = home.start()
    taken = [pi.prompt(SIMPLE)[0] for _ in range(24)]
    assert pi.prompt(DESIGN) == ADVANCED
    *routes, other = pi.routes()
    assert "trial" not in other
    assert taken == [{"fast": "luna", "control": "terra"}[route["trial"]] for route in routes]
    assert set(taken) == {"luna", "terra"}
    for turns, route in enumerate(routes):
        asked = {"trial_key": route["inputs"]["trial_key"], "state": {"version": 1, "turns": turns}}
        assert routerlib.route("Lint it", config={"trial": 0.5}, **asked).trial == route["trial"]
    trial = routerlib.replay(routerlib.load(pi.log())).trial
    assert (trial.verdict, trial.turns) == ("too early", {"fast": taken.count("luna"), "control": taken.count("terra")})


def test_a_step_down_leaves_pis_reserve_free(home: Home) -> None:
    home.models["luna"]["contextWindow"] = 200_000
    home.provider.context_tokens = 190_000
    pi = home.start()
    assert [pi.prompt(FEATURE), pi.prompt(SIMPLE)] == [BALANCED, ("terra", "low")]
    assert "compaction" not in [entry["type"] for entry in pi.entries()]


@pytest.mark.parametrize(
    "compaction",
    [{"reserveTokens": 60_000}, {"modelOverrides": {"openai-codex/gpt-5.6-luna": {"reserveTokens": 60_000}}}],
)
def test_a_step_down_leaves_the_users_own_reserve_free(home: Home, compaction: dict[str, object]) -> None:
    home.models["luna"]["contextWindow"] = 200_000
    home.provider.context_tokens = 160_000
    home.configure_pi(compaction=compaction)
    pi = home.start()
    assert [pi.prompt(FEATURE), pi.prompt(SIMPLE)] == [BALANCED, ("terra", "low")]
    assert "compaction" not in [entry["type"] for entry in pi.entries()]
    assert pi.routes()[1]["inputs"].get("reserve_tokens") == compaction.get("reserveTokens")


def test_typed_prompts_are_turns_while_routing_is_disabled_or_python_is_down(home: Home) -> None:
    pi = home.start()
    pi.prompt(DESIGN)
    home.configure(enabled=False)
    pi.prompt(SIMPLE)
    stand_in(home, "exit 1")
    pi.close()
    pi = home.start("-c")
    pi.prompt(FEATURE)
    assert routerlib.load(pi.log()).turns["prompt"].tolist() == [DESIGN, SIMPLE, FEATURE]


def test_python_is_told_the_reply_and_the_caches_life_and_neither_is_stored(home: Home) -> None:
    seen = home.root / "requests"
    stand_in(home, f'tee {shlex.quote(str(seen))} | {PYTHON} "$@"')
    home.models["sol"]["promptCache"] = {"short": 1800}
    home.env["PI_CACHE_RETENTION"] = "long"
    home.provider.script = ["Shall I rename the zebra?"]
    pi = home.start()
    assert [pi.prompt(FEATURE), pi.prompt("yes")] == [BALANCED] * 2
    pi.router()  # a third request, so that tee has written the first two
    second = json.loads(seen.read_text().splitlines()[1])
    assert (second["previous_reply"], second["long_cache"]) == ("Shall I rename the zebra?", True)
    assert {"short": 1800} in [model.get("promptCache") for model in second["models"]]
    assert "zebra" not in json.dumps(pi.routes())


def test_other_extensions_and_steering_messages_are_not_routed_live_or_in_the_replay(home: Home) -> None:
    pi = home.start(
        *other_extension(home, f'pi.registerCommand("nudge", {{handler: () => pi.sendUserMessage("{SIMPLE}")}});')
    )
    home.provider.script = [("bash", {"command": "sleep 1"})]
    pi.call("prompt", message=DESIGN)
    pi.wait_for(type="tool_execution_start")
    pi.call("steer", message=SIMPLE)
    pi.call("follow_up", message=FEATURE)
    pi.wait_for(type="agent_settled")
    pi.send("prompt", message="/nudge")
    pi.wait_for(type="agent_settled")
    assert sent(home) == [ADVANCED] * 4
    assert pi.prompt(SIMPLE) == FAST
    assert routerlib.load(pi.log()).turns[["prompt", "requests"]].to_numpy().tolist() == [[DESIGN, 4], [SIMPLE, 1]]


def test_from_the_notebook_to_pi_and_back(home: Home, monkeypatch: pytest.MonkeyPatch, here: Path) -> None:
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(home.agent))
    notebook = widgets.PromptSet()
    notebook.classifier.value, notebook.switch_policy.value, notebook.fast_threshold.value = (
        "contextual",
        "cache-aware",
        30,
    )
    assert notebook.export
    notebook.put_into_pi.click()
    notebook.confirm.click()
    home.provider.context_tokens = 40_000
    home.provider.script = ["Done. Shall I commit this?", "Committed.", "Shall I redesign the storage architecture?"]
    pi = home.start()
    taken = [pi.prompt(prompt) for prompt in (FEATURE, "yes", "What is left?", "yes", "thanks")]
    assert (taken[1], taken[3]) == (FAST, ADVANCED)

    done = home.run([sys.executable, "-m", "routerlib", "evaluate", str(pi.log()), "--json", "--routes"])
    figures = json.loads(done.stdout)
    assert [(route["model"].rpartition("-")[2], route["thinking"]) for route in figures["routes"]] == taken
    assert figures["cost"] == pytest.approx(figures["recorded_cost"]) == pi.call("get_session_stats")["cost"]
