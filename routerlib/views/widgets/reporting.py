"""Writing the report from a notebook."""

import base64
from pathlib import Path

import ipywidgets as w

import routerlib
from routerlib.views.widgets.explorer import Explorer, panel
from routerlib.views.widgets.page import Said
from routerlib.views.widgets.panel import View
from routerlib.views.widgets.source import typed_path

PRIVATE = "The report holds no prompt or name unless you tick a box."
_OPEN = """
    fetch(this.href).then(response => response.blob()).then(page => window.open(window.URL.createObjectURL(page)));
    return false;
"""


def _link_to(report: Path) -> str:
    """The link carries the page itself, since a browser opens no local file from the lab, and the lab serves none."""
    content = base64.b64encode(report.read_bytes()).decode()
    style = "color:var(--jp-content-link-color);text-decoration:underline"
    return f'<a href="data:text/html;base64,{content}" onclick="{_OPEN}" style="{style}">Open the report</a>'


class Reporter(Explorer):
    """A widget whose `export` panel writes the report, as the notebook's controls stand."""

    def _add_controls(self) -> None:
        super()._add_controls()
        self.report_path = self._page.field("report file", "routing-report.html", width=600)
        self.write_report = self._page.button("Write the report", self._write_report)
        self.include_prompts = self._page.checkbox("with misrouted prompts", False)
        self.include_names = self._page.checkbox("with the names of projects and conversations", False)
        self.link = w.HTML()
        self._report_rows = [self.report_path, self.write_report, self.link], [self.include_prompts, self.include_names]

    def _write_report(self) -> Said:
        state = self.notebook
        path = typed_path(self.report_path.value)
        self.link.value = ""
        self.export.say("The report is being made, which can take a few seconds.")
        options = {name: value for each in self._page.report_options.values() for name, value in each().items()}
        routerlib.report(
            state.history,
            path,
            state.settings,
            include_prompts=self.include_prompts.value,
            include_names=self.include_names.value,
            unavailable=state.unavailable,
            **options,
        )
        self.link.value = _link_to(path)
        return [f"Wrote {path}, which you can send as it is."]

    @panel(lambda self: self._report_rows)
    def export(self) -> View:
        return View(PRIVATE)
