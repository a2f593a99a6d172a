"""These have moved."""

from routerlib.tuning.outcomes.words import on_outcomes
from routerlib.tuning.replaying.words import findings, ladder, on_cost, on_labels, sent

__all__ = ["findings", "ladder", "on_cost", "on_labels", "on_outcomes", "sent"]
