"""What a reader must know of the data before trusting a figure. No note holds a prompt or a path."""

from collections.abc import Iterator

import numpy as np

from routerlib.catalogue.agents import CLAUDE_CODE, CODEX
from routerlib.catalogue.names import model_name
from routerlib.errors import quote
from routerlib.history.history import History
from routerlib.plumbing.display import counted, were

_FEW_TOKENS = 10  # of output; hardly any real answer is this short
_SUSPECT_SHARE = 0.1


def _on_reading(history: History) -> Iterator[str]:
    left_out = history.left_out
    if left_out.files:
        yield (
            f"Passed over {counted(len(left_out.files), 'file')}: damaged, unreadable, not UTF-8, or neither a prompt "
            "table nor an agent log. Name such a file by itself to be told why."
        )
    if left_out.folders:
        yield f"{counted(len(left_out.folders), 'folder')} could not be read."
    if left_out.lines:
        yield f"Skipped {counted(left_out.lines, 'broken or half-written log line')}."
    for column, near in left_out.columns.items():
        yield f"The column {quote(column)} is not read; rename it if it means {near}."
    yield from left_out.remarks


def _on_the_bill(history: History) -> Iterator[str]:
    if np.isnan(history.cost).any():
        unpriced = history.bill().query("unpriced_requests > 0")["unpriced_requests"]
        models = ", ".join(f"{count:,} on {model_name(str(name))}" for name, count in unpriced.items())
        yield f"No price is known for {counted(unpriced.sum(), 'request')} ({models}); --models can supply one."
    if history.left_out.children:
        yield (
            f"The bill is too low, because the logs of {were(history.left_out.children, 'sub-agent')} not found. "
            "Their requests are counted only where a parent's log shows them with a model."
        )
    # Claude Code may log a response's output count before that is final.
    records = history.records
    is_short = records.requests["output"][records.made_by(CLAUDE_CODE.name)] <= _FEW_TOKENS
    if is_short.any() and is_short.mean() >= _SUSPECT_SHARE:
        yield (
            f"Output looks under-recorded: {is_short.sum():,} of Claude Code's {counted(len(is_short), 'request')} log "
            f"at most {_FEW_TOKENS} output tokens. Their true cost is higher."
        )


def _routine_on_history(history: History) -> Iterator[str]:
    if history.is_sample:
        yield "The sample data is model-written and model-labelled, with made-up usage and outcomes."
    stored = history.expected.stored.sum()
    if stored:
        yield f"The label file gives {counted(stored, 'label')}."
    if any(session.agent == CODEX.name for session in history.records.sessions):
        yield "Codex logs none of the requests in which it writes a conversation's title, so the bill lacks them."
    requests = history.records.requests
    if loose := requests["count"][requests["turn"] < 0].sum():
        yield f"{were(loose, 'request')} made for no typed prompt. Routing does not change what such requests cost."


def on_data(history: History) -> list[str]:
    """What was left out in reading, and what is missing from the bill."""
    return [*_on_reading(history), *_on_the_bill(history)]


def on_history(history: History) -> Iterator[str]:
    """Every note on a history."""
    yield from on_data(history)
    yield from _routine_on_history(history)
