"""Settings in layers, and writing files."""

import json
import os

import numpy as np
import pytest
from hypothesis import given

from routerlib import InputError, route
from routerlib.plumbing.writing import write_text
from routerlib.router.settings import DEFAULTS, as_settings, load_settings, read_settings
from routerlib.tuning.settings_file import save_settings
from tests.strategies import JSON


def test_each_layer_wins_over_the_one_below_and_a_bad_value_leaves_it(agent, tmp_path, monkeypatch):
    models = {"fast": "global", "balanced": "global", "advanced": "global"}
    (agent / "codex-router.json").write_text(json.dumps({"hysteresis": 5, "debug": True, "models": models}))
    project = tmp_path / ".pi/codex-router.json"
    write_text(project, json.dumps({"hysteresis": True, "debug": False, "models": {"fast": "own", "advanced": "own"}}))
    monkeypatch.setenv("PI_CODEX_ROUTER_ADVANCED_MODEL", "variable")
    settings = load_settings(tmp_path)
    assert (settings.hysteresis, settings.debug) == (5, False)
    assert list(settings.models.values()) == ["own", "global", "variable"]
    assert settings.warnings == (f"{project}: hysteresis must be a number from 1 to 100, not True",)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b'{"debug": true,}', "trailing commas"), (b"[]", "object"), (b'{"a": "\xe9"}', "UTF-8")],
)
def test_a_broken_file_warns_with_its_cause(agent, content, cause):
    (agent / "codex-router.json").write_bytes(content)
    (warning,) = route("Fix it", config=load_settings()).warnings
    assert "codex-router.json" in warning
    assert cause in warning


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read(tmp_path, encoding):
    (tmp_path / "s.json").write_bytes('{\r\n"hysteresis": 5\r\n}\r\n'.encode(encoding))
    assert read_settings(tmp_path / "s.json") == as_settings({"hysteresis": 5})


def test_an_unknown_key_gets_the_nearest_known_one():
    warnings = as_settings({"AdvancedTreshold": 5, "models": {"Fast": "x"}}).warnings
    assert [warning.rpartition(" ")[2] for warning in warnings] == ["advancedThreshold?", "models.fast?"]


@given(JSON)
def test_no_settings_stop_routing(config):
    assert route("Fix it", config=config).score > 0


def test_saving_keeps_other_keys_and_never_replaces_a_file_that_it_cannot_read(tmp_path):
    path = tmp_path / "s.json"
    path.write_text('{"mine": [1], "hysteresis": 3}')
    save_settings(path, {"hysteresis": 12})
    assert json.loads(path.read_text()) == {"mine": [1], "hysteresis": 12}
    path.write_text('{"mine": ')
    with pytest.raises(InputError, match="not valid JSON"):
        save_settings(path, {"hysteresis": 12})
    assert path.read_text() == '{"mine": '


@pytest.mark.parametrize(("fault", "raised"), [(KeyboardInterrupt, KeyboardInterrupt), (OSError, InputError)])
def test_an_interrupted_write_leaves_the_old_file_whole(tmp_path, monkeypatch, fault, raised):
    def fail(_):
        raise fault

    (tmp_path / "file").write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(raised):
        write_text(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_write_keeps_a_link_and_the_permissions(tmp_path):
    (tmp_path / "file").touch(0o600)
    (tmp_path / "link").symlink_to("file")
    write_text(tmp_path / "link", "new")
    assert ((tmp_path / "file").read_text(), (tmp_path / "file").stat().st_mode & 0o777) == ("new", 0o600)


def test_a_read_only_file_is_refused_and_a_killed_writers_draft_is_cleaned_up(tmp_path):
    (tmp_path / ".file.4242.tmp").write_text("half")
    write_text(tmp_path / "file", "old")
    (tmp_path / "file").chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        write_text(tmp_path / "file", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("bad", [{"trial": 2}, {"escalateAfter": 2.5}, {"shadow": 1}, {"agentRoles": {"scout": 3}}])
def test_a_bad_opt_in_warns_and_stays_off(bad):
    settings = as_settings(bad)
    assert next(iter(bad)) in settings.warnings[0]
    assert settings.to_json() == DEFAULTS.to_json()


def test_numpy_values_count_as_pythons_own():
    given = {
        "fastThreshold": np.arange(20, 30, 5)[1],
        "advancedThreshold": np.float32(80.5),
        "switchPolicy": np.array(["always"])[0],
        "classifier": "contextual",
        "debug": np.True_,
        "terms": {"ledger": np.int8(5)},
    }
    typed = {"fastThreshold": 25, "advancedThreshold": 80.5, "switchPolicy": "always", "debug": True}
    typed |= {"classifier": "contextual", "terms": {"ledger": 5}}
    assert json.dumps(as_settings(given).to_json()) == json.dumps(as_settings(typed).to_json())
    assert route("Fix it", context_tokens=np.int64(10**7), idle_seconds=np.float32(3)).model is None


@pytest.mark.parametrize("key", ["hysteresis", "switchPolicy", "debug"])
def test_a_whole_array_is_no_setting(key):
    assert key in as_settings({key: np.arange(3)}).warnings[0]


def test_no_warning_hides_another():
    config = {"hysterisis": 3, "terms": {"ledger": 5}, "shadow": True, "trial": 0.5}
    first_words = [warning.split()[0] for warning in route("Fix it", config=config).warnings]
    assert first_words == ["config:", "terms", "trial"]
