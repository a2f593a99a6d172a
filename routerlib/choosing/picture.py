"""All that a team could run: expected cost against expected quality, each model a line through its levels."""

from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, MaxNLocator

from routerlib.catalogue.names import family_name, model_id
from routerlib.choosing import words
from routerlib.choosing.pricing import Option
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.choosing.verdict import Verdict
from routerlib.plumbing.amounts import is_known, money
from routerlib.plumbing.canvas import BLUE, FALSE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import is_narrow, label

_MODEL_COLOURS = (BLUE, PROFILE_COLOURS[2], PROFILE_COLOURS[1], FALSE, PROFILE_COLOURS[0])  # other models are grey
_MARK: dict[str, Any] = {"linestyle": "", "markeredgecolor": INK, "markeredgewidth": 0.9}
# Marks may fall on one spot, so each is smaller or emptier than the one below it.
_TODAY = _MARK | {"label": "today", "marker": "o", "markersize": 9, "color": INK, "zorder": 5}
_ROUTER = _MARK | {"label": "the router", "marker": "D", "markersize": 6.5, "color": GREY, "zorder": 6}
_ADVISED = _MARK | {"label": "advised", "marker": "*", "markersize": 15, "color": MISSED, "zorder": 7}
_OWN = _MARK | {"label": "you ran it on your tasks", "marker": "s", "markersize": 13, "color": "none", "zorder": 8}
_RANGE: dict[str, Any] = {"label": "its likely range", "facecolor": f"{MISSED}1f", "edgecolor": f"{MISSED}66"}
_LEGEND: dict[str, Any] = {"handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 0.9, "labelspacing": 0.25}
_ROOM = 1.4  # the axis ends this many times beyond today's cost, or beyond the advised one if that is higher
_DESCRIPTION = "Expected cost against expected quality. Each line is a model, and each dot one of its thinking levels"

Lines = dict[str, list[Option]]  # each model's options, by rising level


def _has_place(option: Option) -> bool:
    return is_known(option.quality) and is_known(option.expected)


def _place(option: Option) -> tuple[float, float]:
    return option.expected, 100 * option.quality


def _lines(verdict: Verdict, named: Sequence[str | None]) -> Lines:
    """Today's model and those that may be advised. A borrower would hide its lender, so only a `named` one is in."""
    lines: Lines = {}
    for run, each in verdict.today.alone.items():
        option = each.option
        is_advisable = each in verdict.compared or run in (verdict.today.main, *verdict.runs[:1])
        if is_advisable and (option.model in named or not option.borrowed_from) and _has_place(option):
            lines.setdefault(str(option.model), []).append(option)
    return lines


def _draw_line(axes: Axes, line: list[Option], **style: Any) -> list[Line2D]:
    """A dashed line rests on one source or none, which is why a model that looks best may not be the advice."""
    stroke = "-" if max(option.sources for option in line) > 1 else "--"
    return axes.plot(*zip(*map(_place, line), strict=True), marker="o", linestyle=stroke, **style)


def _name(axes: Axes, option: Option, text: str, shift: tuple[int, int], colour: str) -> None:
    if _has_place(option):
        note = axes.annotate(text, _place(option), shift, textcoords="offset points", ha="center", color=colour)
        note.set(fontsize="small", zorder=9, path_effects=[withStroke(linewidth=3, foreground="white")])


def _short_name(model: str) -> str:
    """The title names the family, so Claude's models need not."""
    return label(model_id(model).removeprefix("claude-"), 18)


def _draw_models(axes: Axes, lines: Lines, named: Sequence[str | None]) -> list[Artist]:
    """The models of the page's table get a colour. The two ends of one line show which way the levels run."""
    coloured = dict(zip((model for model in named if model and model in lines), _MODEL_COLOURS, strict=False))
    keys: list[Artist] = []
    for model, colour in coloured.items():
        keys += _draw_line(axes, lines[model], label=_short_name(model), color=colour, linewidth=1.8, markersize=3.5)
    for model in list(coloured)[:1]:
        for option in (lines[model][0], lines[model][-1]):
            _name(axes, option, str(option.thinking), (8, -15), coloured[model])
    for model in lines.keys() - coloured.keys():
        _draw_line(axes, lines[model], color=PALE, linewidth=1, markersize=2, zorder=1.5)
    keys.append(Line2D([], [], color=PALE, label="other models"))
    return [*keys, Line2D([], [], color=GREY, linestyle="--", label="one source, or none")]


def _draw_marks(axes: Axes, advice: Advice, routes: bool) -> list[Artist]:
    today = advice.verdict.today
    own = [priced.option for run, priced in today.alone.items() if advice.evidence.was_run(run)]
    for option in own:
        _name(axes, option, _short_name(str(option.model)), (0, 9), INK)
    marks: list[tuple[list[Option], dict[str, Any]]] = [
        ([advice.today._replace(quality=0)], _TODAY),
        ([advice.option] if advice.saving else [], _ADVISED),
        ([today.routed.option] if routes else [], _ROUTER),
        (own, _OWN),
    ]
    keys: list[Artist] = []
    for options, style in marks:
        if places := [_place(option) for option in options if _has_place(option)]:
            keys += axes.plot(*zip(*places, strict=True), **style)
    if advice.saving and _has_place(option := advice.option):
        width, height = option.high - option.low, 100 * (option.quality_high - option.quality_low)
        keys.insert(2, axes.add_patch(Rectangle((option.low, 100 * option.quality_low), width, height, **_RANGE)))
    return keys


def _dollars(usd: float, _position: object) -> str:
    return f"${usd:,.0f}" if usd == int(usd) else money(usd)


def _frame(axes: Axes, advice: Advice) -> None:
    now = advice.today.expected
    for draw_rule, place in ((axes.axhline, 0), (axes.axvline, now)):
        draw_rule(place, color=GREY, linewidth=0.6, linestyle=":", zorder=0)
    most = _ROOM * max(now, advice.option.expected)
    axes.set(xlim=(-most / 50, most), xlabel="expected cost of this work", ylabel="tasks solved in 100,\nagainst today")
    axes.set_title(f"Your {label(family_name(advice.family))} work (upper left is best)")
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(_dollars))
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda points, _: f"{points:+g}" if points else "0"))


def _draw(axes: Axes, recommendation: Recommendation, advice: Advice) -> None:
    others = [other.option for other in words.shortlist(advice.verdict).values()]
    named = list(dict.fromkeys(option.model for option in (advice.option, advice.today, *others)))
    keys = _draw_marks(axes, advice, recommendation.routes) + _draw_models(axes, _lines(advice.verdict, named), named)
    _frame(axes, advice)
    below = {"loc": "upper center", "bbox_to_anchor": (0.45, 0), "borderaxespad": 3.4, "ncols": 2}
    beside = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
    axes.legend(handles=keys, **_LEGEND, **(below if is_narrow(axes) else beside))


def cost_against_quality(recommendation: Recommendation, family: str | None = None) -> Plot:
    """One family's options, on one axes. The default is the dearest family."""
    advice = next((each for each in recommendation.advice if family in (None, each.family)), None)

    def backdrop(axes: Axes) -> None:
        if advice and advice.today.expected > 0:
            _draw(axes, recommendation, advice)
        else:
            axes.text(0.5, 0.5, "There are no costs to compare.", ha="center", va="center")
            axes.set_axis_off()

    return Plot(_DESCRIPTION, 2.6, backdrop)
