"""Write routerlib/context/sizes.csv from the real compactions in some logs.

    python tools/measure_compactions.py FOLDER...

The shipped file comes from the 27 teams' logs that docs/evidence.md describes.
"""

import sys

import pandas as pd

import routerlib
from routerlib.context.sizes import SHIPPED, measured_sizes, spread_of
from routerlib.context.threads import Threads

# Those logs hold no request for a summary, so its two sizes are assumed, each as the mean, cheap and dear case.
# A compaction there takes about a minute and a half, in which a model writes some 5,000 tokens.
SUMMARY = [5000, 2500, 10_000]
# Claude Code and Codex ask for it at the end of the conversation, which is cached. Pi sends a shortened transcript.
RESENT = {"Claude Code": [0, 0, 0], "Codex": [0, 0, 0], "other": [0.5, 0.25, 1]}


def shipped_from(measured):
    """The sizes by agent and case. Any other agent gets those of all compactions."""
    tables = {}
    for agent, resent in RESENT.items():
        own = measured if agent == "other" else measured[measured.index == agent]
        tables[agent] = spread_of(own).round(-2).assign(summary=SUMMARY, resent=resent)
    return pd.concat(tables, names=["agent", "case"])


if __name__ == "__main__":
    measured = measured_sizes(Threads(routerlib.load(*sys.argv[1:])))
    print(measured.groupby(level=0).count())
    shipped_from(measured).to_csv(SHIPPED, float_format="%g", lineterminator="\n")
