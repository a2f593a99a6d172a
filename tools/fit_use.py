"""Fit how much each model and level uses and solves, from published runs, and check the fit.

tools/renew.py calls this to write routerlib/catalogue/measured.json and print the figures of docs/evidence.md.
Rows with one source, task set and harness form a *group*. They ran the same tasks, so only differences within a group
count.
"""

import json
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import pandas as pd
from msgspec.structs import replace

from routerlib.catalogue import measured
from routerlib.catalogue.agents import CLAUDE_CODE, UNKNOWN_AGENT
from routerlib.catalogue.ladder import predecessor
from routerlib.catalogue.measured import (
    FRESH,
    MEASURED_LEVELS,
    STEPS,
    Doubt,
    Measure,
    Measured,
    ModelAtLevel,
    typical_price,
)
from routerlib.catalogue.names import standing_of
from routerlib.router.models import Level

Array = np.ndarray[Any, Any]
FILE = Path(measured.__file__).with_suffix(".json")
CREDIT = (
    "Fitted by tools/fit_use.py on figures published by ShallowSWE (George Lydakis, CC BY 4.0), DeepSWE (Datacurve), "
    "CursorBench (Cursor), VulcanBench (Morgan Linton), the OpenHands Index, the SWE-bench team (CC BY-NC 4.0), "
    "aarora79's agentic-coding-harness-benchmarks, GHA-bench (Adam Daniel), Fabio Akita's llm-coding-benchmark and "
    "hama-jp's gpt6-luna-effort-bench."
)
COVERAGE = 0.8
USUAL_PRICES = 1, 0.1, 5  # of input, cache reads and output, relative to one another
USUAL_TASKS = 100  # for a source that does not say how many it has
SHARED_LUCK = 0.7  # the part of a model's luck on a set of tasks that all of its levels share
LEAST_GAIN = 0.005  # in the share solved, for a step of level; the fitted curve would turn down for some models
FREE = 10  # a spread so wide that the data alone decide


def _unstated_level(model: str) -> Level:
    """That of a run which names none: Claude's own default, or that of OpenAI's API."""
    return (CLAUDE_CODE if model.startswith("claude") else UNKNOWN_AGENT).default_level(model)


def read_runs(path: Path) -> pd.DataFrame:
    """The published runs, each with its level, its place in its maker's range, and its use with prices divided out."""
    runs = pd.read_csv(path)
    runs["group"] = runs.groupby(["source", "task_set", "harness"]).ngroup()
    runs["level"] = runs["level"].fillna(runs["model"].map(_unstated_level))
    runs["tasks"] = runs["tasks"].fillna(USUAL_TASKS)
    runs["steps"] = runs["level"].map(STEPS) - STEPS["high"]
    places = [standing_of(name) for name in runs["model"]]
    runs["family"] = [place.family for place in places]
    runs["tier"] = [f"{place.family} {place.tier}" for place in places]
    runs["version"] = [float(".".join(map(str, place.version))) for place in places]

    by_cost = runs["cost"] / typical_price(runs["price_input"], runs["price_cache_read"], runs["price_output"])
    fresh, cached, output = USUAL_PRICES
    usual_cost = (runs["input"] * (FRESH * fresh + (1 - FRESH) * cached) + runs["output"] * output) / 1e6
    runs["use"] = by_cost.fillna(usual_cost / typical_price(*USUAL_PRICES))
    runs["has_cost"] = by_cost.notna()
    return runs


def _marks(column: "pd.Series[Any]", names: "pd.Series[Any]") -> Array:
    """A column of zeros and ones for each of the names."""
    return np.equal.outer(column.to_numpy(), names.unique()).astype(float)


def _shared(runs: pd.DataFrame, *columns: str) -> Array:
    """For each two rows, 1 if they agree in these columns."""
    numbers = runs.groupby(list(columns)).ngroup().to_numpy()
    return np.equal.outer(numbers, numbers).astype(float)


def _noise(runs: pd.DataFrame) -> Array:
    """The covariance of what does not carry over to other work, so that many rows of one source count as few."""
    steps = runs["steps"].to_numpy()
    of_tasks = FREE**2 * _shared(runs, "group")
    of_levels = 0.2**2 * _shared(runs, "group") * np.outer(steps, steps)
    of_models = 0.2**2 * (_shared(runs, "source", "model") + _shared(runs, "group", "model"))
    return of_tasks + of_levels + of_models + 0.15**2 * np.eye(len(runs))


def _shrunk(terms: Array, observed: Array, noise: Array) -> Array:
    """The weights of a ridge regression with correlated noise. Each term comes scaled by how large it may well be."""
    weighted = np.linalg.solve(noise, terms).T
    return np.linalg.solve(weighted @ terms + np.eye(terms.shape[1]), weighted @ observed)


def _use_terms(rows: pd.DataFrame, known: pd.DataFrame) -> Array:
    """The logarithm of use is a step of level, plus a factor and a step of the model's tier, and of the model."""
    steps = rows[["steps"]].to_numpy()
    model, tier = _marks(rows["model"], known["model"]), _marks(rows["tier"], known["tier"])
    return np.hstack([FREE * steps, 0.2 * tier, 0.25 * model, 0.08 * tier * steps, 0.06 * model * steps])


def _solved_terms(rows: pd.DataFrame, known: pd.DataFrame) -> Array:
    """The log odds of solving have the same terms, gains that fall off at high levels, and a trend over versions."""
    steps = rows[["steps"]].to_numpy()
    model, tier = _marks(rows["model"], known["model"]), _marks(rows["tier"], known["tier"])
    newness = rows["version"] - rows["family"].map(known.groupby("family")["version"].mean()).fillna(rows["version"])
    trend = newness.to_numpy()[:, None]
    return np.hstack([FREE * steps, steps**2, trend, 0.6 * tier, 0.6 * model, 0.1 * model * steps])


def _at_each_level(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each model at each of MEASURED_LEVELS."""
    steps = pd.DataFrame({"steps": [STEPS[level] - STEPS["high"] for level in MEASURED_LEVELS]})
    return runs.drop_duplicates("model").drop(columns="steps").merge(steps, how="cross")


def _fit_use(runs: pd.DataFrame) -> tuple[dict[str, Array], float]:
    """Each model's use at each level, and the factor for a step that is common to all."""
    weights = _shrunk(_use_terms(runs, runs), np.log(runs["use"].to_numpy()), _noise(runs))
    uses = np.exp(_use_terms(_at_each_level(runs), runs) @ weights).reshape(-1, len(MEASURED_LEVELS))
    return dict(zip(runs["model"].unique(), uses, strict=True)), float(np.exp(FREE * weights[0]))


def _judged(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs that tell of quality. Easy tasks do not, since nearly all are solved."""
    return runs[runs["solved"].notna() & (runs["difficulty"] != "easy")]


def _fit_solved(runs: pd.DataFrame) -> dict[str, Array]:
    """The share of hard tasks that each model solves at each level."""
    tasks = runs["tasks"].to_numpy()
    share = (runs["solved"].to_numpy() * tasks + 2) / (tasks + 4)  # to solve all of a few tasks is not perfection
    log_odds = np.log(share / (1 - share))

    # Few tasks leave much to luck, and a model that is lucky with them at one level is mostly so at the others.
    luck = 1 / np.sqrt(tasks * 0.25 * 0.75)  # the spread of the log odds, where a quarter fail
    alike = SHARED_LUCK * _shared(runs, "group", "model") + (1 - SHARED_LUCK) * np.eye(len(runs))
    terms = _solved_terms(runs, runs)
    weights = _shrunk(terms, log_odds, _noise(runs) + alike * np.outer(luck, luck))

    hard = (runs["difficulty"] == "hard").to_numpy()
    hardness = np.median((log_odds - terms @ weights)[hard])
    fitted = (_solved_terms(_at_each_level(runs), runs) @ weights + hardness).reshape(-1, len(MEASURED_LEVELS))
    gains = np.diff(1 / (1 + np.exp(-fitted)), axis=1, prepend=0)
    shares = np.maximum(gains, LEAST_GAIN).cumsum(axis=1)
    return dict(zip(runs["model"].unique(), shares, strict=True))


def _evidence(runs: pd.DataFrame) -> float:
    """How many sources stand behind these runs. One with fewer than USUAL_TASKS counts as a part of a source."""
    tasks = runs.groupby("source")["tasks"].max()
    return round(float(np.sqrt(np.minimum(tasks / USUAL_TASKS, 1)).sum()), 2)


def _estimates(runs: pd.DataFrame) -> Measured:
    """The fit, with doubts of 1."""
    judged = _judged(runs)
    uses, step = _fit_use(runs)
    solved = _fit_solved(judged)
    models = {}
    for name, own in runs.groupby("model"):
        low, medium = uses[name][:2]
        models[name] = Measure(
            use=round(float(low), 3),
            step=round(float(medium / low), 3),
            sources=own["source"].nunique(),
            levels=tuple(level for level in MEASURED_LEVELS if level in set(own["level"])),
            solved=tuple(round(float(share), 3) for share in solved.get(name, ())),
            solved_sources=_evidence(judged[judged["model"] == name]),
        )
    usual_solved = tuple(round(float(share), 3) for share in np.mean(list(solved.values()), axis=0))
    usual = Measure(use=1, step=round(step, 3), sources=0, levels=(), solved=usual_solved)
    return Measured(CREDIT, usual, Doubt(1, 1), Doubt(1, 1), models)


def _pairs(group: pd.DataFrame, table: Measured, model: str | None = None) -> Iterator[dict[str, Any]]:
    """Each two priced rows of a group: what the table expects of the change, and what was published.

    With a `model`, only the pairs that it is in.
    """
    for old, new in combinations(group[group["has_cost"]].itertuples(), 2):
        if model not in (None, old.model, new.model):
            continue
        change = ModelAtLevel(old.model, old.level), ModelAtLevel(new.model, new.level)
        use, quality = table.use(*change), table.quality(*change)
        yield {
            "source": old.source,
            "same_family": old.family == new.family,
            "same_model": old.model == new.model,
            "sources": min(table.sources(old.model), table.sources(new.model)),
            "borrowers": table.borrowers(old.model, new.model),
            "steps": abs(new.steps - old.steps),
            "use": np.log(new.use / old.use),
            "expected_use": np.log(use.value),
            "use_doubt": np.log(use.high / use.value),
            "solved": new.solved - old.solved if old.difficulty == "hard" else np.nan,
            "expected_solved": quality.value if table.has_quality(old.model) else np.nan,
            "solved_doubt": max(quality.high - quality.value, quality.value - quality.low),
        }


class HeldOut(NamedTuple):
    """Some published runs, and a fit that saw none of them."""

    unseen: pd.DataFrame
    table: Measured
    model: str | None = None  # that was left out of every source


def _sources_left_out(runs: pd.DataFrame) -> list[HeldOut]:
    return [HeldOut(own, _estimates(runs[runs["source"] != source])) for source, own in runs.groupby("source")]


def _without_borrowing(each: HeldOut) -> HeldOut:
    """The models that the fit did not see lose their place in a tier, and so stand for models with no predecessor."""
    names = each.unseen["model"]
    return each._replace(unseen=each.unseen.assign(model=names.where(names.isin(each.table.models), "other " + names)))


def _models_left_out(runs: pd.DataFrame) -> list[HeldOut]:
    """Each model as if it were new. The source that judges it is left out too, as a user's own work is."""
    held_out = []
    for (model, source), _ in runs.groupby(["model", "source"]):
        others = runs[(runs["model"] != model) & (runs["source"] != source)]
        if predecessor(str(model), others["model"]):
            held_out.append(HeldOut(runs[runs["source"] == source], _estimates(others), str(model)))
    return held_out


def _judged_pairs(held_out: list[HeldOut], use_doubt: Doubt, solved_doubt: Doubt) -> pd.DataFrame:
    """All pairs of the unseen runs, with how far each was missed."""
    pairs = []
    for each in held_out:
        table = replace(each.table, use_doubt=use_doubt, solved_doubt=solved_doubt)
        pairs += [pair for _, group in each.unseen.groupby("group") for pair in _pairs(group, table, each.model)]
    frame = pd.DataFrame(pairs)
    return frame.assign(
        use_miss=(frame["use"] - frame["expected_use"]).abs(),
        solved_miss=(frame["solved"] - frame["expected_solved"]).abs(),
    )


def _widening(pairs: pd.DataFrame, name: str) -> float:
    """The factor on these pairs' ranges at which they hold COVERAGE of the published results.

    It applies twice to a pair of two models that borrow.
    """
    needed = (pairs[f"{name}_miss"] / pairs[f"{name}_doubt"]) ** (1 / pairs["borrowers"].clip(lower=1))
    return float(needed.quantile(COVERAGE))


def _doubts(runs: pd.DataFrame) -> tuple[Doubt, Doubt]:
    """The widths of the ranges of use and of quality, first for measured models, and then for those that borrow."""
    small = 0.01  # so that no range of quality is cut off at -1 or 1
    of_models = "same_family and not same_model"
    held_out = list(map(_without_borrowing, _sources_left_out(runs)))
    levels = _judged_pairs(held_out, Doubt(small, 0), Doubt(small, 0)).query("same_model")
    models = _judged_pairs(held_out, Doubt(0, small), Doubt(0, small)).query(of_models)
    use, solved = (
        Doubt(round(small * _widening(levels, name), 3), round(small * _widening(models, name), 3))
        for name in ("use", "solved")
    )

    borrowing = _judged_pairs(_models_left_out(runs), use, solved)

    def widened(doubt: Doubt, name: str) -> Doubt:
        level, model = (max(_widening(borrowing.query(kind), name), 1) for kind in ("same_model", of_models))
        return replace(doubt, borrowed_level=round(level, 3), borrowed_model=round(model, 3))

    return widened(use, "use"), widened(solved, "solved")


def fit(runs: pd.DataFrame) -> Measured:
    use_doubt, solved_doubt = _doubts(runs)
    return replace(_estimates(runs), use_doubt=use_doubt, solved_doubt=solved_doubt)


def _scores(pairs: pd.DataFrame) -> dict[str, float]:
    judged = pairs[pairs["solved_miss"].notna()]
    unequal = judged[judged["solved"] != 0]
    return {
        "pairs": len(pairs),
        "miss": np.exp(pairs["use_miss"].median()),
        "miss at equal tokens": np.exp(pairs["use"].abs().median()),
        "cost in range": (pairs["use_miss"] <= pairs["use_doubt"]).mean(),
        "hard pairs": len(unequal),
        "ordered rightly": (unequal["solved"] * unequal["expected_solved"] > 0).mean(),
        "quality in range": (judged["solved_miss"] <= judged["solved_doubt"]).mean(),
    }


def check(runs: pd.DataFrame, table: Measured) -> pd.DataFrame:
    """How well each source is foretold by the others. A miss is the median factor by which a cost ratio was off."""
    every_pair = _judged_pairs(_sources_left_out(runs), table.use_doubt, table.solved_doubt)
    pairs = every_pair[every_pair["same_family"]]  # no option moves work to another family
    models = pairs[~pairs["same_model"]]
    borrowing = _judged_pairs(_models_left_out(runs), table.use_doubt, table.solved_doubt).query("same_family")
    kinds = {
        "across families too": every_pair,
        "within a family": pairs,
        "with no borrowed figures": pairs[pairs["borrowers"] == 0],
        "a change of level": pairs[pairs["same_model"]],
        "a change of model": models,
        "a change of model at one level": models[models["steps"] == 0],
        "a model that no other source ran": models[models["sources"] == 0],
        "a model that one other source ran": models[models["sources"] == 1],
        "models that several others ran": models[models["sources"] > 1],
        "a new model, against another": borrowing[~borrowing["same_model"]],
        "a new model, between its levels": borrowing[borrowing["same_model"]],
        **dict(list(pairs.groupby("source"))),
    }
    return pd.DataFrame({name: _scores(each) for name, each in kinds.items()}).T


def as_text(table: Measured) -> str:
    """JSON with a line for each model."""
    head = msgspec.to_builtins(table)
    models = [f"    {json.dumps(name)}: {json.dumps(figures)}" for name, figures in head.pop("models").items()]
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    return "\n".join(["{", *lines, '  "models": {', ",\n".join(models), "  }", "}", ""])


def main(runs: Path) -> None:
    published = read_runs(runs)
    fitted = fit(published)
    FILE.write_text(as_text(fitted), encoding="utf-8")
    print(check(published, fitted).round(3).to_string())
