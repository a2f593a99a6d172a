"""Train the contextual classifier, and print its figures on teams and authors that were held out of the fit.

    python -m tools.train teams.jsonl prompts.jsonl [--write]

A table is JSON Lines with `session`, `prompt`, `min_profile`, `max_profile`, and `team` or `source` (owner/repository).
It may have `previous_reply`, and `requests` and `edit_lines`, which are targets and never inputs.

`--write` trains on all of the prompts, and writes weights.json and vocabulary.json in routerlib/contextual. Do that
after a change to cues.json or words.json. `--apart TEAM...` also scores those teams on a fit that leaves them out.
Training adds the model-written, model-labelled prompts of written_prompts.tsv, which are never scored. A word is
shipped only if at least three real teams or authors use it.
"""

import argparse
import csv
import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from routerlib.contextual import classifier
from routerlib.contextual.classifier import Points, Vocabulary, term_share
from routerlib.contextual.cues import CUES
from routerlib.contextual.features import see
from routerlib.history.heavy import is_heavy
from routerlib.plumbing.arrays import Array
from routerlib.router import rules
from routerlib.router.facts import Facts
from routerlib.router.models import ADVANCED, FAST, PROFILES, default_models
from routerlib.router.reading import Memory
from routerlib.router.selection import Situation
from routerlib.router.settings import Settings, Weights
from routerlib.router.text import Text
from routerlib.router.turn import NEW_SESSION, decide
from routerlib.tuning.learning.fit import Example, solve, stamped

WRITTEN = Path(__file__).with_name("written_prompts.tsv")  # model-written and model-labelled; never scored on
OURS = "written"
FOLDS = 7
MIN_TEAMS = 3  # that must use a term
MIN_POINTS = 1  # a term that moves a score less is left out
CUE_SPREAD, TERM_SPREAD = 3, {"wording": 10, "reply wording": 13}  # how far a weight is expected to be from its prior
# Words that join a negation, a quote or a path to a request, which must add nothing; then names, and oaths.
NEVER_LEARNED = {
    *("a", "an", "the", "in", "of", "to", "it", "but", "do", "not", "dont", "never", "no", "without", "at", "on"),
    *("from", "inside", "acme", "anthropic", "claude", "cloudflare", "coderabbit", "codex", "copilot", "gemini"),
    *("google", "hunter", "openai", "opus", "sonnet", "wrangler", "fuck", "fucking", "hell", "shit"),
}
MEASURES = ("in range", "too low", "advanced-only on advanced")


class Conversation(NamedTuple):
    team: str
    turns: list[Example]


class Row(NamedTuple):
    """A turn that its own cues decide. A term's amount is under `kind/term`."""

    team: str
    turn: Example
    amounts: Points


class Model(NamedTuple):
    points: Points
    vocabulary: Vocabulary


def example(row: dict[str, Any]) -> Example:
    facts = Facts(row["prompt"], row.get("previous_reply"), task_boundary=True)
    heavy = bool(is_heavy(row["requests"], row["edit_lines"])) if "requests" in row else None
    return Example(facts, PROFILES.index(row["min_profile"]), PROFILES.index(row["max_profile"]), heavy)


def load(path: Path) -> list[Conversation]:
    sessions = defaultdict(list)
    for row in map(json.loads, path.read_bytes().splitlines()):
        sessions[row.get("team") or row["source"].split("/")[0], row["session"]].append(example(row))
    return [Conversation(team, turns) for (team, _), turns in sessions.items()]


def written() -> list[Conversation]:
    table = csv.DictReader(WRITTEN.read_text("utf-8").splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE, restval="")
    rows = (row | {"previous_reply": row["previous_reply"].replace("\\n", "\n")} for row in table)
    return [Conversation(OURS, [example(row)]) for row in rows]


def bag(kind: str, terms: list[str], share: float) -> Points:
    """The amount of each term that may be learned, which no path, number or identifier is."""
    words = {term: term.lstrip("^") for term in terms}
    learnable = (term for term in terms if term == "?" or (words[term].isalpha() and words[term] not in NEVER_LEARNED))
    return {f"{kind}/{term}": count * share * term_share(terms) for term, count in Counter(learnable).items()}


def rows_of(conversations: Sequence[Conversation]) -> list[Row]:
    """What a turn takes from its conversation is read with the priors, so it owes nothing to a held-out label."""
    priors, rows = {name: cue["prior"] for name, cue in CUES.items()}, []
    for team, turns in conversations:
        memory: Memory = {}
        for turn in turns:
            seen = see(Text(turn.facts.prompt), turn.facts.previous_reply)
            steps, memory = classifier.weigh(seen, priors, {kind: {} for kind in TERM_SPREAD}, memory)
            amounts = seen.amounts | bag("wording", seen.terms, 1)
            if team == OURS:  # these stand alone, and their replies are too short to say what a real one looks like
                amounts.pop("opens the conversation", None)
            else:
                amounts |= bag("reply wording", seen.reply_terms, seen.reply_share)
            if seen.readable and "continues the task" not in steps:
                rows.append(Row(team, turn, amounts))
    return rows


def common_terms(rows: Sequence[Row]) -> list[str]:
    """Those of several teams, so that no project's or person's name ships."""
    users = defaultdict(set)
    for row in rows:
        for name in row.amounts.keys() - CUES.keys():
            users[name].add(row.team)
    return sorted(name for name, teams in users.items() if len(teams - {OURS}) >= MIN_TEAMS)


def pulls(row: Row) -> list[float]:
    """How hard a turn pulls above the fast and the advanced threshold, and then below each."""
    _, low, high, heavy = row.turn
    assert low is not None and high is not None
    # Labels made with hindsight find work that a prompt does not show, so it takes more to keep those misses rare.
    miss = 1.0 if heavy is None else 2.5
    observed = 0.1 * (heavy is not None and low == FAST)
    up = [miss * (low > FAST) + observed * bool(heavy), 2.0 * (low == ADVANCED)]
    down = [(high == FAST) + observed * (not heavy), 1.45 * (high < ADVANCED)]
    # Our own prompts count for less, above all in English, where real ones are plentiful.
    weight = 1.0 if row.team != OURS else 0.25 if row.turn.facts.prompt.isascii() else 0.75
    return [weight * pull for pull in up + down]


def train(rows: Sequence[Row]) -> Model:
    terms = common_terms(rows)
    priors: dict[str, Any] = {name: (cue["prior"], CUE_SPREAD, *cue["bounds"]) for name, cue in CUES.items()}
    priors |= {name: (0, TERM_SPREAD[name.partition("/")[0]], -100, 100) for name in terms}
    up, down = np.hsplit(np.array([pulls(row) for row in rows]), 2)
    best = solve([row.amounts for row in rows], up, down, priors)
    vocabulary: Vocabulary = {kind: {} for kind in TERM_SPREAD}
    for name in terms:
        kind, _, term = name.partition("/")
        if abs(best[name]) >= MIN_POINTS:
            vocabulary[kind][term] = round(best[name])
    return Model({name: best[name] for name in CUES}, vocabulary)


def held_out_models(tables: Sequence[Sequence[Conversation]], rows: Sequence[Row]) -> dict[str, Model]:
    """For each team, a model whose weights and vocabulary come from other teams. Teams are dealt to folds by size."""
    folds: list[set[str]] = [set() for _ in range(FOLDS)]
    for table in tables:
        sizes = Counter(team for team, turns in table for _ in turns)
        for place, (team, _) in enumerate(sizes.most_common()):
            folds[place % FOLDS].add(team)
    models: dict[str, Model] = {}
    for fold in filter(None, folds):
        models |= dict.fromkeys(fold, train([row for row in rows if row.team not in fold]))
    return models


def replay(turns: Sequence[Example], model: Model | None) -> list[int]:
    """The profiles of whole routes at the default settings. Without a model, those of the rules."""
    settings = Settings(classifier="contextual", weights=Weights(1, model.points)) if model else Settings()
    state, profiles = NEW_SESSION, []
    for facts, *_ in turns:
        if model:
            reading = classifier.classify(facts, settings, state.memory, model.vocabulary)
        else:
            reading = rules.classify(facts, settings, state.memory)
        route = decide(reading, Situation(facts, settings, default_models(), state.turns), state.held)
        state = route.state
        profiles.append(PROFILES.index(route.profile))
    return profiles


def counts(table: Sequence[Conversation], routes: Sequence[Sequence[int]]) -> Array:
    """By conversation and measure: the turns that count towards it, and the turns that could."""
    result = []
    for (_, turns), profiles in zip(table, routes, strict=True):
        (low, high), got = np.array([(turn.low, turn.high) for turn in turns]).T, np.array(profiles)
        hits = (low <= got) & (got <= high), got < low, got[low == ADVANCED] == ADVANCED
        result.append([(hit.sum(), hit.size) for hit in hits])
    return np.array(result)


def line(name: str, counted: Array) -> str:
    """A Markdown row of shares, with 95% bootstrap intervals by conversation."""
    samples = counted[np.random.default_rng(0).integers(len(counted), size=(2000, len(counted)))].sum(axis=1)
    lows, highs = np.percentile(100 * samples[..., 0] / np.maximum(samples[..., 1], 1), [2.5, 97.5], axis=0)
    shares = [hits / max(total, 1) for hits, total in counted.sum(axis=0)]
    cells = (f"{share:.1%} ({low:.0f}-{high:.0f})" for share, low, high in zip(shares, lows, highs, strict=True))
    return f"| {name} | {' | '.join(cells)} |"


def write(model: Model, conversations: Sequence[Conversation]) -> None:
    weights = stamped(model.points, [turns for _, turns in conversations], most_marks=len(conversations))
    for name, value in ("weights.json", msgspec.to_builtins(weights)), ("vocabulary.json", model.vocabulary):
        text = json.dumps(value, indent=2, ensure_ascii=False)
        Path(classifier.__file__).with_name(name).write_text(text + "\n", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--write", action="store_true", help="train on everything, and replace the shipped data")
    parser.add_argument("--apart", nargs="+", default=[], metavar="TEAM", help="also score these on a fit without them")
    arguments = parser.parse_args()
    tables = [load(path) for path in arguments.tables]
    real = [conversation for table in tables for conversation in table]
    rows = rows_of(real + written())
    models = held_out_models(tables, rows)
    for path, table in zip(arguments.tables, tables, strict=True):
        print(f"\n| {path.name} | {' | '.join(MEASURES)} |\n| --- | ---: | ---: | ---: |")
        print(line("contextual", counts(table, [replay(turns, models[team]) for team, turns in table])))
        print(line("rules", counts(table, [replay(turns, None) for _, turns in table])))
        print(line("always balanced", counts(table, [[1] * len(turns) for _, turns in table])))
    if apart := [conversation for conversation in real if conversation.team in arguments.apart]:
        model = train([row for row in rows if row.team not in arguments.apart])
        print(f"\n{line('the teams apart', counts(apart, [replay(turns, model) for _, turns in apart]))}")
    if arguments.write:
        write(train(rows), real)


if __name__ == "__main__":
    main()
