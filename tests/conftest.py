import json
import os
import tarfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from routerlib.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "real" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def real():
    """The folder of other people's prompts, logs and outcomes, which are not in this repository."""
    if not os.environ.get("ROUTERLIB_SHARED"):
        pytest.skip("ROUTERLIB_SHARED does not name the real data")
    return Path(os.environ["ROUTERLIB_SHARED"]).absolute() / "data"


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def undrawn(monkeypatch):
    """Panels and reports work out what they show, and draw no picture."""
    monkeypatch.setattr("routerlib.plumbing.canvas.Canvas.png", lambda canvas, plot: b"")


@pytest.fixture
def cli(here, capsys):
    """Run a command in an empty folder, and check its exit status."""

    def run(*arguments, status=0):
        returned = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert returned == status, err
        return SimpleNamespace(out=out, err=err, json=json.loads(out) if "--json" in arguments and out else None)

    return run


@pytest.fixture(scope="session")
def teams(real, tmp_path_factory):
    """The logs of 27 teams, a folder each."""
    folder = tmp_path_factory.mktemp("teams")
    with tarfile.open(real / "teams.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "teams"
