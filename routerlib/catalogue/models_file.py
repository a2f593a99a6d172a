"""Reading a user's file of models, in any shape that Pi reads or gives."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import fields, replace

from routerlib.catalogue.bundled import full_catalogue
from routerlib.catalogue.prices import like_predecessor, listed
from routerlib.errors import InputError, checked
from routerlib.plumbing.files import located, parse_json, read_json
from routerlib.router.models import Model, OwnRates, Rates, as_model, as_models, exact, respelt_model

_STRING = r'("(?:[^"\\]|\\.)*+"?)'
Json = dict[str, Any]


def _parse(content: bytes) -> Any:
    """Pi allows `//` comments and trailing commas here."""
    text = re.sub(rf"{_STRING}|//.*", r"\1", content.decode(json.detect_encoding(content), "replace"))
    return parse_json(re.sub(rf"{_STRING}|,(?=\s*+[]}}])", r"\1", text))


def _of_provider(provider: str, entry: Json, place: str) -> list[Json]:
    """Its `models`, and those that its `modelOverrides` patch, key by key."""
    given = (respelt_model(model, place) for model in checked(entry.get("models", []), list[Any], place))
    models = {str(model.get("id")): model | {"provider": provider} for model in given}
    for name, patch in checked(entry.get("modelOverrides", {}), Json, place).items():
        base: Json = models.get(name) or msgspec.to_builtins(listed(provider, name) or Model(provider, name))
        for key, item in respelt_model(patch, f"{place}.{name}").items():
            base[key] = base[key] | item if isinstance(item, dict) and isinstance(base.get(key), dict) else item
        models[name] = base
    return list(models.values())


def _entries(path: Path) -> Any:
    """The models of a file, as they are written.

    It holds a list of models, `{"models": [...]}`, Pi's answer to `get_available_models`, or its `models.json`.
    """
    value = read_json(path, _parse)
    for key in ("data", "models"):
        if isinstance(value, dict) and key in value:
            value = value[key]
    if isinstance(value, dict) and "providers" in value:
        providers = checked(value["providers"], dict[str, Json], str(path))
        value = [model for name, entry in providers.items() for model in _of_provider(name, entry, f"{path}: {name}")]
    return value or []


def read_models(path: Path) -> tuple[Model, ...]:
    """The models of a file, as Pi would take them."""
    return as_models(_entries(path), str(path))


def _own_rates(written: Json, known: Model | None, place: str) -> OwnRates:
    """A cache price that is left out keeps its listed ratio to the input price.

    A cache write is never free: as in Pi's lists, 0 there means that it costs no more than other input.
    """
    for key in ("input", "output"):
        if key not in written:
            raise InputError(f"{place}: it has no {key} price; write 0 if that is free")
    given = checked(written, Rates, place)
    usual = known.tiers[0] if known and known.tiers else Rates(1, 1, 1, 1)
    scale = given.input / usual.input
    return OwnRates(
        input=given.input,
        output=given.output,
        cache_read=written.get("cacheRead", scale * usual.cache_read),
        cache_write=written.get("cacheWrite", scale * usual.cache_write) or given.input,
        input_tokens_above=given.input_tokens_above,
        tiers=tuple(_own_rates(tier, known, f"{place}.tiers") for tier in written.get("tiers") or ()) or None,
        lacks_cache_price=given.input > 0 and "cacheRead" not in written and not (known and known.tiers),
    )


def _is_own_price(model: Model, written: Json) -> bool:
    """It is not if it says that the price varies, or if it is Pi's, whose zeros mean unknown.

    Pi's is a copy of its catalogue's, or stands in an entry with all the fields that Pi fills in.
    """
    in_pi = exact(model.identity, full_catalogue())
    is_pis = (in_pi and in_pi.cost == model.cost) or {"api", "baseUrl", "maxTokens"} <= written.keys()
    return model.cost is not None and model.cost.input >= 0 and not is_pis


def _completed(entry: object, place: str) -> Model:
    """An entry that gives a price need not repeat a known model's levels and limits. What it leaves out stays."""
    model = as_model(entry, place)
    if not isinstance(entry, Mapping):
        return model
    written = respelt_model(entry, place)
    known = listed(model.provider, model.id) or like_predecessor(model.provider, model.id)
    if written.get("cost") and _is_own_price(model, written):
        model = replace(model, cost=_own_rates(written["cost"], known, f"{place}.cost"))
    if known is None:
        return model
    missing = [field.name for field in fields(Model) if field.encode_name not in {*written, "cost"}]
    return replace(model, **{name: getattr(known, name) for name in missing})


def own_models(given: Iterable[Any]) -> tuple[Model, ...]:
    """The user's own prices, from any mix of files and model objects. A string is a file."""
    models = []
    for number, item in enumerate(given):
        if isinstance(item, str | os.PathLike):
            path = located(item)
            entries = checked(_entries(path), list[Any], f"{path} is not a list of models")
            models += [_completed(entry, f"{path}[{index}]") for index, entry in enumerate(entries)]
        else:
            models.append(_completed(item, f"models[{number}]"))
    return as_models(models)


def require_cache_prices(reading_cache: Iterable[Model]) -> None:
    """These models read from a cache in the logs. To bill that as fresh input could multiply the bill."""
    for model in reading_cache:
        if isinstance(model.cost, OwnRates) and model.cost.lacks_cache_price:
            raise InputError(
                f"{model.identity} read from a cache in these logs, but your price for it has no cacheRead, and no "
                "list has one to scale. Add it, as the input price if cached tokens cost the same."
            )
