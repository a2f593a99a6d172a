"""One prompt: its evidence, its score and its route."""

from functools import cached_property

import ipywidgets as w
from msgspec.structs import replace

from routerlib.catalogue.names import model_name
from routerlib.plumbing.blocks import Note
from routerlib.plumbing.display import escape
from routerlib.router.facts import Repo
from routerlib.router.models import Model, assumed_available, catalogue, resolve
from routerlib.router.turn import Route, route
from routerlib.views.widgets.inputs import Button, dropdown, slider
from routerlib.views.widgets.notebook import Config, Explorer, Notebook, notebook_without_data
from routerlib.views.widgets.panel import Panel, View
from routerlib.views.widgets.scores import KIND_COLOURS, waterfall
from routerlib.views.widgets.wording import on_settings

_SHOWN = 5000  # characters
_NO_MODEL = ("none", "")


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


def _headline(decision: Route) -> str:
    return replace(decision, model=decision.model and model_name(decision.model)).headline()


class OnePrompt(Explorer):
    def __init__(
        self,
        prompt: str = "Investigate why the production login is slow",
        *,
        notebook: Notebook | None = None,
        config: Config = None,
    ) -> None:
        notebook = notebook_without_data(notebook, config)
        super().__init__(notebook, notebook.controls)
        wide = {"width": "920px", "max_width": "99%"}
        self.prompt = w.Textarea(prompt, placeholder="Type a prompt", rows=3, layout=wide)
        self.previous_reply = w.Textarea(placeholder="What the agent had just said (optional)", rows=1, layout=wide)
        self.files = slider("repository files", 0, 0, 12_000, 500)
        self.diff_lines = slider("changed lines", 0, 0, 1000, 50)
        self.languages = slider("languages", 0, 0, 8)
        self.current_model = dropdown("current model", [_NO_MODEL])
        self.context_tokens = slider("context tokens", 0, 0, 400_000, 10_000)
        self.resume = Button("Resume my last settings", self._page.action(lambda: self.score, self._resume))
        self._repo = [self.files, self.diff_lines, self.languages]
        self._page.follow(self._list_models)
        self._page.watch(self.prompt, self.previous_reply, *self._repo, self.current_model, self.context_tokens)

    def _resume(self) -> None:
        with self._page.together():
            problems = self._state.resume_settings()
        self.score.say(*(Note(problem, is_alert=True) for problem in problems))

    def _models(self) -> tuple[Model, ...]:
        return assumed_available(self._state.settings.models.values(), catalogue())

    def _list_models(self) -> None:
        options = (_NO_MODEL, *((model.id, model.identity) for model in self._models()))
        if options != self.current_model.options:
            self.current_model.options = options
            self.current_model.index = 0

    def route(self) -> Route:
        """The route under the controls."""
        settings = self._state.settings
        gone = [resolve(settings.models[profile], self._models()) for profile in self._state.unavailable]
        return route(
            self.prompt.value,
            config=settings,
            models=[model for model in self._models() if model not in gone],
            previous_reply=self.previous_reply.value or None,
            current_model=self.current_model.value or None,
            repo=Repo(*(control.value for control in self._repo)),
            context_tokens=self.context_tokens.value,
        )

    @cached_property
    def score(self) -> Panel:
        def view() -> View:
            decision = self.route()
            caption = (
                f"The category is {decision.category}, with score {decision.score}. Routed to {_headline(decision)}."
            )
            remarks = [*(Note(warning, True) for warning in decision.warnings), Note(on_settings(self._state))]
            plot = waterfall(decision, self._state.settings)
            return View(caption, plot, remarks, highlighted(self.prompt.value, decision))

        controls = [*self._controls.thresholds, self._controls.classifier, *self._repo, self.resume]
        return self._page.panel(view, [self.previous_reply], [self.prompt], controls, shows_data=False)

    @cached_property
    def fallback(self) -> Panel:
        def view() -> View:
            decision = self.route()
            caption = f"The router asked for {decision.requested_profile}, and got {_headline(decision)}."
            return View(caption, None, [Note(decision.reason)])

        own = [self.current_model, self.context_tokens]
        return self._page.panel(view, self._controls.boxes, own, shows_data=False)
