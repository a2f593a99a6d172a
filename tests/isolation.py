"""A pytest plugin: no test or notebook sees the user's own settings and logs, and in CI nothing may skip."""

import os
import tempfile

import pytest

_FOLDERS = ("PI_CODING_AGENT_DIR", "CODEX_HOME", "CLAUDE_CONFIG_DIR")


def pytest_configure(config):
    """Notebooks take no fixtures, so their kernels inherit this."""
    empty, patch = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
    config.add_cleanup(empty.cleanup)
    config.add_cleanup(patch.undo)
    for name in [
        name for name in os.environ if name.startswith(("PI_CODEX_ROUTER_", "PI_CODING_AGENT_", "ROUTERLIB_PROJECT"))
    ]:
        patch.delenv(name)
    for name in _FOLDERS:
        patch.setenv(name, empty.name)


@pytest.fixture(autouse=True)
def agent(tmp_path_factory, monkeypatch):
    """Pi's folder, new for each test."""
    folder = tmp_path_factory.mktemp("agent")
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(folder))
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("ROUTERLIB_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may skip here: {report.longrepr[2]}"
    return report
