"""Writing settings into a file that may hold others, and that may be one of Pi's layers."""

import os
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from routerlib.errors import InputError
from routerlib.plumbing.files import project, read_json
from routerlib.plumbing.writing import Kind, locked, write_json
from routerlib.router.settings import DEFAULTS, KEYS, Settings, layer_files, layered, layered_file, model_variables


def _holds_settings(path: Path) -> bool:
    value = read_json(path)
    if not isinstance(value, dict) or "prompt" in value or isinstance(value.get("models"), list):
        return False
    return not value or not KEYS.keys().isdisjoint(value)


SETTINGS = Kind("a settings file", _holds_settings)


def check_writable(values: Mapping[str, Any]) -> None:
    """Refuse settings that no file can hold."""
    if callable(values.get("classifier")):
        raise InputError(
            "these settings cannot be written to a file, because their classifier is a Python function and a file "
            'never names code; choose "rules" or "contextual" first'
        )


def stored(path: Path) -> dict[str, Any]:
    """What a settings file holds; nothing if it is yet to be written."""
    SETTINGS.check(path)
    return dict(read_json(path)) if path.exists() and path.stat().st_size else {}


def _layer_number(path: Path, project: Path | None) -> int | None:
    """How many layer files lie below this one, or None if Pi does not read it."""
    files = [os.path.realpath(file) for file in layer_files(project)]
    return files.index(os.path.realpath(path)) if os.path.realpath(path) in files else None


def is_layer(path: Path, project: Path | None) -> bool:
    return _layer_number(path, project) is not None


def settings_in(path: Path, project: Path | None) -> Settings:
    """The settings that this file gives: over the layers below it if it is one, and else over the defaults."""
    below = layer_files(project)[: _layer_number(path, project) or 0]
    settings = reduce(layered_file, filter(os.path.lexists, below), DEFAULTS)
    return layered(settings, stored(path), str(path))


def differences(settings: Settings, other: Settings) -> dict[str, Any]:
    """The value in `settings` of each key on which the two differ; None where it is unset."""
    values, others = settings.to_json(), other.to_json()
    return {key: values.get(key) for key in KEYS if values.get(key) != others.get(key)}


def save_settings(path: Path, values: Mapping[str, Any]) -> None:
    """Set these keys, remove those that are None, and keep the file's others."""
    check_writable(values)
    with locked(path):
        merged = stored(path) | dict(values)
        write_json(path, {key: value for key, value in merged.items() if value is not None or key not in values})


def save_result(path: Path, settings: Settings, values: Mapping[str, Any]) -> list[str]:
    """Set these keys and return all that were set. A new file also gets the `settings` that they were found under."""
    check_writable(settings.to_json() | dict(values))  # thresholds mean nothing without their classifier
    if not stored(path):
        there = settings_in(path, project())
        own = differences(settings if settings.names_models else replace(settings, models=there.models), there)
        values = {key: value for key, value in own.items() if value is not None} | dict(values)
    save_settings(path, values)
    return list(values)


def overriding(path: Path, project: Path | None, keys: Iterable[str]) -> dict[str, list[str]]:
    """Each layer above this file that gives some of these keys another value, with those keys."""
    number = _layer_number(path, project)
    if number is None:
        return {}
    own = settings_in(path, project)
    above = {str(file): layered_file(own, file) for file in layer_files(project)[number + 1 :] if os.path.lexists(file)}
    above |= {name: layered(own, layer, name) for name, layer in model_variables().items()}
    found = {name: sorted(differences(settings, own).keys() & set(keys)) for name, settings in above.items()}
    return {name: changed for name, changed in found.items() if changed}
