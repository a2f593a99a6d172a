"""Sentences about a notebook's data and settings."""

import json
from typing import Any

from routerlib.plumbing.amounts import listed
from routerlib.plumbing.display import excerpt
from routerlib.plumbing.files import project
from routerlib.router.settings import layer_files, model_variables
from routerlib.tuning.settings_file import differences
from routerlib.views.lab.given import Given
from routerlib.views.widgets.state import NotebookState, starting_settings


def on_source(given: Given) -> str:
    text = "" if given.sample else f"It was read from {listed([*given.data, *given.not_kept])}."
    limits = [f"{word} {given.dates[word]}" for word in ("since", "until") if word in given.dates]
    return f"{text} Only the work {listed(limits)} is taken." if limits else text


def setting_value(key: str, value: Any) -> str:
    if value is None:
        return "unset"
    if key == "weights":
        return "refitted weights"
    if callable(value):
        return "your own function"
    return value if isinstance(value, str) else excerpt(json.dumps(value, ensure_ascii=False), 200)


def _on_starting(state: NotebookState) -> str:
    if state.settings_file:
        return f"The settings come from the file that you chose, {state.settings_file}."
    if state.config:
        return "The settings are those that the first cell gives."
    if differences(state.starting, starting_settings(None)):
        return "Pi's settings have changed since this notebook read them. Run all cells to take in the new ones."
    if layers := [*(str(path) for path in layer_files(project()) if path.exists()), *model_variables()]:
        return f"The settings are the ones that Pi reads, from {listed(layers)}."
    return "You have no settings file, so the settings are the defaults."


def on_settings(state: NotebookState) -> str:
    """Where the settings came from, and what the user has done to them."""
    sentences = [_on_starting(state)]
    if moved := differences(state.settings, state.starting):
        changes = [f"{key} to {setting_value(key, value)}" for key, value in moved.items()]
        sentences.append(f"In this notebook you have changed {listed(changes)}.")
    if state.unavailable:
        models = "model" if len(state.unavailable) == 1 else "models"
        sentences.append(f"You have taken away the {listed(state.unavailable)} {models}.")
    return " ".join(sentences)
