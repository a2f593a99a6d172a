"""Check the replay against conversations that really compacted.

    python -m tools.check_compaction TEAM...

Each TEAM is a folder of logs. A conversation's compactions are undone, and it is then replayed at the threshold at
which it ran, with sizes from the other teams alone. docs/evidence.md has the figures for the 27 teams.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import routerlib
from routerlib.context.replay import ContextReplay
from routerlib.context.sizes import measured_sizes, sizes_of
from routerlib.context.threads import Threads, resized
from routerlib.plumbing.memo import Memo
from tools.measure_compactions import shipped_from


def undone(threads, rows):
    """A history of these requests of one thread, in which the context never drops and the cache stays warm.

    What the agent read again stays in, as we cannot tell it from new work. The replay then charges for it a second
    time, which the column `reread_once` leaves out.
    """
    requests, restarts, context = threads.requests[rows], threads.restarts[rows], threads.context[rows]
    kept = np.cumsum(-np.diff(context, prepend=0) * restarts)
    fresh = (context - requests["cache_read"]) * ~restarts
    was_cold = ~restarts & (threads.lost[rows] > requests["cache_read"])
    reads = context - fresh + kept * ~was_cold
    records = replace(threads.history.records, requests=resized(requests, context + kept, reads, threads.writes[rows]))
    return replace(threads.history, records=records, memo=Memo())


def replayed(threads, shipped):
    """For each conversation that compacted: its real cost and compactions, and those of the replay."""
    for first in np.unique(threads.first[threads.restarts & (threads.requests["child"] == 0)]):
        rows = threads.first == first
        restarts = threads.restarts & rows
        threshold = threads.context[threads.previous][restarts].max()
        whole = Threads(undone(threads, rows))
        assert not whole.restarts.any()
        replay = ContextReplay.as_run(whole, sizes_of(whole, shipped)).compacting_at(threshold)
        costs, compactions = replay.compacted()
        once, _ = replace(replay, sizes=sizes_of(whole, shipped.assign(reread=0))).compacted()
        yield {
            "agent": threads.agent[first],
            "real": threads.cost[rows].sum(),
            "undone": whole.cost.sum(),
            "replayed": costs[0].sum(),
            "reread_once": once[0].sum(),
            "low": costs.sum(axis=1).min(),
            "high": costs.sum(axis=1).max(),
            "real_compactions": restarts.sum(),
            "compactions": compactions,
        }


def check(folders):
    """A row for each conversation that compacted."""
    teams = {folder.name: Threads(routerlib.load(folder)) for folder in folders}
    measured = {name: measured_sizes(threads) for name, threads in teams.items()}
    rows = []
    for name, threads in teams.items():
        of_others = pd.concat(sizes for other, sizes in measured.items() if other != name)
        rows += [row | {"team": name} for row in replayed(threads, shipped_from(of_others))]
    return pd.DataFrame(rows)


if __name__ == "__main__":
    table = check(map(Path, sys.argv[1:])).assign(conversations=1)
    for sums in (table.groupby("team"), table.groupby("agent"), table.groupby(lambda _: "all")):
        print(sums.sum(numeric_only=True).eval("error = replayed / real - 1").round(3).to_string(), end="\n\n")
    errors = (table["replayed"] / table["real"] - 1).abs()
    print(f"One conversation: median error {errors.median():.1%}; {(errors <= 0.1).mean():.0%} are within 10%")
