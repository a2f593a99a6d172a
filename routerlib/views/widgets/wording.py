"""Sentences about a notebook's data and settings."""

import json
from collections.abc import Iterable
from typing import Any

from routerlib.plumbing.display import excerpt
from routerlib.plumbing.files import project
from routerlib.router.settings import layer_files, model_variables
from routerlib.views.widgets.source import Source
from routerlib.views.widgets.state import State


def listed(names: Iterable[object]) -> str:
    *others, last = map(str, names)
    return f"{', '.join(others)} and {last}" if others else last


def on_source(source: Source) -> str:
    text = f"It was read from {listed([*source.paths, *source.not_on_disk])}."
    limits = [f"{word} {source.dates[word]}" for word in ("since", "until") if word in source.dates]
    return f"{text} Only the work {listed(limits)} is taken." if limits else text


def setting_value(key: str, value: Any) -> str:
    if value is None:
        return "unset"
    if key == "weights":
        return "refitted weights"
    if callable(value):
        return "your own function"
    return value if isinstance(value, str) else excerpt(json.dumps(value, ensure_ascii=False), 200)


def on_settings(state: State) -> str:
    """Where the settings came from, and all that the user has done to them."""
    layers = [*(path for path in layer_files(project()) if path.exists()), *model_variables()]
    if state.settings_file:
        sentences = [f"The settings come from the file that you chose, {state.settings_file}."]
    elif layers:
        sentences = [f"The settings are the ones that Pi reads, from {listed(layers)}."]
    else:
        sentences = ["You have no settings file, so the settings are the defaults."]
    if state.edits:
        changes = (f"{key} to {setting_value(key, value)}" for key, value in state.edits.items())
        sentences.append(f"In this notebook you have changed {listed(changes)}.")
    if state.sample_refit:
        sentences.append("The classifier has been refitted on the sample.")
    if state.unavailable:
        models = "model" if len(state.unavailable) == 1 else "models"
        sentences.append(f"You have taken away the {listed(state.unavailable)} {models}.")
    if state.choice.ruled_out:
        sentences.append(f"You have ruled out {listed(state.choice.ruled_out)}.")
    if state.choice.trade:
        sentences.append(f"You would give up {state.choice.trade:.0%} of quality to save money.")
    if state.choice.thinking:
        sentences.append(f"Where the logs name no thinking level, it is taken to be {state.choice.thinking}.")
    return " ".join(sentences)
