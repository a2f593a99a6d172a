"""Reading a user's file of models, in any shape that Pi reads or gives."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from routerlib.catalogue.prices import listed
from routerlib.errors import checked
from routerlib.plumbing.files import located, parse_json, read_json
from routerlib.router.models import Model, as_model, as_models, respelt_model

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


def _completed(entry: object, place: str) -> Model:
    """An entry that gives a price need not repeat a known model's levels and limits. What it leaves out stays."""
    model = as_model(entry, place)
    known = listed(model.provider, model.id)
    if known is None or not isinstance(entry, Mapping):
        return model
    written = respelt_model(entry, place).keys() | {"cost"}
    missing = [field.name for field in msgspec.structs.fields(Model) if field.encode_name not in written]
    return msgspec.structs.replace(model, **{name: getattr(known, name) for name in missing})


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
