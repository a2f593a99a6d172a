"""What a reader must know of the data before trusting a figure. No note holds a prompt or a path."""

from collections.abc import Iterator

from routerlib.errors import quote
from routerlib.history.history import History
from routerlib.history.usage import FEW_TOKENS
from routerlib.plumbing.display import counted, were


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
    if left_out.footers:
        yield f"Left out {counted(left_out.footers, 'Total row')} at the end of a table."
    for column, near in left_out.columns.items():
        yield f"The column {quote(column)} is not read; rename it if it means {near}."
    yield from left_out.remarks


def _on_the_bill(history: History) -> Iterator[str]:
    if history.left_out.children:
        yield (
            f"The bill is too low, because the logs of {were(history.left_out.children, 'sub-agent')} not found. "
            "Their requests are counted only where a parent's log shows them with a model."
        )
    for agent, (short, requests) in history.under_recorded.items():
        yield (
            f"Output looks under-recorded: {short:,} of {agent}'s {counted(requests, 'request')} log at most "
            f"{FEW_TOKENS} output tokens. Their true cost is higher."
        )


def _routine_on_history(history: History) -> Iterator[str]:
    if history.is_sample:
        yield "The sample data is model-written and model-labelled, with made-up usage and outcomes."
    stored = history.expected.stored.sum()
    if stored:
        yield f"The label file gives {counted(stored, 'label')}."
    if history.requests_without_turn:
        requests = were(history.requests_without_turn, "request")
        yield f"{requests} made for no typed prompt. Routing does not change what such requests cost."


def on_data(history: History) -> list[str]:
    """What was left out in reading, and what is missing from the bill."""
    return [*_on_reading(history), *_on_the_bill(history)]


def on_history(history: History) -> Iterator[str]:
    """Every note on a history."""
    yield from on_data(history)
    yield from _routine_on_history(history)
