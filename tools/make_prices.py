"""Renew the bundled prices, and report where Pi's catalogue and genai-prices disagree.

Run as `python -m tools.make_prices`, after `.ci/install-pi`. It writes routerlib/catalogue/prices.json from Pi's
catalogue, and renews the prices in fixtures/models.json. Where genai-prices dates a price, both files get that of
`PRICE_DAY`.
"""

import json
import os
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from routerlib.catalogue.dated import MAKERS, Listing, makers_listing
from routerlib.catalogue.prices import PRICE_DAY, PRICE_TIME, dated_listing
from routerlib.router.models import Model, Rates, as_model, unlimited

ROOT = Path(__file__).parents[1]
TOOLS = Path(os.environ.get("ROUTERLIB_PI_TOOLS") or ROOT / ".ci/tools").absolute()
PACKAGES = TOOLS / "node_modules/@earendil-works"
FIELDS = ("provider", "id", "reasoning", "thinkingLevelMap", "cost", "contextWindow", "input", "promptCache")
Json = dict[str, Any]


def pi_catalogue() -> list[Json]:
    """Pi's models, with the fields that routing reads."""
    module = json.dumps((PACKAGES / "pi-ai/dist/models.generated.js").as_uri())
    script = (
        f"import {{MODELS}} from {module}; console.log(JSON.stringify(Object.values(MODELS).flatMap(Object.values)))"
    )
    rows = []
    for model in json.loads(subprocess.check_output([TOOLS / "node/bin/node", "--input-type=module", "-e", script])):
        row = {field: model[field] for field in FIELDS if model.get(field) is not None}
        if model.get("compat", {}).get("supportsMidConvoEffort"):
            row["supportsMidConvoEffort"] = True
        rows.append(row)
    return rows


def _in_force(rates: Rates) -> tuple[Rates, ...]:
    return unlimited("any", "model", rates).tiers


def _as_pi_writes(rates: Rates) -> Json:
    cost: Json = msgspec.to_builtins(rates)
    cost["tiers"] = [_as_pi_writes(tier) for tier in rates.tiers or ()]
    return {key: value for key, value in cost.items() if value or key not in ("tiers", "inputTokensAbove")}


def _overruling(model: Model) -> Listing | None:
    """The listing by which Pi's price of a model had ended by PRICE_DAY, if there is one."""
    listing = dated_listing(model) if model.tiers else None
    return listing if listing and not listing.agrees(model.tiers[0], PRICE_TIME) else None


def on_price_day(row: Json) -> Json:
    """A model of Pi's with the price of PRICE_DAY."""
    model = as_model(row)
    listing = _overruling(model)
    return row | {"cost": _as_pi_writes(listing.rates(PRICE_TIME))} if listing else row


def _shown(tiers: Iterable[Rates]) -> str:
    return ", then ".join(f"{t.input:g}/{t.output:g}/{t.cache_read:g}/{t.cache_write:g}" for t in tiers)


def disagreements(models: Iterable[Model]) -> Iterator[str]:
    """A line for each model that the two lists price differently on PRICE_DAY, with the one that is used."""
    for model in models:
        if not model.tiers:
            continue
        dated = _overruling(model)
        listing = dated or (makers_listing(model.id) if model.provider in MAKERS else None)
        if listing is None:
            continue
        ours, theirs = _shown(model.tiers), _shown(_in_force(listing.rates(PRICE_TIME)))
        if ours != theirs:
            yield f"{model.identity}: Pi {ours}; genai-prices {theirs}; using {'genai-prices' if dated else 'Pi'}"


def write(path: Path, source: str, rows: Iterable[Json]) -> None:
    lines = ",\n".join(json.dumps(on_price_day(row), separators=(",", ":")) for row in rows)
    path.write_text(f'{{"source":"{source}","models":[\n{lines}\n]}}\n')


def main() -> None:
    rows = pi_catalogue()
    print(f"Input, output, cache read and cache write, in USD per million tokens on {PRICE_DAY}:")
    print(*disagreements(map(as_model, rows)), sep="\n")

    version = json.loads((PACKAGES / "pi-coding-agent/package.json").read_text())["version"]
    source = (
        f"Figures from the model catalogue of Pi {version}, and from genai-prices where that dates a price. "
        f"Prices are USD per million tokens on {PRICE_DAY}."
    )
    write(ROOT / "routerlib/catalogue/prices.json", source, rows)

    common = ROOT / "fixtures/models.json"
    costs = {(row["provider"], row["id"]): row["cost"] for row in rows}
    kept = json.loads(common.read_text())["models"]
    write(common, source, (row | {"cost": costs.get((row["provider"], row["id"]), row["cost"])} for row in kept))


if __name__ == "__main__":
    main()
