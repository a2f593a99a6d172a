"""Prompt tables and histories for the tests."""

import json

import routerlib
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.tuning.replaying import as_json as replaying_as_json


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def save(path, rows):
    path.write_text(as_lines(rows))
    return path


def read(content, name="table", **options):
    return routerlib.load(uploads={name: content.encode() if isinstance(content, str) else content}, **options)


def history_of(*logs, **options):
    """Of lists of rows, or of logs."""
    files = {f"file {n}": as_lines(getattr(log, "records", log)).encode() for n, log in enumerate(logs)}
    return routerlib.load(uploads=files, **options)


def figures_of(history, config=None):
    """What `evaluate --json` prints."""
    return json.loads(plumbing_as_json.dumps(replaying_as_json.of_replay(routerlib.replay(history, config))))
