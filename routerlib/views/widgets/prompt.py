"""One prompt: its evidence, its score and its route."""

from functools import cached_property

import ipywidgets as w

from routerlib.display import escape
from routerlib.models import PROFILES, assumed_available, catalogue, resolve
from routerlib.turn.router import Route, route
from routerlib.turn.signals import Repo
from routerlib.views.plots.scores import KIND_COLOURS, waterfall
from routerlib.views.widgets.controls import WithSettings
from routerlib.views.widgets.panel import Panel, View, alert, checkbox, dropdown, notes, slider

_SHOWN = 5000  # characters


def highlighted(prompt: str, decision: Route) -> str:
    """The prompt as HTML, with each span of evidence marked and its points beside it."""
    spans: dict[tuple[int, int], list[str]] = {}
    colours: dict[tuple[int, int], str] = {}
    for item in decision.evidence:
        if item.start is not None and item.end is not None and item.end <= _SHOWN:
            spans.setdefault((item.start, item.end), []).append(f"{item.label} {item.points:+}")
            colours.setdefault((item.start, item.end), KIND_COLOURS[item.kind if item.points else "repository"])
    pieces, position = [], 0
    for (start, end), labels in sorted(spans.items()):
        start, mark = max(start, position), f"background:{colours[start, end]}44;color:inherit;border-radius:3px"
        pieces.append(f'{escape(prompt[position:start])}<mark style="{mark}">{escape(prompt[start:end])}</mark>')
        pieces.append(f'<sup style="opacity:.75"> {escape(", ".join(labels))}</sup>')
        position = max(position, end)
    rest = escape(prompt[position:_SHOWN]) + "…" * (len(prompt) > _SHOWN)
    style = "white-space:pre-wrap;font-size:1.1em;line-height:1.7;max-height:220px;overflow:auto"
    return f'<div style="{style}">{"".join(pieces)}{rest}</div>'


class OnePrompt(WithSettings):
    def __init__(self, prompt: str = "Investigate why the production login is slow") -> None:
        super().__init__()
        self.prompt = w.Textarea(
            prompt, placeholder="Type a prompt", rows=3, layout={"width": "920px", "max_width": "99%"}
        )
        self.files = slider("repository files", 0, 0, 12_000, 500)
        self.diff_lines = slider("changed lines", 0, 0, 1000, 50)
        self.languages = slider("languages", 0, 0, 8)
        self._models = assumed_available(self._base.models.values(), catalogue())
        self.available = {profile: checkbox(f"{profile} model is available") for profile in PROFILES}
        self.current_model = dropdown("current model", [("none", ""), *((m.id, m.identity) for m in self._models)])
        self.context_tokens = slider("context tokens", 0, 0, 400_000, 10_000)
        self._repo = [self.files, self.diff_lines, self.languages]
        self._watch(self.prompt, *self._repo, *self.available.values(), self.current_model, self.context_tokens)

    def route(self) -> Route:
        """The route under the controls."""
        gone = [resolve(self._base.models[p], self._models) for p, box in self.available.items() if not box.value]
        return route(
            self.prompt.value,
            config=self._settings(),
            models=[model for model in self._models if model not in gone],
            current_model=self.current_model.value or None,
            repo=Repo(*(control.value for control in self._repo)),
            context_tokens=self.context_tokens.value,
        )

    @cached_property
    def score(self) -> Panel:
        def view() -> View:
            decision = self.route()
            caption = f"{decision.category}, score {decision.score}. Routed to {decision.headline()}."
            html = highlighted(self.prompt.value, decision) + "".join(map(alert, decision.warnings))
            return View(caption, waterfall(decision, self._settings()), html)

        return self._panel(view, [self.prompt], [*self._sliders[:2], self.classifier, *self._repo])

    @cached_property
    def fallback(self) -> Panel:
        def view() -> View:
            decision = self.route()
            caption = f"Asked for {decision.requested_profile}; got {decision.headline()}."
            return View(caption, None, notes([decision.reason]))

        return self._panel(view, list(self.available.values()), [self.current_model, self.context_tokens])
