"""Each notebook is used at random, from a seed, and the lab's rules are checked after every step."""

import json
import random

import ipywidgets as w
import pytest

import routerlib
from routerlib.plumbing.files import bundled, project
from routerlib.router.settings import as_settings, load_settings
from routerlib.views import widgets
from routerlib.views.lab import memory
from routerlib.views.lab.given import DATA_VARIABLE
from routerlib.views.widgets import notebook as opening
from tests.logs import PiLog
from tests.run_notebooks import Kernel

pytestmark = [
    pytest.mark.usefixtures("here", "undrawn"),
    pytest.mark.filterwarnings("ignore:(terms have|fastThreshold is)"),
]
CHOSEN = {"switchPolicy": "always"}
PROMPTS = ("Add a zebra page", "commit and push the zebra", "Redesign the zebra architecture", "Rename the zebra")
TYPED = {
    "files or folders": ["mine", "theirs", "mine; theirs"],
    "settings file": ["", "chosen.json"],
    "prices file": ["", "prices.json"],
    "models file": ["", "prices.json"],
    "write settings to": ["routing-settings.json", "other/settings.json"],
    "report file": ["a.html", "b.html"],
    "your own runs": ["", str(routerlib.sample("runs.csv"))],
    "date of the change": ["2026-01-01", "soon"],
    "role": ["explore", "debug"],
}


def widgets_in(box):
    for child in getattr(box, "children", ()):
        yield child
        yield from widgets_in(child)


class User:
    """Has one notebook open, and knows what Pi's file should hold."""

    def __init__(self, path, seed, monkeypatch, pi_file):
        self.path, self.monkeypatch, self.pi_file = path, monkeypatch, pi_file
        self.random = random.Random(f"{path.name} {seed}")
        self.in_pi = pi_file.read_text()
        self.start()
        self.notebook.change(hysteresis=9)  # from here on, the notebook has a snapshot

    def start(self):
        self.kernel = Kernel(self.monkeypatch, self.path.name)
        self.kernel.run_all(self.path)
        self.notebook, _ = opening.kernels_notebook()

    def on_screen(self, kind):
        shown = [each for panel in self.notebook.page.panels.values() for each in widgets_in(panel.box)]
        return [each for each in dict.fromkeys(shown) if isinstance(each, kind) and each.layout.display != "none"]

    def controls(self):
        names = {control.widget: name for name, control in self.notebook.page.controls.items()}
        inputs = w.IntSlider | w.FloatSlider | w.Dropdown | w.Checkbox | w.Text | w.Textarea | w.BoundedFloatText
        return {names[each]: each for each in self.on_screen(inputs)}  # a control that the page lacks fails here

    def click(self, start):
        found = [each for each in self.on_screen(w.Button) if each.description.startswith(start)]
        if found:
            found[0].click()
        return bool(found)

    def sight(self):
        """All that the user has chosen, and all that the panels make of it."""
        values = {name: each.value for name, each in self.controls().items()}
        return values, self.notebook.settings, [panel.caption for panel in self.notebook.page.panels.values()]

    def routes(self, config):
        return routerlib.replay(self.notebook.history, config).turns[["score", "profile", "model", "thinking"]]

    def shown_routes(self):
        tuner = self.kernel.variables.get("tuner")
        is_advised = tuner and tuner.include_advice.value
        return self.routes(tuner.tuning().settings if is_advised else self.notebook.settings)

    # The steps.

    def move(self):
        name, control = self.random.choice(list(self.controls().items()))
        if name == "sample":
            return  # the samples are too large to be quick
        if isinstance(control, w.Dropdown):
            control.index = self.random.randrange(len(control.options)) if control.options else None
        elif isinstance(control, w.Checkbox):
            control.value = not control.value
        elif isinstance(control, w.Textarea):
            control.value = "\n".join(self.random.sample(PROMPTS, 2))
        elif isinstance(control, w.Text):
            control.value = self.random.choice(TYPED.get(name, ["", "gpt"]))
        else:
            control.value = self.random.uniform(control.min, min(control.max, 100 * (control.step or 0.01)))

    def run_all(self):
        before = self.sight()
        self.kernel.run_all(self.path)
        assert self.sight() == before

    def restart_and_resume(self):
        before = self.sight()
        typed = {name: each.value for name, each in self.controls().items() if isinstance(each, w.Textarea)}
        self.start()
        assert self.click("Resume")
        for name, text in typed.items():
            self.controls()[name].value = text
        assert self.sight() == before

    def write(self):
        before = self.sight()
        if self.click("Write the settings"):
            assert self.routes(self.controls()["write settings to"].value).equals(self.shown_routes())
            assert self.sight() == before

    def put_into_pi(self):
        if self.click("Put the settings into Pi"):
            shown = self.shown_routes()
            assert self.pi_file.read_text() == self.in_pi
            self.click("Yes")
            assert self.routes(None).equals(shown)
            self.in_pi = self.pi_file.read_text()

    def undo(self):
        assert self.click("Undo my changes")
        file = self.notebook.settings_file
        assert self.notebook.settings.to_json() == (as_settings(CHOSEN) if file else load_settings(project())).to_json()
        assert all(each.value for name, each in self.controls().items() if name.endswith(("available", "advised")))

    def side_cell(self):
        before = self.sight(), memory.recall()
        self.kernel.enter_cell("side")
        widgets.Labeller("theirs").fast_threshold.value = 77
        assert (self.sight(), memory.recall()) == before

    def another_notebook(self):
        with pytest.MonkeyPatch.context() as patch:
            Kernel(patch, "another.ipynb")
            other = widgets.Labeller(widgets.open_notebook("theirs"))
            other.classifier.value, other.available["advanced"].value = "rules", False


STEPS = {User.move: 12, User.run_all: 2, User.restart_and_resume: 2, User.write: 2}
STEPS |= dict.fromkeys([User.put_into_pi, User.undo, User.side_cell, User.another_notebook], 1)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
@pytest.mark.parametrize("path", sorted(bundled("notebooks").glob("*.ipynb"))[1:], ids=lambda path: path.stem)
def test_the_rules_hold_after_every_step(path, seed, here, agent, monkeypatch):
    for folder, model in [("mine", "anthropic/claude-opus-4-6"), ("theirs", "openai/gpt-5.5")]:
        for number in range(2):
            log = PiLog()
            for prompt in PROMPTS[number:]:
                log.wait(9 + number).prompt(f"{prompt} of {folder}").reply(10_000, model=model)
            log.save(here / folder / f"{number}.jsonl")
    (here / "other").mkdir()
    (here / "chosen.json").write_text(json.dumps(CHOSEN))
    (here / "prices.json").write_text('[{"provider": "openai", "id": "gpt-5.5", "cost": {"input": 1, "output": 2}}]')
    (agent / "codex-router.json").write_text('{"classifier": "contextual", "terms": {"rename": 30}}')
    monkeypatch.setenv(DATA_VARIABLE, json.dumps({"data": [str(here / "mine")]}))

    user = User(path, seed, monkeypatch, agent / "codex-router.json")
    steps = user.random.sample(list(STEPS), counts=STEPS.values(), k=sum(STEPS.values()))
    for step in [*steps, User.restart_and_resume]:
        step(user)
        assert user.pi_file.read_text() == user.in_pi
        assert "zebra" not in str(memory.recall())
