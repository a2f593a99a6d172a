"""The manual's examples, settings and links."""

import doctest
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from routerlib.router.models import as_models
from routerlib.router.settings import KEYS, as_settings, warnings_of

ROOT = Path(__file__).parents[1]
each_page = pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8").lower(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]


@each_page
def test_examples_give_what_they_show(page, here):
    assert not doctest.testfile(str(page), module_relative=False, encoding="utf-8").failed
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks(page, "console")), re.MULTILINE):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        printed = subprocess.run(command, shell=True, env=environment, text=True, check=True, **pipes).stdout
        assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed
    for value in map(json.loads, blocks(page, "json")):
        assert as_models(value) if isinstance(value, list) else not warnings_of(as_settings(value))


@each_page
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / name).exists()
        assert not anchor or anchor in anchors(page.parent / name if name else page)


def test_every_setting_is_described():
    assert [key for key in KEYS if f"| `{key}" not in (ROOT / "docs/settings.md").read_text()] == []


def test_ci_runs_the_readmes_test_command():
    assert blocks(ROOT / "README.md", "sh")[1].strip() in (ROOT / ".ci/run").read_text()
