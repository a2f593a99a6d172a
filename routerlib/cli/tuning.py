"""The commands that replay the router: `compare`, `tune`, `fit` and `export`."""

import json
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import routerlib
from routerlib.cli.common import say, tell, text_width, warn
from routerlib.cli.reading import history_of, settings_of
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.router.settings import Settings, load_settings, read_settings
from routerlib.tuning.export import check_target, write_export
from routerlib.tuning.replaying.warning import SettingsWarning
from routerlib.tuning.searching import as_json as searching_as_json
from routerlib.tuning.settings_file import SETTINGS, overriding, settings_in


@contextmanager
def _telling_warnings() -> Iterator[None]:
    """Print the library's warnings as the command prints its own."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", SettingsWarning)
        yield
    warn(str(each.message) for each in caught)


def replay_of(args: Namespace, config: Settings | None = None) -> routerlib.Replay:
    now = routerlib.replay(history_of(args), config or settings_of(args))
    warn(now.warnings)
    return now


def compare(args: Namespace) -> None:
    configs: dict[str, Settings] = {}
    if len(args.config) == 1:
        configs["current"] = load_settings(Path())
    for number, path in enumerate(args.config, 1):
        name = f"{path} ({number})" if str(path) in configs else str(path)
        configs[name] = read_settings(path)
    with _telling_warnings():
        table = routerlib.compare(history_of(args), configs)
    warn(table.attrs["warnings"])
    print(plumbing_as_json.dumps(table) if args.json else table)


def _starting(args: Namespace) -> routerlib.Replay:
    """The replay that `tune` and `fit` start from. Without --config, it is of the settings file that they write."""
    if not args.write:
        return replay_of(args)
    SETTINGS.check(args.write, [*args.data, *(args.labels or ()), *(args.models or ())])
    continues = args.write.exists() and not args.config
    now = replay_of(args, settings_in(args.write, Path()) if continues else None)
    SETTINGS.check(args.write, now.history.files)
    return now


def _wrote(path: Path, keys: list[str]) -> None:
    tell(f"Wrote {path}")
    warn(f"{layer} overrides {', '.join(names)}" for layer, names in overriding(path, Path(), keys).items())


def aim_of(args: Namespace) -> dict[str, Any]:
    return {"miss_weight": args.miss_weight, "budget": args.budget, "max_heavy_on_fast": args.max_heavy_on_fast}


def _write_advice(tuning: routerlib.Tuning, path: Path) -> None:
    changes = tuning.changes_to(path)
    with _telling_warnings():
        keys = tuning.write(path)
    if not keys:
        tell(f"Left {path} as it is")
        return
    _wrote(path, keys)
    for key, (old, new) in changes.items():
        if old != new:
            tell(f"  {key}: from {json.dumps(old)} to {json.dumps(new)}")


def tune(args: Namespace) -> None:
    now = _starting(args)
    tuning = routerlib.tune(now.history, now.settings, **aim_of(args))
    print(
        plumbing_as_json.dumps(searching_as_json.of_tuning(tuning)) if args.json else tuning.as_text(text_width()),
        flush=True,
    )
    if args.write:
        _write_advice(tuning, args.write)


def fit(args: Namespace) -> None:
    now = _starting(args)
    result = routerlib.fit(now.history, now.settings)
    print(result.as_text(text_width()))
    if not result.adopts(args.force):
        why = "These weights were fitted on the sample. " if result.better else ""
        say(f"{why}The file keeps its weights and classifier; --force takes the new ones.")
    _wrote(args.write, result.write(args.write, force=args.force))


def export(args: Namespace) -> None:
    check_target(args.output)
    warn(write_export(replay_of(args), args.output, prompts=args.include_prompts, names=args.include_names))
    say(f"Wrote {args.output}")
