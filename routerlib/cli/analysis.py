"""The other commands that take DATA. Each calls the public API and prints a view of its result."""

import json
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import routerlib
from routerlib.checking import shown as checking
from routerlib.cli.common import say, tell, text_width, warn
from routerlib.cli.reading import evaluation_of, history_of, settings_of
from routerlib.history import notes as history_notes
from routerlib.history import words
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.plumbing.blocks import Note, as_text
from routerlib.router.settings import Settings, load_settings, read_settings
from routerlib.tuning.export import check_target, write_export
from routerlib.tuning.settings_file import SETTINGS, overriding, settings_in
from routerlib.tuning.shown import as_json
from routerlib.views.report import REPORT, tuning_for, write_report


def _replay(args: Namespace, config: Settings | None = None) -> routerlib.Replay:
    now = routerlib.replay(history_of(args), config or settings_of(args))
    warn(now.warnings)
    return now


def observed(args: Namespace) -> None:
    history = history_of(args)
    result = routerlib.observed(history, args.by, randomised=args.randomised)
    remarks = history_notes.on_data(history)
    if args.json:
        figures = checking.as_json(result, args.include_names)
        print(plumbing_as_json.dumps(figures | {"notes": [*figures["notes"], *remarks]}))
    else:
        shown = checking.blocks(result, names=args.include_names)
        print(as_text([words.whose(history), *shown, *map(Note, remarks)], width=text_width()))


def compare(args: Namespace) -> None:
    configs: dict[str, Settings] = {}
    if len(args.config) == 1:
        configs["current"] = load_settings(Path())
    for number, path in enumerate(args.config, 1):
        name = f"{path} ({number})" if str(path) in configs else str(path)
        configs[name] = read_settings(path)
    table = routerlib.compare(history_of(args), configs)
    warn(table.attrs["warnings"])
    print(plumbing_as_json.dumps(table) if args.json else table)


def _starting(args: Namespace) -> routerlib.Replay:
    """The replay that `tune` and `fit` start from. Without --config, it is of the settings file that they write."""
    if not args.write:
        return _replay(args)
    SETTINGS.check(args.write, [*args.data, *(args.labels or ()), *(args.models or ())])
    continues = args.write.exists() and not args.config
    now = _replay(args, settings_in(args.write, Path()) if continues else None)
    SETTINGS.check(args.write, now.history.files)
    return now


def _wrote(path: Path, keys: list[str]) -> None:
    tell(f"Wrote {path}")
    warn(f"{layer} overrides {', '.join(names)}" for layer, names in overriding(path, Path(), keys).items())


def _aim(args: Namespace) -> dict[str, Any]:
    return {"miss_weight": args.miss_weight, "budget": args.budget, "max_heavy_on_fast": args.max_heavy_on_fast}


def _write_advice(tuning: routerlib.Tuning, path: Path) -> None:
    changes = tuning.changes_to(path)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        keys = tuning.write(path)
    warn(str(each.message) for each in caught)
    if not keys:
        tell(f"Left {path} as it is")
        return
    _wrote(path, keys)
    for key, (old, new) in changes.items():
        if old != new:
            tell(f"  {key}: from {json.dumps(old)} to {json.dumps(new)}")


def tune(args: Namespace) -> None:
    now = _starting(args)
    tuning = routerlib.tune(now.history, now.settings, **_aim(args))
    print(
        plumbing_as_json.dumps(as_json.of_tuning(tuning)) if args.json else tuning.as_text(text_width()),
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
    warn(write_export(_replay(args), args.output, prompts=args.include_prompts, names=args.include_names))
    say(f"Wrote {args.output}")


def report(args: Namespace) -> None:
    REPORT.check(args.output, args.data)
    evaluation = evaluation_of(args)
    REPORT.check(args.output, evaluation.history.files)
    conclusion = write_report(evaluation, tuning_for(evaluation.now, **_aim(args)), args.output)
    say(conclusion, f"Wrote {args.output}")
