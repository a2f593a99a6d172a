"""Prompt tables and plans for the tests."""

import json

from routerlib.config import as_settings
from routerlib.history.sources import load
from routerlib.tuning.plan import Plan


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def save(path, rows):
    path.write_text(as_lines(rows))
    return path


def read(content, name="table"):
    return load(uploads={name: content.encode() if isinstance(content, str) else content})


def plan_of(rows, **config):
    return Plan(read(as_lines(rows)), as_settings(config))
