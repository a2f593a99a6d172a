"""What the router solves, beside each single model and beside routing at random."""

from matplotlib.axes import Axes

from routerlib.catalogue.names import model_id
from routerlib.plumbing.canvas import BLUE, GREY, INK, MISSED, Plot
from routerlib.plumbing.shapes import in_percent, label, legend
from routerlib.tuning.outcomes.outcomes import Outcomes


def solved_against_cost(outcomes: Outcomes) -> Plot:
    """What each model, the router and routing at random solve, against what they cost."""

    def backdrop(axes: Axes) -> None:
        curve, singles = outcomes.curve, outcomes.singles
        axes.plot(singles["cost"], singles["solved"], "o", color=GREY, label="one model")
        for row, (name, solved, usd) in enumerate(singles.itertuples()):
            shift = (6, -10 if row % 2 else 4)
            axes.annotate(label(model_id(name)), (usd, solved), xytext=shift, textcoords="offset points", size=8)
        axes.plot(curve["cost"], curve["solved"], color=BLUE, label="by score")
        axes.plot(curve["cost"].iloc[[0, -1]], curve["solved"].iloc[[0, -1]], ":", color=INK, label="at random")
        axes.plot(outcomes.cost, outcomes.random_solved, "x", color=INK, label="best random mix")
        axes.plot(outcomes.cost, outcomes.solved, "*", color=MISSED, markersize=12, label="the router")
        axes.set(xlabel="USD a task", ylabel="solved", xlim=(0, axes.get_xlim()[1] * 1.2))
        axes.margins(y=0.12)
        in_percent(axes.yaxis)
        legend(axes, axes.get_legend_handles_labels()[0])

    return Plot("Tasks solved against cost", 3.4, backdrop)


def gap_recovered(outcomes: Outcomes) -> Plot:
    """`solved_against_cost`, beside the curve whose area is the APGR."""

    def backdrop(left: Axes, right: Axes) -> None:
        solved_against_cost(outcomes).backdrop(left)
        right.plot(outcomes.curve["strong_share"], outcomes.curve["gap_recovered"], color=BLUE)
        right.plot([0, 1], [0, 1], ":", color=INK)
        right.set(xlabel="share sent to the strong model", ylabel="quality gap recovered")
        in_percent(right.xaxis, right.yaxis)

    description = "Tasks solved against cost, and the quality gap recovered as the cut over the score falls"
    return Plot(description, 3.4, backdrop, grid={"ncols": 2, "width_ratios": [3, 2]})
