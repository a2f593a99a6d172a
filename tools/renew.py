"""Renew all that routerlib knows of models, from the agents in .ci/tools and the installed genai-prices.

    python -m tools.renew [RUNS.csv]

Raise the versions in .ci/install-agents and run that first. With RUNS.csv the measured use is fitted again too.
It reports where Pi and genai-prices disagree. Two things stay to be written by hand: a new tier, in ladder.json, and
the day on which Claude Code retires a model, in agents.json.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Any

import msgspec

from routerlib.catalogue.agents import CLAUDE_CODE, CODEX, Defaults
from routerlib.catalogue.dated import MAKERS, Listing, makers_listing
from routerlib.catalogue.ladder import comes_after, predecessor
from routerlib.catalogue.names import canonical
from routerlib.catalogue.prices import PRICE_TIME, dated_listing
from routerlib.router.families import family_of, release_of
from routerlib.router.models import DEFAULT_MODELS, Model, Rates, as_model, unlimited
from tests.agents.box import TOOLS, Box
from tools import fit_use

LIBRARY = Path(__file__).parents[1] / "routerlib"
PACKAGES = TOOLS / "node_modules/@earendil-works"
FIELDS = ("provider", "id", "name", "reasoning", "thinkingLevelMap", "cost", "contextWindow", "input", "promptCache")
HOMES = {  # the family that each maker's own provider sells
    "openai-codex": "gpt",
    "openai": "gpt",
    "anthropic": "claude",
    "google": "gemini",
    "qwen-token-plan": "qwen",
    "minimax": "minimax",
    "zai": "glm",
    "xiaomi": "mimo",
    "deepseek": "deepseek",
}
NOT_FOR_CODING = re.compile("^gpt-4|healthcare|cyber|robotics|customtools|latest")
STRONGEST_FIRST = "L", "M", "S", "planner", "worker"
Json = dict[str, Any]


def pi_release() -> tuple[str, date]:
    """Its version and its day, which is the price day."""
    changes = (PACKAGES / "pi-coding-agent/CHANGELOG.md").read_text("utf-8")
    version, day = re.findall(r"^## \[([\d.]+)\] - (\S+)", changes, re.MULTILINE)[0]
    return version, date.fromisoformat(day)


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
        if not _is_common(row):
            del row["name"]
        rows.append(row)
    return rows


def _is_common(row: Json) -> bool:
    return HOMES.get(row["provider"], "") == family_of(row["id"]) and not NOT_FOR_CODING.search(row["id"])


def _identity(row: Json) -> str:
    return f"{row['provider']}/{row['id']}"


def _in_force(rates: Rates) -> tuple[Rates, ...]:
    return unlimited("any", "model", rates).tiers


def _as_pi_writes(rates: Rates) -> Json:
    cost: Json = msgspec.to_builtins(rates)
    cost["tiers"] = [_as_pi_writes(tier) for tier in rates.tiers or ()]
    return {key: value for key, value in cost.items() if value or key not in ("tiers", "inputTokensAbove")}


def _overruling(model: Model, when: datetime) -> Listing | None:
    """The listing by which Pi's price of a model had ended by then, or not begun, if there is one."""
    listing = dated_listing(model, when) if model.tiers else None
    return listing if listing and not listing.agrees(model.tiers[0], when) else None


def on_price_day(row: Json, when: datetime = PRICE_TIME) -> Json:
    """A model of Pi's with the price of that time."""
    listing = _overruling(as_model(row), when)
    return row | {"cost": _as_pi_writes(listing.rates(when))} if listing else row


def _shown(tiers: Iterable[Rates]) -> str:
    return ", then ".join(f"{t.input:g}/{t.output:g}/{t.cache_read:g}/{t.cache_write:g}" for t in tiers)


def disagreements(models: Iterable[Model], when: datetime = PRICE_TIME) -> Iterator[str]:
    """A line for each model that the two lists price differently, with the one that is used."""
    for model in models:
        if not model.tiers:
            continue
        dated = _overruling(model, when)
        listing = dated or (makers_listing(model.id) if model.provider in MAKERS else None)
        if listing is None:
            continue
        ours, theirs = _shown(model.tiers), _shown(_in_force(listing.rates(when)))
        if ours != theirs:
            yield f"{model.identity}: Pi {ours}; genai-prices {theirs}; using {'genai-prices' if dated else 'Pi'}"


def _read(name: str) -> Json:
    return json.loads((LIBRARY / name).read_text("utf-8"))


def _table(head: Json, **lists: list[Json]) -> str:
    """JSON with a line for each model."""
    parts = [f"{json.dumps(key)}:{json.dumps(value)}" for key, value in head.items()]
    for key, rows in lists.items():
        lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows)
        parts.append(f'"{key}":[\n{lines}\n]')
    return "{" + ",".join(parts) + "}\n"


def price_tables(rows: list[Json], when: datetime) -> dict[str, str]:
    """The text of each table of prices. A model that Pi has dropped is kept, as old logs name it."""
    rest = _read("catalogue/prices.json")
    before = [*_read("catalogue/models.json")["models"], *rest["models"], *rest.get("dropped", ())]
    on_sale = set(map(_identity, rows))
    dropped = {_identity(row): row for row in before if _identity(row) not in on_sale}
    rows, gone = ([on_price_day(row, when) for row in each] for each in (rows, dropped.values()))

    common = sorted(filter(_is_common, rows), key=lambda row: list(HOMES).index(row["provider"]))
    others = [row for row in rows if not _is_common(row)]
    defaults = [row for name in DEFAULT_MODELS for row in common if _identity(row) == name]
    source = f"Written by tools/renew.py from Pi {pi_release()[0]} and genai-prices. USD per million tokens."
    head = {"source": source, "priceDay": when.date().isoformat()}
    return {
        "catalogue/models.json": _table(head, models=common),
        "catalogue/prices.json": _table(head, models=others, dropped=sorted(gone, key=_identity)),
        "router/default_models.json": _table(head, models=defaults),
    }


def _add_rung(versions: list[Json], model_id: str) -> None:
    """A model that is newer than all of its tier stands where its predecessor does, at the same providers."""
    rungs = {each["id"]: rung for version in versions for rung in version["tiers"] for each in rung["models"]}
    earlier = predecessor(model_id, rungs)
    if earlier is None or any(name == model_id or comes_after(name, model_id) for name in rungs):
        return
    release = release_of(model_id, family_of(model_id))
    models = [each | {"id": model_id} for each in rungs[earlier]["models"] if each["id"] == earlier]
    version = next((each for each in versions if each["version"] == release.version), None)
    if version is None:
        versions.append(version := {"version": release.version, "tiers": []})
        versions.sort(key=lambda each: [int(number) for number in each["version"].split(".")], reverse=True)
    if all(rung["tier"] != "-".join(release.words) for rung in version["tiers"]):
        version["tiers"].append(rungs[earlier] | {"tier": "-".join(release.words), "models": models})
        version["tiers"].sort(key=lambda rung: STRONGEST_FIRST.index(rung.get("size") or rung["class"]))


def delegation_profiles(rows: list[Json]) -> str:
    """The text of the profiles for delegation, with a rung for each new model."""
    profiles = _read("router/delegation/profiles.json")
    for row in filter(_is_common, rows):
        _add_rung(profiles[family_of(row["id"])]["versions"], row["id"])

    def version_text(version: Json) -> str:
        rungs = ",\n".join(f"      {json.dumps(rung)}" for rung in version["tiers"])
        return f'    {{"version": "{version["version"]}", "tiers": [\n{rungs}\n    ]}}'

    def family_text(family: str, profile: Json) -> str:
        versions = ",\n".join(map(version_text, profile["versions"]))
        return f'  "{family}": {{"group": "{profile["group"]}", "versions": [\n{versions}\n  ]}}'

    return "{\n" + ",\n".join(family_text(*each) for each in profiles.items()) + "\n}\n"


def in_codex(box: Box) -> dict[str, Defaults]:
    """From the list of models that Codex ships with."""
    box.run("codex debug models --bundled > models.json")
    listed = json.loads((box.project / "models.json").read_text("utf-8"))["models"]
    return {
        model["slug"]: Defaults(
            level=model["default_reasoning_level"],
            window=model["context_window"],
            ultra=model.get("multi_agent_reasoning_effort", "max"),
            priority=model.get("default_service_tier") == "priority",
            offers_upgrade=model["upgrade"] is not None,
        )
        for model in listed
        if model["visibility"] == "list"
    }


def in_claude_code(box: Box, model_id: str, most: int) -> Defaults:
    """From what Claude Code sends to the mock, and the window that it reports. The model can hold `most` tokens."""
    seen = box.run(f"claude -p --output-format json --model {model_id} hello > result.json")
    (usage,) = json.loads((box.project / "result.json").read_text("utf-8"))["modelUsage"].values()
    level, window = seen[-1].effort, usage["contextWindow"]
    known = CLAUDE_CODE.models.get(model_id)
    return Defaults(level, window, most if most > window else None, retires=known and known.retires)


def agents_table(box: Box, rows: list[Json]) -> str:
    """The text of agents.json."""
    windows = {canonical(row["id"]): row["contextWindow"] for row in rows if row["provider"] == CLAUDE_CODE.provider}
    claudes = {name: in_claude_code(box, name, most) for name, most in windows.items()}
    retired = {name: known for name, known in CLAUDE_CODE.models.items() if known.retires}
    tables = {CLAUDE_CODE.name: retired | claudes, CODEX.name: in_codex(box)}
    parts = []
    for agent, models in msgspec.to_builtins(tables).items():
        lines = ",\n".join(f'    "{name}": {json.dumps(models[name])}' for name in sorted(models))
        parts.append(f'  "{agent}": {{\n{lines}\n  }}')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def tables(box: Box) -> dict[str, str]:
    """The text of each file that follows from the agents, by its path in the library."""
    rows, when = pi_catalogue(), _price_time()
    return price_tables(rows, when) | {
        "router/delegation/profiles.json": delegation_profiles(rows),
        "catalogue/agents.json": agents_table(box, rows),
    }


def _price_time() -> datetime:
    return datetime.combine(pi_release()[1], time(PRICE_TIME.hour), UTC)


def main(runs: str | None = None) -> None:
    print(f"Input, output, cache read and cache write, in USD per million tokens on {_price_time().date()}:")
    print(*disagreements(map(as_model, pi_catalogue()), _price_time()), sep="\n")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in tables(Box(Path(folder))).items():
            (LIBRARY / name).write_text(text, encoding="utf-8")
    if runs:
        fit_use.main(Path(runs))


if __name__ == "__main__":
    main(*sys.argv[1:])
