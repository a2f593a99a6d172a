"""All that a team could run: expected cost against expected quality, each model a line through its levels."""

from collections.abc import Sequence
from typing import Any, Final, Literal, NamedTuple

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from routerlib.catalogue.measured import MEASURED_LEVELS
from routerlib.catalogue.names import canonical, family_name, model_id
from routerlib.choosing import words
from routerlib.choosing.pricing import Option
from routerlib.choosing.recommend import Advice, Recommendation
from routerlib.history.history import History
from routerlib.plumbing.amounts import is_known, money
from routerlib.plumbing.canvas import BLUE, FALSE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import is_narrow, label

_MODEL_COLOURS = (BLUE, PROFILE_COLOURS[2], PROFILE_COLOURS[1], FALSE, PROFILE_COLOURS[0])  # other models are grey
_MARK: dict[str, Any] = {"linestyle": "", "markeredgecolor": INK, "markeredgewidth": 0.9}
# Marks may fall on one spot, so each is smaller than the one below it.
_RAN = _MARK | {"label": "what ran", "marker": "o", "markersize": 11, "color": "white", "zorder": 5}
_TODAY = _MARK | {"label": "today", "marker": "o", "markersize": 7, "color": INK, "zorder": 7}
_ROUTER = _MARK | {"label": "the router", "marker": "D", "markersize": 6.5, "color": GREY, "zorder": 6}
_ADVISED = _MARK | {"label": "advised", "marker": "*", "markersize": 15, "color": MISSED, "zorder": 8}
_NEXT_BEST = _MARK | {"label": "next best", "marker": "*", "markersize": 11, "color": "white", "zorder": 8}
_ONE_SOURCE: Final = "--"
_RANGE: dict[str, Any] = {"facecolor": f"{MISSED}1f", "edgecolor": f"{MISSED}66", "linewidth": 0.8}

_LEGEND: dict[str, Any] = {"handlelength": 1.6, "handletextpad": 0.4, "columnspacing": 0.9, "labelspacing": 0.35}

Lines = dict[str, list[Option]]  # each model's options, by rising level


class Keys(NamedTuple):
    """The entries of a legend: the lines of one panel, and the marks, which panels can share."""

    models: list[Artist]
    marks: list[Artist]


def _has_place(option: Option) -> bool:
    return is_known(option.quality) and option.expected > 0


def _from_today(option: Option, advice: Advice) -> Option:
    """The option with its quality measured from what runs today, as the sentences measure it."""
    return option._replace(quality=option.quality - advice.today.quality)


def _lines(options: Sequence[Option], advice: Advice) -> Lines:
    """The models that can be advised, and the one that runs today."""
    lines: Lines = {}
    for option in options:
        is_shown = option.available or option.model == advice.today.model
        if option.option == "fixed" and option.model and is_shown and _has_place(option):
            lines.setdefault(option.model, []).append(option)
    return lines


def _named_models(lines: Lines, advice: Advice, history: History) -> list[str]:
    """The few models that get a colour: those in the advice, the dearest that ran, then well measured ones."""
    well_measured = [option for line in lines.values() for option in line if option.sources > 1]

    def unbeaten_options(model: str) -> int:
        return sum(
            not any(other.expected < option.expected and other.quality > option.quality for other in well_measured)
            for option in lines[model]
            if option.sources > 1
        )

    by_id = {canonical(model_id(model)): model for model in lines}
    ran = [canonical(model_id(name)) for name in history.bill().index]
    dearest = next((by_id[name] for name in ran if name in by_id), None)
    runners_up = [other.option.model for other in words.runners_up(advice).values()]
    by_merit = sorted(lines, key=unbeaten_options, reverse=True)
    wanted = dict.fromkeys([advice.option.model, advice.today.model, *runners_up, dearest, *by_merit])
    return [model for model in wanted if model in lines and model is not None][: len(_MODEL_COLOURS)]


def _stroke(line: list[Option]) -> Literal["-", "--"]:
    """A dashed line rests on one published source, which is why a model that looks best may not be the advice."""
    return _ONE_SOURCE if line[0].sources == 1 else "-"


def _draw_line(axes: Axes, line: list[Option], **style: Any) -> None:
    costs = [option.expected for option in line]
    points = [100 * option.quality for option in line]
    axes.plot(costs, points, marker="o", linestyle=_stroke(line), **style)


def _name_levels(axes: Axes, line: list[Option], colour: str) -> None:
    """The two ends of one line are enough to show which way the levels run."""
    lowest = next((option for option in line if option.thinking in MEASURED_LEVELS), line[0])
    for option, shift, side in ((lowest, (0, -17), "center"), (line[-1], (4, 6), "left")):
        place = option.expected, 100 * option.quality
        text = axes.annotate(str(option.thinking), place, shift, textcoords="offset points", ha=side, color=colour)
        text.set(zorder=9, path_effects=[withStroke(linewidth=3, foreground="white")])


def _short_name(model: str) -> str:
    """The title names the family, so Claude's models need not."""
    return label(model_id(model).removeprefix("claude-"), 18)


def _draw_models(axes: Axes, lines: Lines, named: list[str]) -> list[Artist]:
    keys: list[Artist] = []
    for model, colour in zip(named, _MODEL_COLOURS, strict=False):
        _draw_line(axes, lines[model], color=colour, linewidth=1.8, markersize=3.5, zorder=3)
        keys.append(
            Line2D([], [], color=colour, linewidth=1.8, linestyle=_stroke(lines[model]), label=_short_name(model))
        )
    if named:
        _name_levels(axes, lines[named[0]], _MODEL_COLOURS[0])
    others = [model for model in lines if model not in named]
    for model in others:
        _draw_line(axes, lines[model], color=PALE, linewidth=1, markersize=2, zorder=2)
    if others:
        keys.append(Line2D([], [], color=PALE, label="other models"))
    return keys


def _draw_marks(axes: Axes, options: Sequence[Option], advice: Advice) -> list[Artist]:
    as_run, routed = (next(each for each in options if each.option == kind) for kind in ("as run", "routed"))
    marks: list[tuple[Option, dict[str, Any]]]
    if advice.today.option == "as run":
        marks = [(as_run, _RAN | {"label": "what ran (today)"})]
    else:
        marks = [(as_run, _RAN), (_from_today(advice.today, advice), _TODAY)]
    marks.append((routed, _ROUTER))
    if advice.next_best:
        marks.append((_from_today(advice.next_best.option, advice), _NEXT_BEST))
    if advice.action != "keep":
        marks.append((_from_today(advice.option, advice), _ADVISED))
    keys: list[Artist] = []
    for option, style in marks:
        if _has_place(option):
            keys += axes.plot(option.expected, 100 * option.quality, **style)
    return keys


def _draw_range(axes: Axes, advice: Advice) -> list[Artist]:
    """The 80% range of the advised option or, where the advice is to keep, of the next best."""
    if advice.saving and advice.quality:
        saving, quality = advice.saving, advice.quality
    elif advice.next_best:
        _, saving, quality = advice.next_best
    else:
        return []
    today = advice.today.expected
    corner = today * (1 - saving.high), 100 * quality.low
    width, height = today * (saving.high - saving.low), 100 * (quality.high - quality.low)
    axes.add_patch(Rectangle(corner, width, height, zorder=1, **_RANGE))
    return [Patch(label="its 80% range", **_RANGE)]


def _dollars(usd: float, _position: object) -> str:
    return f"${usd:,.0f}" if usd >= 1 else money(usd)


def _frame(axes: Axes) -> None:
    axes.axhline(0, color=GREY, linewidth=0.6, linestyle=":", zorder=0)
    axes.set(xscale="log", xlabel="expected cost (log scale)", ylabel="quality: tasks in 100 above today")
    axes.margins(x=0.12, y=0.08)
    axes.autoscale_view()
    left, right = axes.get_xlim()
    has_room = right < 20 * left
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if has_room else (1, 3), numticks=12))
    axes.xaxis.set_major_formatter(FuncFormatter(_dollars))
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda points, _: f"{points:+g}" if points else "0"))


def _draw(axes: Axes, recommendation: Recommendation, advice: Advice) -> Keys:
    options = [_from_today(option, advice) for option in recommendation.rows if option.family == advice.family]
    lines = _lines(options, advice)
    title = f"Your {label(family_name(advice.family))} work"
    if not lines:
        axes.text(
            0.5, 0.5, "No published run compares other\nmodels with what you run today.", ha="center", va="center"
        )
        axes.set(xticks=[], yticks=[], title=title)
        return Keys([], [])
    axes.set_title(f"{title} (upper left is best)")
    models = _draw_models(axes, lines, _named_models(lines, advice, recommendation.history))
    keys = Keys(models, [*_draw_marks(axes, options, advice), *_draw_range(axes, advice)])
    if any(_stroke(line) == _ONE_SOURCE for line in lines.values()):
        keys.marks.insert(0, Line2D([], [], color=GREY, linestyle=_ONE_SOURCE, label="one source only"))
    _frame(axes)
    return keys


def _legend_below(axes: Axes, keys: list[Artist], columns: int) -> None:
    if keys:
        axes.legend(
            handles=keys, loc="upper center", bbox_to_anchor=(0.45, 0), borderaxespad=3.4, ncols=columns, **_LEGEND
        )


_DESCRIPTION = "Expected cost against expected quality. Each line is a model, and each dot one of its thinking levels"


def cost_against_quality(recommendation: Recommendation, family: str | None = None) -> Plot:
    """One family's options, on one axes. The default is the dearest family."""

    def backdrop(axes: Axes) -> None:
        chosen = [advice for advice in recommendation.advice if family in (None, advice.family)]
        if not chosen:
            axes.text(0.5, 0.5, "This needs agent logs.", ha="center", va="center")
            axes.set_axis_off()
            return
        models, marks = _draw(axes, recommendation, chosen[0])
        if is_narrow(axes):
            _legend_below(axes, models + marks, columns=2)
        elif models:
            axes.legend(handles=models + marks, loc="center left", bbox_to_anchor=(1, 0.5), **_LEGEND)

    return Plot(_DESCRIPTION, 3.4, backdrop)


def side_by_side(recommendation: Recommendation, advice: Sequence[Advice]) -> Plot:
    """A panel for each of these families."""
    if len(advice) == 1:
        return cost_against_quality(recommendation, advice[0].family)

    def backdrop(*all_axes: Axes) -> None:
        marks: dict[object, Artist] = {}
        for axes, each in zip(all_axes, advice, strict=True):
            keys = _draw(axes, recommendation, each)
            _legend_below(axes, keys.models, columns=2 if is_narrow(axes) else 3)
            marks |= {key.get_label(): key for key in keys.marks}
        if marks:
            columns = 3 if is_narrow(all_axes[0]) else len(marks)
            below_both: dict[str, Any] = {"loc": "outside lower center", "ncols": columns}
            all_axes[0].figure.legend(handles=list(marks.values()), **below_both, **_LEGEND)

    return Plot(_DESCRIPTION, 3.8, backdrop, grid={"ncols": len(advice)})
