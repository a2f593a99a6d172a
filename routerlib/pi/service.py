"""`routerlib serve`: one JSON request a line in, one answer a line out."""

import json
from pathlib import Path
from typing import IO, Any

import msgspec

from routerlib.config import as_settings, load_settings
from routerlib.delegation.router import delegate
from routerlib.errors import InputError, checked, quote
from routerlib.files import LINE_TOO_LONG, lines, parse_json
from routerlib.turn.router import route

_ROUTE_FIELDS = (
    *("models", "current_model", "repo", "state", "task_boundary", "override"),
    *("context_tokens", "has_images", "idle_seconds"),
)
_DELEGATE_FIELDS = ("parent", "role", "parent_effort", "models", "request", "definition")


class _Place(msgspec.Struct):
    cwd: str | None = None
    trusted: bool | None = False


def answer(request: object) -> dict[str, Any]:
    """The answer to one request. Nothing is read from disk or the environment unless it gives `cwd`."""
    if not isinstance(request, dict):
        raise InputError("a request must be a JSON object")
    op = request.get("op", "route")
    if op not in ("route", "delegate"):
        raise InputError(f"op: {quote(op)} is not one of route, delegate")
    place = checked({key: request.get(key) for key in ("cwd", "trusted")}, _Place, "request")
    if place.cwd and request.get("config") is None:
        settings = load_settings(Path(place.cwd) if place.trusted else None)
    else:
        settings = as_settings(request.get("config"))
    fields = {key: request[key] for key in (_ROUTE_FIELDS if op == "route" else _DELEGATE_FIELDS) if key in request}
    if op == "delegate":
        return dict(msgspec.to_builtins(delegate(config=settings, **fields)))
    if place.cwd and fields.get("repo") is None:
        from routerlib.turn.repository import inspect  # only a request with `cwd` pays for importing subprocess

        fields["repo"] = inspect(Path(place.cwd))
    decision = route(request.get("prompt"), config=settings, **fields)  # type: ignore[arg-type]  # route checks it
    extras = {"debug": settings.debug, "enabled": settings.enabled, "repo": fields.get("repo")}
    return dict(msgspec.to_builtins(decision) | msgspec.to_builtins(extras))


def serve(requests: IO[bytes], answers: IO[str]) -> None:
    """Answer every line, in order, until the input ends."""
    for line in lines(requests):
        try:
            if line is None:
                raise InputError(f"the request is {LINE_TOO_LONG}")
            reply = answer(parse_json(line))
        except InputError as error:
            reply = {"error": str(error)}
        except Exception as error:  # a fault of ours costs one turn its routing, never the session its service
            reply = {"error": f"internal error: {type(error).__name__}"}
        print(json.dumps(reply), file=answers, flush=True)
