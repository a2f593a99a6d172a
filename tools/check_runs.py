"""Check how well a few tasks foretell the cost ratio and the change in quality over all of a source's tasks.

    python -m tools.check_runs DATA-FOLDER

Each setting in turn is what a team runs today, and `routerlib.options` prices all the others from the drawn tasks.
The source is left out of the published fit. This prints the figures that docs/evidence.md reports.
"""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
import pandas as pd

import routerlib
from routerlib.catalogue.measured import measured
from routerlib.catalogue.names import canonical
from routerlib.choosing.runs.models import models_run
from routerlib.history.history import History
from tests.logs import PiLog
from tools.fit_use import fit, read_runs

FACTORS = (1, 2, 0.5)  # on the costs of today's model, as for a team whose work is unlike the benchmarks
SOURCES = {"openhands-index": (20, 10), "swebench": (20, 20), "shallowswe": (9, 3)}  # tasks in a draw, and draws


@contextmanager
def _left_out(data: Path, source: str) -> Iterator[None]:
    """Let `measured()` give a fit that has not seen the source."""
    others = fit(read_runs(data / "runs.csv").query("source != @source"))
    measured.cache_clear()
    with patch.object(msgspec.json, "decode", return_value=others):
        measured()
    try:
        yield
    finally:
        measured.cache_clear()


def _task_runs(data: Path, source: str) -> pd.DataFrame:
    """Runs that state no level are given one, so that the team's logs can name the same."""
    if source == "swebench":
        runs = routerlib.load_runs(data / "swebench-verified.jsonl")
    else:
        runs = routerlib.load_runs(pd.read_csv(data / "task-runs.csv").query("source == @source"))
    return runs.fillna({"thinking": "high"})


def _team_on(runs: pd.DataFrame) -> History:
    """The logs of a team that runs the one setting of these runs."""
    [model] = models_run(runs, [], [])
    log = PiLog().prompt("Fix the parser")
    log.reply(5_000, 95_000, output=1_200, model=model.identity, level=runs["thinking"].iloc[0], rates=(1, 5, 0.1, 1))
    with tempfile.TemporaryDirectory() as folder:
        return routerlib.load(log.save(Path(folder, "log.jsonl")))


def _misses(history: History, today: tuple[str, str], runs: pd.DataFrame, drawn: pd.Series) -> Iterator[dict]:
    """For each other setting: how far the option's cost was off, as a logarithm, and whether its ranges held."""
    table = routerlib.options(history, runs=runs[runs["task"].isin(drawn)])
    [now] = table.query("option == 'as run'")["expected"]
    options = {
        (canonical(row.model.partition("/")[2]), row.thinking): row for row in table.dropna(subset="model").itertuples()
    }
    costs, solved = (runs.pivot_table(name, "task", ["model", "thinking"]) for name in ("cost", "solved"))
    for model, level in costs.columns.drop(today):
        old, new = costs[[today, (model, level)]].dropna().sum()
        cost, quality = now * new / old, (solved[model, level] - solved[today]).mean()
        option = options[canonical(model), level]
        yield {
            "miss": abs(np.log(option.expected / cost)),
            "cost in range": option.low <= cost <= option.high,
            "quality in range": option.quality_low <= quality <= option.quality_high,
        }


def check(data: Path, source: str, tasks: int, draws: int) -> pd.DataFrame:
    """A row for each of FACTORS. A miss is the median factor by which a cost ratio was off."""
    runs = _task_runs(data, source)
    rng = np.random.default_rng(0)
    rows = []
    with _left_out(data, source):
        for today, own in runs.groupby(["model", "thinking"]):
            history = _team_on(own)
            for factor in FACTORS * draws:
                scaled = runs.assign(cost=runs["cost"].mask(runs.index.isin(own.index), runs["cost"] * factor))
                drawn = rng.choice(runs["task"].unique(), tasks, replace=False)
                rows += [row | {"factor": factor} for row in _misses(history, today, scaled, drawn)]
    results = pd.DataFrame(rows).groupby("factor")
    return results.mean(skipna=False).assign(miss=np.exp(results["miss"].median()), pairs=results.size())


if __name__ == "__main__":
    for source, (tasks, draws) in SOURCES.items():
        scores = check(Path(sys.argv[1]), source, tasks, draws)
        print(f"{tasks} tasks of {source}", scores.round(3).to_string(), sep="\n")
