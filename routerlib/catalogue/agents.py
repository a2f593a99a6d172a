"""One record for each coding agent: how it runs a model when nothing is set, and the lines that set it.

Nothing here edits an agent's files. The lines are only ever printed, and tests/agents tries them in the real agents.
agents.json holds what Claude Code and Codex do with each of their makers' models.
"""

import json
import math
from collections.abc import Iterable, Mapping
from datetime import date
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from routerlib.catalogue.bundled import dropped_models
from routerlib.catalogue.ladder import predecessor
from routerlib.catalogue.names import canonical, standing_of, unwrapped
from routerlib.router.families import family_of
from routerlib.router.models import LEVELS, Level, Model, exact

MERGE = "Add these keys to those that the file already has."
_CHECK = "Check the model and level that it shows when it starts."


class Instruction(NamedTuple):
    """Lines to put into one of an agent's files."""

    agent: str
    file: str
    lines: str
    note: str

    @property
    def sentence(self) -> str:
        """What to say above the lines."""
        return f"In {self.agent}, edit {self.file}. {self.note}".strip()


class Defaults(msgspec.Struct, frozen=True, rename="camel", omit_defaults=True):
    """How an agent runs one model when nothing else is set."""

    level: Level | None  # None if it sends no level, whatever is set
    window: int | None = None  # tokens; None for a model that it does not know
    long_window: int | None = None  # with `[1m]` after the id, where that gives more
    ultra: Level = "max"  # what Codex sends for its own level `ultra`
    priority: bool = False  # whether it asks for the dearer priority service
    offers_upgrade: bool = False  # whether it opens on an offer of another model
    retires: date | None = None


def as_json(settings: Mapping[str, Any]) -> str:
    """A line for each key. Every odd character of a name is escaped, so that it stays text."""
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in settings.items()]
    return "{\n" + ",\n".join(lines) + "\n}"


class Agent:
    """What is known of an agent. This class itself stands for one of which nothing is, such as that of a table.

    A `model` is given as provider/id, and a `model_id` in any spelling.
    """

    name = ""  # as a history's conversations give it
    harbor_name = ""
    settings_file = ""
    logs = ""  # its usual folder
    family = ""  # of its maker's models
    provider = ""  # under which Pi lists them
    usual_level: Level = "medium"
    new_conversation = ""  # the command that starts one, without leaving the agent
    logs_levels_from = ""  # the first version that does, if older ones are about
    keeps_logs = math.inf  # days
    usual_window = math.inf  # the most that a model with a `long_window` holds without it

    @cached_property
    def models(self) -> dict[str, Defaults]:
        """Those of its maker that it knows, by canonical id."""
        content = Path(__file__).with_name("agents.json").read_bytes()
        return msgspec.json.decode(content, type=dict[str, dict[str, Defaults]]).get(self.name, {})

    def defaults(self, model_id: str) -> Defaults:
        """A model that is newer than this record is taken to run as its predecessor does."""
        name = canonical(model_id)
        return self.models.get(name) or self.models.get(
            predecessor(name, self.models) or "", Defaults(self.usual_level)
        )

    def default_level(self, model_id: str) -> Level:
        """The level at which it starts a model, for logs and published runs that name none."""
        return self.defaults(model_id).level or self.usual_level

    def offers(self, model_id: str) -> bool:
        """Of its maker's models it offers those that it knows, and any that are newer."""
        return family_of(canonical(model_id)) != self.family or self.defaults(model_id).window is not None

    def is_retired(self, model: Model) -> bool:
        """Whether the model is gone, or has a last day. One that is older than all of the agent's own is gone."""
        if not self.models:
            is_dropped = exact(model.identity, dropped_models()) is not None
            return is_dropped or any(each.provider == model.provider and each.is_retired(model) for each in _MAKERS_OWN)
        if known := self.models.get(canonical(model.id)):
            return known.retires is not None
        place = standing_of(model.id)
        return place.family == self.family and all(place.version < standing_of(name).version for name in self.models)

    def as_run(self, model: Model) -> Model:
        """The model with the largest window, and the levels, that it has in this agent."""
        defaults = self.defaults(model.id)
        model = replace(model, context_window=defaults.long_window or defaults.window or model.context_window)
        if defaults.level is None:
            return replace(model, thinking_level_map=dict.fromkeys(LEVELS) | {self.usual_level: self.usual_level})
        return model

    def setting(self, keys: Mapping[str, Any], note: str = "") -> Instruction:
        """The lines that put these keys into its settings."""
        return Instruction(self.name, self.settings_file, as_json(keys), f"{MERGE} {note}".strip())

    def level_set(self, model: str, level: Level | None) -> Level | None:
        """The level, if the agent can set it on this model."""
        return level

    def in_harbor(self, model: str, level: Level | None) -> tuple[str, str | None]:
        """Harbor's words for a model and a level in this agent."""
        return model, self.level_set(model, level)

    def to_run(self, model: str, level: Level, long_window: bool = False) -> Instruction | None:
        """How it is made to start on a model at a level."""
        return None

    def command(self, model: str, level: Level | None, long_window: bool = False) -> list[str]:
        """The launch line for one conversation on a model at a level."""
        return []

    def caution(self, model: str) -> str:
        """What could make it run something other than a launch line says."""
        return ""

    def compacts_at(self, model: Model, long_window: bool = False) -> float:
        """The size at which it compacts a conversation on this model, when nothing is set."""
        return model.most_context

    def compaction_flags(self, tokens: int) -> list[str]:
        """What makes one launch compact at this size."""
        return []

    def to_compact_at(self, tokens: int, models: Iterable[Model]) -> Instruction | None:
        """How it is made to compact a conversation on any of these models when it reaches this size."""
        return None

    def to_cache_for(self, long: bool) -> Instruction | None:
        """How it is made to keep its prompt cache for an hour, or else for five minutes."""
        return None

    def to_leave_fast_mode(self) -> Instruction | None:
        """How it is kept from paying more for a quicker service."""
        return None


def _id(model: str) -> str:
    return model.partition("/")[2]


class _Pi(Agent):
    name = "Pi"
    harbor_name = "pi"
    settings_file = "~/.pi/agent/settings.json"
    logs = "~/.pi/agent/sessions"
    new_conversation = "/new"

    def to_run(self, model: str, level: Level, long_window: bool = False) -> Instruction:
        provider, _, model_id = model.partition("/")
        keys = {"defaultProvider": provider, "defaultModel": model_id, "defaultThinkingLevel": level}
        note = "They lose to `enabledModels` if it lacks this model, and to its entry in `modelThinkingLevels`."
        return self.setting(keys, f"{note} {_CHECK}")

    def command(self, model: str, level: Level | None, long_window: bool = False) -> list[str]:
        return ["pi", "--model", model, *(["--thinking", level] if level else [])]

    def to_compact_at(self, tokens: int, models: Iterable[Model]) -> Instruction | None:
        reserves = {model.identity: int((model.context_window or 0) - tokens) for model in models}
        overrides = {name: {"reserveTokens": reserve} for name, reserve in reserves.items() if reserve > 0}
        note = f"For any other model that you run, add an entry of its window less {tokens:,}."
        return self.setting({"compaction": {"modelOverrides": overrides}}, note) if overrides else None

    def to_cache_for(self, long: bool) -> Instruction:
        lines = f"export PI_CACHE_RETENTION={'long' if long else 'short'}"
        return Instruction(self.name, "your shell's profile", lines, "Pi reads this only from its environment.")


class _ClaudeCode(Agent):
    name = "Claude Code"
    harbor_name = "claude-code"
    settings_file = "~/.claude/settings.json"
    logs = "~/.claude/projects"
    family = "claude"
    provider = "anthropic"
    usual_level = "high"
    new_conversation = "/clear"
    logs_levels_from = "2.1.212"
    keeps_logs = 30  # days, unless `cleanupPeriodDays` says more
    usual_window = 200_000
    compaction_margin = 33_000  # it compacts this far below the end of the window

    def _spelt(self, model: str, long_window: bool) -> str:
        suffix = "[1m]" if long_window and self.defaults(_id(model)).long_window else ""
        name = canonical(_id(model))
        return (name if family_of(name) == self.family else _id(model)) + suffix

    def level_set(self, model: str, level: Level | None) -> Level | None:
        """None below `low` can be set, and none at all on the oldest models."""
        return None if level in ("off", "minimal") or self.defaults(_id(model)).level is None else level

    def to_run(self, model: str, level: Level, long_window: bool = False) -> Instruction:
        """From Opus 5.5 on a user's plain `effortLevel` is ignored, and only the variable can keep `max`."""
        keys: dict[str, Any] = {"model": self._spelt(model, long_window)}
        note = "They lose to an `effortLevel` in a project's settings, and to the variable `CLAUDE_CODE_EFFORT_LEVEL`."
        if level == "max":
            keys["env"] = {"CLAUDE_CODE_EFFORT_LEVEL": level}
            note = "This variable outranks `--effort` and every other setting, so remove it to change the level again."
        elif self.level_set(model, level):
            keys["modelSettings"] = {canonical(_id(model)): {"effortLevel": level}}
        return self.setting(keys, f"{note} On Bedrock, Vertex or a gateway, give `model` its id there. {_CHECK}")

    def command(self, model: str, level: Level | None, long_window: bool = False) -> list[str]:
        effort = ["--effort", str(level)] if self.level_set(model, level) else []
        return ["claude", "--model", self._spelt(model, long_window), *effort]

    def caution(self, model: str) -> str:
        return "Remove `CLAUDE_CODE_EFFORT_LEVEL` if your settings or shell have it, as it outranks `--effort`."

    def compacts_at(self, model: Model, long_window: bool = False) -> float:
        defaults = self.defaults(model.id)
        window = (long_window and defaults.long_window) or defaults.window
        return window - self.compaction_margin if window else model.most_context

    def compaction_flags(self, tokens: int) -> list[str]:
        return ["--autocompact", str(tokens + self.compaction_margin)]

    def to_compact_at(self, tokens: int, models: Iterable[Model]) -> Instruction:
        return self.setting({"autoCompactWindow": tokens + self.compaction_margin})

    def to_cache_for(self, long: bool) -> Instruction:
        return self.setting(
            {"promptCacheTtl": "1h"} if long else {"promptCacheTtl": "5m", "subagentPromptCacheTtl": "5m"}
        )

    def to_leave_fast_mode(self) -> Instruction:
        return self.setting({"fastMode": False})


class _Codex(Agent):
    name = "Codex"
    harbor_name = "codex"
    settings_file = "~/.codex/config.toml"
    logs = "~/.codex/sessions"
    family = "gpt"
    provider = "openai-codex"
    new_conversation = "/new"

    def level_sent(self, model_id: str, effort: str | None) -> Level | None:
        """The level that a model gets for an effort in Codex's log, which has some names of its own."""
        if effort == "ultra":
            return self.defaults(model_id).ultra
        named: dict[str | None, Level] = {"none": "off", "persistent": "max"}
        return named.get(effort) or next((level for level in LEVELS if level == effort), None)

    def in_harbor(self, model: str, level: Level | None) -> tuple[str, str | None]:
        """Only Pi knows the provider `openai-codex`, or one that a user named in Codex's settings."""
        return f"openai/{unwrapped(_id(model))}", self._keys(model, level).get("model_reasoning_effort")

    def _keys(self, model: str, level: Level | None) -> dict[str, str]:
        """Those beside `model`."""
        keys: dict[str, str] = {"model_reasoning_effort": "none" if level == "off" else level} if level else {}
        return keys | {"service_tier": "default"} if self.defaults(_id(model)).priority else keys

    def setting(self, keys: Mapping[str, Any], note: str = "") -> Instruction:
        lines = "\n".join(f"{key} = {json.dumps(value)}" for key, value in keys.items())
        merge = "Put these lines above the file's first [section], in place of any that set the same keys."
        return Instruction("Codex CLI", self.settings_file, lines, f"{merge} {note}".strip())

    def to_run(self, model: str, level: Level, long_window: bool = False) -> Instruction:
        keys = {"model": unwrapped(_id(model))} | self._keys(model, level)
        return self.setting(keys, f"{self.caution(model)} {_CHECK}".strip())

    def command(self, model: str, level: Level | None, long_window: bool = False) -> list[str]:
        overrides = (word for key, value in self._keys(model, level).items() for word in ("-c", f"{key}={value}"))
        return ["codex", "--model", unwrapped(_id(model)), *overrides]

    def caution(self, model: str) -> str:
        known = self.models.get(canonical(_id(model)))
        offer = "When Codex offers a newer model at its start, choose to use the existing one."
        return offer if known and known.offers_upgrade else ""

    def compacts_at(self, model: Model, long_window: bool = False) -> float:
        return 0.9 * (self.as_run(model).context_window or math.inf)

    def compaction_flags(self, tokens: int) -> list[str]:
        return ["-c", f"model_auto_compact_token_limit={tokens}"]

    def to_compact_at(self, tokens: int, models: Iterable[Model]) -> Instruction:
        return self.setting({"model_auto_compact_token_limit": tokens})

    def to_leave_fast_mode(self) -> Instruction:
        return self.setting({"service_tier": "default"})


PI, CLAUDE_CODE, CODEX = _Pi(), _ClaudeCode(), _Codex()
AGENTS = (PI, CLAUDE_CODE, CODEX)
_MAKERS_OWN = CLAUDE_CODE, CODEX
UNKNOWN_AGENT = Agent()


def agent_named(name: str | None) -> Agent:
    """The record of the agent that a conversation names. Any other name gets one that can print no lines."""
    return next((agent for agent in AGENTS if agent.name == name), UNKNOWN_AGENT)
