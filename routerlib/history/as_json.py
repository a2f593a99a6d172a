"""The bill, for `--json`."""

from routerlib.history.history import History
from routerlib.history.records import TOKENS
from routerlib.plumbing.as_json import Json


def of_usage(history: History) -> Json:
    """The work as it ran."""
    if not history.has_usage:
        return dict.fromkeys(("recorded_cost", "logged_models_cost", "tokens", "bill"))
    bill = history.bill()
    return {
        "recorded_cost": bill["recorded_cost"].sum() or None,
        "logged_models_cost": bill["cost"].sum(min_count=1),
        "tokens": {kind: int(bill[kind].sum()) for kind in TOKENS},
        "bill": {
            "total": bill["cost"].sum(),
            "requests": int(bill["requests"].sum()),
            "unpriced_requests": int(bill["unpriced_requests"].sum()),
            "by_model": bill["cost"].to_dict(),
        },
    }
