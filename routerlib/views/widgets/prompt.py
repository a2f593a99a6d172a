"""One prompt: its evidence, its score and its route."""

from msgspec.structs import replace

from routerlib.catalogue.bundled import common_models
from routerlib.catalogue.names import model_name
from routerlib.plumbing.blocks import Note
from routerlib.plumbing.display import escape
from routerlib.router.facts import Repo
from routerlib.router.models import Model, assumed_available, resolve
from routerlib.router.turn import Route, route
from routerlib.views.widgets.data import memory_buttons
from routerlib.views.widgets.explorer import Explorer, panel
from routerlib.views.widgets.notebook import Notebook, kernels_notebook
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.scores import KIND_COLOURS, waterfall
from routerlib.views.widgets.state import Config
from routerlib.views.widgets.wording import on_settings

_SHOWN = 5000  # characters
_EXAMPLE = "Investigate why the production login is slow"


def highlighted(prompt: str, decision: Route) -> str:
    """The prompt as HTML, with each span of evidence marked and its points beside it."""
    spans: dict[tuple[int, int], list[str]] = {}
    colours: dict[tuple[int, int], str] = {}
    for item in decision.evidence:
        if item.start is not None and item.end is not None and item.end <= _SHOWN:
            spans.setdefault((item.start, item.end), []).append(f"{item.label} {item.points:+}")
            colours.setdefault((item.start, item.end), KIND_COLOURS[item.kind if item.points else "repository"])
    pieces = []
    position = 0
    for (start, end), labels in sorted(spans.items()):
        mark = f"background:{colours[start, end]}44;color:inherit;border-radius:3px"
        start = max(start, position)  # spans may overlap
        pieces.append(f'{escape(prompt[position:start])}<mark style="{mark}">{escape(prompt[start:end])}</mark>')
        pieces.append(f'<sup style="opacity:.75"> {escape(", ".join(labels))}</sup>')
        position = max(position, end)
    rest = escape(prompt[position:_SHOWN]) + ("…" if len(prompt) > _SHOWN else "")
    style = "white-space:pre-wrap;font-size:1.1em;line-height:1.7;max-height:220px;overflow:auto"
    return f'<div style="{style}">{"".join(pieces)}{rest}</div>'


def _outcome(decision: Route) -> str:
    if not decision.model:
        return "The router changes nothing."
    return f"Routed to {replace(decision, model=model_name(decision.model)).headline()}."


class OnePrompt(Explorer):
    """It needs no data. Given nothing in a kernel that has opened none, it is that kernel's notebook."""

    _sample = ""

    def __init__(self, prompt: str = _EXAMPLE, *, notebook: Notebook | None = None, config: Config = None) -> None:
        self._example = prompt
        if (prompt, notebook, config) == (_EXAMPLE, None, None):
            own, _ = kernels_notebook()
            if not own.loaded:
                own.open(config)
                notebook = own
        super().__init__(*filter(None, [notebook]), config=config)

    def _add_controls(self) -> None:
        page = self._page
        self.prompt = page.prompt("Type a prompt", self._example)
        self.previous_reply = page.prompt("What the agent had just said (optional)", rows=1)
        self.files = page.slider("repository files", 0, 0, 12_000, 500)
        self.diff_lines = page.slider("changed lines", 0, 0, 1000, 50)
        self.languages = page.slider("languages", 0, 0, 8)
        self._repo = [self.files, self.diff_lines, self.languages]
        self.current_model = page.dropdown(
            "current model", lambda: [("none", ""), *((model.id, model.identity) for model in self._models())]
        )
        self.context_tokens = page.slider("context tokens", 0, 0, 400_000, 10_000)
        self._buttons = [] if self.notebook.loaded else memory_buttons(page)

    def _models(self) -> tuple[Model, ...]:
        return assumed_available(self.settings.models.values(), common_models())

    def route(self) -> Route:
        """The route under the controls."""
        settings = self.settings
        gone = [resolve(settings.models[profile], self._models()) for profile in self.notebook.unavailable]
        return route(
            self.prompt.value,
            config=settings,
            models=[model for model in self._models() if model not in gone],
            previous_reply=self.previous_reply.value or None,
            current_model=self.current_model.value or None,
            repo=Repo(*(control.value for control in self._repo)),
            context_tokens=self.context_tokens.value,
        )

    @panel(
        lambda self: [
            [self.previous_reply],
            [self.prompt],
            [*self._thresholds, self.classifier, *self._repo],
            self._buttons,
        ],
        shows_data=False,
    )
    def score(self) -> View:
        decision = self.route()
        caption = f"The category is {decision.category}, with score {decision.score}. {_outcome(decision)}"
        remarks = [*(Note(warning, True) for warning in decision.warnings), Note(on_settings(self.notebook))]
        plot = waterfall(decision, self.settings)
        return View(caption, plot, remarks, highlighted(self.prompt.value, decision))

    @panel(lambda self: [[self.prompt], self._boxes, [self.current_model, self.context_tokens]], shows_data=False)
    def fallback(self) -> View:
        decision = self.route()
        caption = f"The router asked for {decision.requested_profile}. {_outcome(decision)}"
        return View(caption, None, [Note(decision.reason)])
