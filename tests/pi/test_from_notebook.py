"""Real Pi routes as a notebook showed, by what that notebook wrote."""

import json
from pathlib import Path

import pandas as pd
import pytest
from pi_driver import Home

from routerlib.plumbing.files import bundled
from routerlib.views.lab.given import DATA_VARIABLE
from tests.run_notebooks import Kernel, button

PROMPTS = ["Add a dark theme", "commit and push", "Why is the pager slow?", "Redesign the architecture", "thanks"]


@pytest.mark.usefixtures("undrawn")
@pytest.mark.parametrize("way", ["the button", "a colleague's copy of the file"])
def test_pi_routes_as_the_notebook_shows(way: str, home: Home, monkeypatch: pytest.MonkeyPatch) -> None:
    home.configure(classifier="contextual", switchPolicy="always")
    pd.DataFrame({"session": 1, "prompt": PROMPTS}).to_csv(home.root / "prompts.csv", index=False)
    monkeypatch.setenv("PI_CODING_AGENT_DIR", str(home.agent))
    monkeypatch.setenv(DATA_VARIABLE, json.dumps({"data": [str(home.root / "prompts.csv")]}))
    monkeypatch.chdir(home.project)
    kernel = Kernel(monkeypatch)
    kernel.run_all(bundled("notebooks") / "02-thresholds.ipynb")
    prompts = kernel.variables["prompts"]

    def shown() -> list[tuple[str, str]]:
        return [(row.model.rpartition("-")[2], row.thinking) for row in prompts.routes().itertuples()]

    before = shown()
    prompts.fast_threshold.value, prompts.advanced_threshold.value = 5, 45
    assert shown() != before
    if way == "the button":
        button(prompts.export, "Put the settings into Pi").click()
        button(prompts.export, "Yes").click()
    else:
        button(prompts.export, "Write the settings").click()
        Path("routing-settings.json").replace(home.agent / "codex-router.json")
    pi = home.start()
    assert [pi.prompt(prompt) for prompt in PROMPTS] == shown()
