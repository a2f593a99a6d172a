"""What `/codex-router setup` proposes and writes. test_opt_ins.py runs the command in Pi."""

import json

import pytest

from routerlib import InputError, delegate
from routerlib.catalogue.bundled import common_models
from routerlib.pi.setup import set_up
from routerlib.router.models import as_models
from routerlib.router.settings import layer_files, load_settings

CLAUDE = [f"copilot/claude-{name}" for name in ("opus-4.5", "opus-4.5-fast", "sonnet-4.5", "haiku-4.5")]


@pytest.fixture(autouse=True)
def agent_dir(tmp_path, monkeypatch):
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(tmp_path))


def test_newer_and_cheaper_models_are_not_passed_over():
    proposal = set_up(common_models(), "anthropic/claude-opus-4-6", write=False, project=None)
    assert proposal["settings"]["models"]["advanced"] == "anthropic/claude-opus-5-6"
    assert proposal["settings"].keys() == {"models", "defaultThinking", "classifier", "switchPolicy"}
    assert not layer_files(None)[0].exists()


def test_unknown_models_are_ranked_by_price():
    priced = [{"provider": "own", "id": f"m{usd}", "cost": {"input": usd, "output": usd}} for usd in (3, 1, 2)]
    proposal = set_up(as_models(priced), None, write=False, project=None)
    assert list(proposal["settings"]["models"].values()) == ["own/m1", "own/m2", "own/m3"]
    with pytest.raises(InputError, match="by hand"):
        set_up(as_models(["own/a", "own/b"]), None, write=False, project=None)


def test_a_gateways_profile_keeps_the_shipped_models_and_the_users_other_families():
    rung = {"tier": "sol", "size": "L", "models": [{"provider": "own", "id": "gpt-7-sol"}]}
    own = {"group": "size", "versions": [{"version": "7", "tiers": [rung]}]}
    path = layer_files(None)[0]
    path.write_text(json.dumps({"familyProfiles": {"gpt": own}}))
    assert delegate(CLAUDE[0], models=CLAUDE).cause == "exhausted"

    assert set_up(as_models(CLAUDE), CLAUDE[0], write=True, project=None)["families"] == ["claude"]
    settings = load_settings()
    assert settings.warnings == ()
    assert delegate(CLAUDE[0], models=CLAUDE, config=settings).model == "copilot/claude-sonnet-4.5"
    assert (
        delegate("anthropic/claude-opus-5", models=common_models(), config=settings).model
        == "anthropic/claude-sonnet-5"
    )
    assert json.loads(path.read_text())["familyProfiles"]["gpt"] == own
    assert "-fast" not in json.dumps(settings.to_json()["familyProfiles"])
    assert set_up(as_models(CLAUDE), CLAUDE[0], write=True, project=None)["families"] == []
