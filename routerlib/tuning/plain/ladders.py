"""Which models each conversation is replayed on. Work stays with its vendor unless `models` says otherwise."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from routerlib.history.history import History
from routerlib.router.models import PROFILES, Model
from routerlib.router.settings import Settings

BASELINES = tuple(f"always {profile}" for profile in PROFILES)  # each asks for one model of the ladder on every turn


class _FromTheLogs(dict[str, str]):
    """The value of `models` in a result's `config`, where no setting named them and the logs supplied them."""


def names_of(ladder: Sequence[Model]) -> dict[str, str]:
    """A ladder as the `models` setting would give it."""
    return {profile: model.identity for profile, model in zip(PROFILES, ladder, strict=True)}


def on_ladder(settings: Settings, ladder: Sequence[Model]) -> Settings:
    """The settings with these three models for the profiles."""
    return replace(settings, models=names_of(ladder))


def _follows_the_logs(history: History, settings: Settings) -> bool:
    """Whether the models in these settings only stand for the logs' own."""
    return not settings.names_models and history.ladder is not None and settings.models == names_of(history.ladder)


def settings_by_family(history: History, settings: Settings) -> dict[str, Settings]:
    """For each family that has a ladder in the logs, the settings that its conversations are replayed under."""
    if not _follows_the_logs(history, settings):
        return dict.fromkeys(history.ladders, settings)
    return {family: on_ladder(settings, ladder) for family, ladder in history.ladders.items()}


def settings_by_conversation(history: History, settings: Settings) -> list[Settings | None]:
    """The settings of each conversation, or None for one that stays as logged because its family has no ladder.

    A conversation that made no request, such as one of a prompt table, takes the settings as they are.
    """
    count = history.conversation_count
    if not _follows_the_logs(history, settings):
        return [settings] * count
    by_family = settings_by_family(history, settings)
    has_requests = history.by_conversation(history.first_models >= 0) > 0
    return [by_family.get(history.families[index]) if has_requests[index] else settings for index in range(count)]


def config_of(history: History, settings: Settings) -> dict[str, Any]:
    """The settings as a dict that gives the same replay again, though its `models` can show only the main ladder."""
    config = settings.to_json()
    if _follows_the_logs(history, settings):
        config["models"] = _FromTheLogs(config["models"])
    return config


def without_logged_models(history: History, config: Mapping[str, Any]) -> Mapping[str, Any]:
    """The other half of `config_of`: such a dict without its `models`, unless the user has changed them."""
    models = config.get("models")
    if isinstance(models, _FromTheLogs) and history.ladder and models == names_of(history.ladder):
        return {key: value for key, value in config.items() if key != "models"}
    return config
