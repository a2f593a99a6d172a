"""Scores against the thresholds: one prompt, and a conversation."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from routerlib.plumbing.canvas import BLUE, GREY, INK, MISSED, PALE, PROFILE_COLOURS, Plot
from routerlib.plumbing.shapes import boxes, label, legend
from routerlib.router.models import LEVELS, PROFILES
from routerlib.router.settings import Settings
from routerlib.router.turn import Route
from routerlib.tuning.replaying.pictures import draw_thresholds, profile_keys, threshold_keys

KIND_COLOURS = {"category": BLUE, "cue": BLUE, "risk": MISSED, "repository": GREY, "cap": PALE}


def waterfall(route: Route, settings: Settings) -> Plot:
    """How the evidence in one prompt adds up to its score."""
    steps = [(label(item.label, 40), item.points, item.kind) for item in route.evidence if item.points]

    def backdrop(axes: Axes) -> None:
        points = np.array([points for _, points, _ in steps])
        ends = np.append(0, points.cumsum())
        bars = axes.barh(range(len(steps)), points, 0.6, ends[:-1], color=[KIND_COLOURS[kind] for *_, kind in steps])
        axes.bar_label(bars, [f"{value:+}" for value in points], padding=3)
        axes.bar_label(axes.barh([len(steps)], [route.score], 0.6, color=INK), padding=3)
        axes.set_yticks(range(len(steps) + 1), [*(name for name, *_ in steps), "score"])
        lowest = ends.min() - 8 * (ends[1:] <= 0).any()
        axes.set(xlim=(lowest, max(ends.max(), 100) + 7), ylim=(len(steps) + 0.6, -0.6), xlabel="points")
        legend(axes, threshold_keys())

    height = 1.3 + 0.27 * len(steps)
    key = steps, route.score
    return Plot("The points of the score", height, backdrop, lambda axes: draw_thresholds(axes, settings), key)


def timeline(runs: Mapping[str, Sequence[Route]], settings: Settings) -> Plot:
    """The first run's scores and hysteresis band, over a strip of routes for each run."""
    routes = next(iter(runs.values()))
    turn = np.arange(1, len(routes) + 1)

    def backdrop(*axes: Axes) -> None:
        axes[0].set(xlim=(0.5, len(routes) + 0.5), ylim=(0, 104), ylabel="score")
        for strip, name in zip(axes[1:], runs, strict=True):
            strip.set(ylim=(0, len(LEVELS)), yticks=[])
            strip.set_ylabel(name, rotation=0, ha="right", va="center")
        axes[-1].xaxis.set_major_locator(MaxNLocator(20, integer=True, min_n_ticks=1))
        axes[-1].set_xlabel("turn (a taller bar is a higher thinking level)")
        hollow = Line2D([], [], color=INK, marker="o", markerfacecolor="white", linestyle="", label="retained")
        legend(axes[0], [*threshold_keys(), Patch(color=PALE, label="hysteresis band"), hollow, *profile_keys()])

    def overlay(*axes: Axes) -> None:
        held = np.array([np.nan, *(r.state.held.score if r.state.held else np.nan for r in routes[:-1])])
        boxes(axes[0], (turn - 0.5, turn + 0.5), (held - settings.hysteresis, held + settings.hysteresis), PALE)
        draw_thresholds(axes[0], settings, horizontal=True)
        scores = np.array([route.score for route in routes])
        retained = np.array([route.retained for route in routes])
        axes[0].plot(turn, scores, "o-", color=INK, linewidth=1)
        axes[0].plot(turn[retained], scores[retained], "o", color=INK, markerfacecolor="white")
        for strip, run in zip(axes[1:], runs.values(), strict=True):
            heights = np.array([LEVELS.index(r.thinking) + 1 if r.thinking else 0.3 for r in run])
            colours = [PROFILE_COLOURS[PROFILES.index(r.profile)] if r.profile else GREY for r in run]
            boxes(strip, (turn - 0.46, turn + 0.46), (0, heights), colours)

    grid = {"nrows": 1 + len(runs), "sharex": True, "height_ratios": [4, *[1] * len(runs)]}
    return Plot("Scores and routes, turn by turn", 3.9, backdrop, overlay, (len(routes), *runs), grid)
