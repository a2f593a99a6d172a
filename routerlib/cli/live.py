"""The commands that start fast: single decisions, the service, and setting things up."""

import json
import sys
from argparse import Namespace
from pathlib import Path

import msgspec

from routerlib.catalogue.bundled import common_models
from routerlib.cli.common import say, tell, warn
from routerlib.cli.values import path
from routerlib.errors import MAX_PROMPT_CHARS, InputError
from routerlib.plumbing.display import excerpt
from routerlib.router import turn
from routerlib.router.delegation import child
from routerlib.router.models import LEVELS, Model, as_model, assumed_available, exact
from routerlib.router.settings import DEFAULTS, Settings, layered_file, load_settings


def _settings(config: Path | None, project: Path = Path()) -> Settings:
    """The settings for one decision. A broken file only warns, as it does in Pi."""
    if config and not config.exists():
        raise InputError(f"{config}: no such file")
    return layered_file(DEFAULTS, config) if config else load_settings(project)


def _models(files: list[Path]) -> list[Model]:
    from routerlib.catalogue.models_file import read_models

    return [model for file in files for model in read_models(file)]


def _prompt(words: list[str]) -> str:
    if words not in ([], ["-"]):
        return " ".join(words)
    if sys.stdin.isatty():
        tell("Type the prompt, and then press Ctrl-D.")
    # A character takes up to four bytes, so this is enough to see that a prompt is over the limit.
    return sys.stdin.buffer.read(4 * MAX_PROMPT_CHARS + 4).decode("utf-8-sig", "replace")


def route(args: Namespace) -> None:
    settings = _settings(args.config, args.cwd or Path())
    repo = None
    if args.cwd:
        from routerlib.router.repository import inspect

        if not args.cwd.is_dir():
            raise InputError(f"{args.cwd}: no such folder")
        repo = inspect(args.cwd)
    decision = turn.route(
        _prompt(args.prompt),
        config=settings,
        models=_models(args.models) if args.models else assumed_available(settings.models.values(), common_models()),
        previous_reply=args.previous_reply,
        repo=repo,
        override=args.override,
        context_tokens=args.context_tokens,
        has_images=args.has_images,
    )
    warn(decision.warnings)
    if args.json:
        print(json.dumps(msgspec.to_builtins(decision)))
        return
    say(decision.headline(), decision.reason)
    for item in decision.evidence:
        say(f"{item.points:+5}  {item.label}" + (f': "{excerpt(item.text)}"' if item.text else ""))


def _parent(args: Namespace) -> tuple[Model | None, str | None]:
    """The parent's model and effort. The effort may follow the model's name, as in provider/id:high."""
    if not args.parent:
        return None, args.parent_effort
    name, _, effort = args.parent.rpartition(":")
    if effort not in LEVELS:
        name, effort = args.parent, None
    return exact(name, common_models()) or as_model(name, "parent"), args.parent_effort or effort


def _available_to_a_child(args: Namespace, parent: Model | None) -> list[Model]:
    if args.models:
        return _models(args.models)
    if args.model is not None or args.definition_model is not None:  # a pin may name any provider's model
        return list(common_models())
    return [model for model in common_models() if parent and model.provider == parent.provider]


def delegate(args: Namespace) -> None:
    parent, effort = _parent(args)
    decision = child.delegate(
        parent,
        args.role,
        parent_effort=effort,
        models=_available_to_a_child(args, parent),
        request={"model": args.model, "effort": args.effort},
        definition={"model": args.definition_model, "effort": args.definition_effort},
        config=_settings(args.config),
    )
    warn(decision.warnings)
    if args.json:
        print(json.dumps(msgspec.to_builtins(decision)))
    elif not args.pi_model:
        say(decision.headline(), f"model: {decision.model_reason}", f"effort: {decision.effort_reason}")
    elif decision.model:
        say(f"{decision.model}:{decision.effort}" if decision.effort else decision.model)
    else:
        raise InputError("there is no model to print: give a parent or a model pin")


def serve(args: Namespace) -> None:
    from routerlib.pi import service

    service.serve(sys.stdin.buffer, sys.stdout)


def pi(args: Namespace) -> None:
    from routerlib.pi.install import install, remove

    if args.action == "install":
        say(f"Installed in {install()}.")
        say("Next, start Pi (or type /reload in it) and type /codex-router setup to choose your models.")
        return
    folder = remove()
    say(f"Removed from {folder}." if folder else "The extension was not installed.")


def _data_and_options(words: list[str]) -> tuple[list[Path], list[str]]:
    """Tell DATA from what is meant for JupyterLab: its flags, their values, and a notebook to open."""
    from routerlib.views.lab import takes_value

    data = []
    options = []
    is_value = False
    for word in words:
        if is_value or word.startswith("-") or word.endswith(".ipynb"):
            options.append(word)
        else:
            data.append(path(word))
        is_value = word.startswith("-") and "=" not in word and takes_value(word)
    return data, options


def lab(args: Namespace) -> None:
    from routerlib.views.lab import open_lab

    data, options = _data_and_options(args.unknown)
    open_lab(
        args.dir,
        options,
        data=data,
        agent_logs=args.agent_logs,
        labels=args.labels or [],
        models=args.models or [],
        since=args.since,
        until=args.until,
        time_zone=args.time_zone,
    )
