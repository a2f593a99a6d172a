"""One setting on one history, always beside the three baselines."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from routerlib.config import Settings
from routerlib.history.turns import TOKENS
from routerlib.models import BALANCED, LEVELS, PROFILES
from routerlib.tuning import Array
from routerlib.tuning.bootstrap import MIN_CONVERSATIONS, Interval, ratio
from routerlib.tuning.cost import PARTS
from routerlib.tuning.metrics import blocks, by_conversation, tally
from routerlib.tuning.plan import Plan, knobs_of
from routerlib.tuning.sweep import sweep

SHARES = ("in_range", "false_escalation", "missed_escalation")
POLICY_NAMES = ("router", *(f"always {profile}" for profile in PROFILES))
IN_SAMPLE = (
    "The contextual classifier's weights were fitted on these same prompts, so every figure for it here is "
    "optimistic, held-out ones included. Judge it on other prompts."
)


def known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


class Evaluation:
    """`settings` may differ from the plan's in KNOBS alone. Columns of `routes` and `counts` follow POLICY_NAMES."""

    def __init__(self, plan: Plan, settings: Settings | None = None) -> None:
        self.plan, self.settings = plan, settings or plan.settings
        routed, self.retained = sweep(plan, np.array([knobs_of(self.settings)]))
        self.routes = np.column_stack([routed, np.broadcast_to(plan.baselines, (len(routed), len(PROFILES)))])
        self.profile = plan.route_profile[routed[:, 0]]
        self.counts = tally(plan, self.routes, priced=False)

    @cached_property
    def turn_costs(self) -> Array | None:
        plan, ledger = self.plan, self.plan.ledger
        if ledger is None:
            return None
        spans = (plan.starts[[first, last]] for first, last in blocks(plan.starts, 2**14))  # to spare memory
        parts = ((start, self.routes[start:stop]) for start, stop in spans)
        return np.vstack([ledger.cost(start, plan.route_model[part], plan.route_level[part]) for start, part in parts])

    @cached_property
    def costs(self) -> pd.DataFrame | None:
        """USD by part for each policy, and for the logged models at list prices. NaN is an unknown price."""
        if self.plan.ledger is None:
            return None
        parts = [self.plan.cost_parts(self.routes[:, 0]), *self.plan.fixed_costs]
        table = pd.DataFrame(parts, [*POLICY_NAMES, "logged models"], list(PARTS))
        return table.assign(cost=table[list(TOKENS)].sum(axis=1, skipna=False))

    @property
    def recorded_cost(self) -> float | None:
        """What the logs say was paid, for the requests that say so."""
        return float(np.nansum(self.plan.history.requests["cost"])) or None

    def tokens(self) -> dict[str, int] | None:
        requests = self.plan.history.requests
        return {kind: int(requests[kind].sum(dtype=np.int64)) for kind in TOKENS} if len(requests) else None

    def count(self, name: str, column: int = 0) -> int:
        return int(np.count_nonzero(self.counts[name][:, column]))

    def shares(self, column: int = 0) -> dict[str, float | None]:
        labelled = int(self.plan.labelled.sum())
        return {name: self.count(name, column) / labelled if labelled else None for name in SHARES}

    def figures(self, column: int) -> dict[str, Any]:
        level, low, high = self.plan.route_level[self.routes[:, column]], self.plan.low_level, self.plan.high_level
        thinking = ((level >= low) & (level <= high))[low >= 0]
        costs = {} if self.costs is None else {name: known(self.costs[name].iloc[column]) for name in self.costs}
        return self.shares(column) | {
            "thinking_in_range": float(thinking.mean()) if len(thinking) else None,
            "cost": costs.pop("cost", None),
            "cost_parts": costs or None,
        }

    @cached_property
    def against_balanced(self) -> Interval | None:
        """The router's share in range less that of always-balanced, if enough conversations have labels."""
        labelled = by_conversation(self.plan, self.plan.labelled)
        if np.count_nonzero(labelled) < MIN_CONVERSATIONS:
            return None
        in_range = by_conversation(self.plan, self.counts["in_range"])
        return ratio(in_range[:, 0] - in_range[:, 1 + BALANCED], labelled)

    @cached_property
    def saving(self) -> Interval | None:
        """The share of always-balanced's cost that the router saves, if enough conversations have a known cost."""
        if self.turn_costs is None:
            return None
        router, balanced = by_conversation(self.plan, self.turn_costs[:, [0, 1 + BALANCED]]).T
        if np.isnan(router + balanced).any() or np.count_nonzero(balanced) < MIN_CONVERSATIONS:
            return None
        return ratio(balanced - router, balanced)

    def notes(self) -> list[str]:
        return list(dict.fromkeys([*self.plan.history.notes, *self.caveats()]))

    def caveats(self) -> list[str]:
        """What a reader must know before trusting the figures."""
        history, ledger = self.plan.history, self.plan.ledger
        notes = []
        if history.is_sample:
            notes.append(
                "This is routerlib's sample data: model-written and model-labelled, with made-up usage and outcomes."
            )
        if chosen := self.plan.chosen:
            notes.append(
                f"{chosen:,} labelled turns were chosen because settings disagree on them. They are not a random "
                "sample: the shares compare settings on hard cases and do not describe all of your turns."
            )
        if self.settings.classifier == "contextual" and self.plan.in_sample:
            notes.append(IN_SAMPLE)
        if unrouted := self.count("unrouted"):
            notes.append(f"{unrouted:,} turns are unrouted: no profile's model took them. None counts as in range.")
        if ledger:
            notes.append("Costs assume that every model and thinking level would use the logged number of tokens.")
            if ledger.unpriced:
                notes.append(f"No price is known for {', '.join(ledger.unpriced)}; supply one with --models.")
            if (missing := int(np.isnan(history.requests["cost"]).sum())) not in (0, len(history.requests)):
                notes.append(
                    f"The recorded cost lacks {missing:,} of {len(history.requests):,} requests, which log none."
                )
        return notes

    def to_json(self) -> dict[str, Any]:
        history = self.plan.history
        return {
            "turns": len(history.turns),
            "sessions": len(history.sessions),
            "labelled": int(self.plan.labelled.sum()),
            "chosen_labels": self.plan.chosen,
            **{name: self.count(name) for name in ("switches", "thinking_changes", "unrouted")},
            "profiles": {profile: int((self.profile == index).sum()) for index, profile in enumerate(PROFILES)},
            **self.figures(0),
            "recorded_cost": self.recorded_cost,
            "logged_models_cost": None if self.costs is None else known(self.costs["cost"].iloc[-1]),
            "tokens": self.tokens(),
            "baselines": {profile: self.figures(1 + index) for index, profile in enumerate(PROFILES)},
            "in_range_over_balanced": self.against_balanced and self.against_balanced._asdict(),
            "saving_over_balanced": self.saving and self.saving._asdict(),
            "skipped_lines": history.skipped_lines,
            "notes": self.notes(),
            "warnings": list(self.plan.warnings),
        }

    def errors(self, most: int | None = None) -> pd.DataFrame:
        """The misrouted turns, by their index in the history: the `most` first missed escalations, then false ones."""
        plan, missed = self.plan, self.counts["missed_escalation"][:, 0]
        rows = np.append(np.flatnonzero(missed)[:most], np.flatnonzero(self.counts["false_escalation"][:, 0])[:most])
        columns = {
            "kind": np.where(missed[rows], "missed escalation", "false escalation"),
            "category": [plan.category[row] for row in rows],
            "expected": RANGE_NAMES[plan.low[rows], plan.high[rows]],
            "routed": np.array(PROFILES)[self.profile[rows]],
            "score": plan.score[rows],
        }
        return pd.DataFrame(columns, rows)

    def routes_table(self) -> pd.DataFrame:
        """A row for each turn, with no prompt text."""
        plan, routes = self.plan, self.routes[:, 0]

        def named(names: list[str], indexes: Array) -> "pd.Series[Any]":
            return pd.Series(np.array([*names, None], object)[indexes], dtype=object)

        columns = {
            "category": plan.category,
            "score": plan.score,
            "profile": named(list(PROFILES), self.profile),
            "model": named([model.identity for model in plan.models], plan.route_model[routes]),
            "thinking": named(list(LEVELS), plan.route_level[routes]),
            "retained": self.retained[:, 0],
        }
        return pd.DataFrame(columns)


def range_name(low: int, high: int) -> str:
    return PROFILES[low] if low == high else f"{PROFILES[low]} to {PROFILES[high]}"


RANGE_NAMES = np.array([[range_name(low, high) for high in range(3)] for low in range(3)])


def errors_by_kind(errors: pd.DataFrame) -> pd.DataFrame:
    """Errors counted by kind, category and direction, commonest first."""
    return errors.value_counts(["kind", "category", "expected", "routed"]).reset_index(name="turns")
