"""What Claude Code logs of one API response, and the requests that were paid for in it."""

from collections.abc import Hashable, Iterator

import msgspec

from routerlib.catalogue.prices import SERVICES
from routerlib.history.readers.log import Block, Tokens
from routerlib.history.records import ADVISOR, COMPACTION, OTHER, Request

_FAST = SERVICES.index("fast")
_BILLED_REFUSALS = ("bio", "frontier_llm", "reasoning_extraction")  # any other is free if it comes before all output


class _Creation(msgspec.Struct, gc=False):
    ephemeral_1h_input_tokens: Tokens | None = 0


class _ServerTools(msgspec.Struct, gc=False):
    web_search_requests: Tokens | None = 0


class Usage(msgspec.Struct, gc=False):
    """The tokens of a response, or of one of its iterations: the passes and side calls that it was made of."""

    input_tokens: Tokens | None = 0
    cache_creation_input_tokens: Tokens | None = 0
    cache_read_input_tokens: Tokens | None = 0
    output_tokens: Tokens | None = 0
    server_tool_use: _ServerTools | None = None
    cache_creation: _Creation | None = None
    inference_geo: str | None = None
    iterations: "list[Usage] | None" = None
    speed: str | None = None
    type: str | None = None  # this and the next are an iteration's
    model: str | None = None

    def inputs(self) -> tuple[int, int, int]:
        """The tokens that were fresh, read from the cache, and written to it."""
        return self.input_tokens or 0, self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0

    def long_write(self) -> int:
        return (self.cache_creation and self.cache_creation.ephemeral_1h_input_tokens) or 0

    def update(self, request: Request) -> None:
        """Bring a request up to date. A response's early lines count less, and may lack its speed and region."""
        output = self.output_tokens or 0
        inputs = self.inputs()
        if inputs != (0, 0, 0) and (output >= request.output or not request.context):
            request.input, request.cache_read, request.cache_write = inputs
            if self.cache_creation:
                request.long_write = self.cache_creation.ephemeral_1h_input_tokens or 0
            request.reread = 0
            if self.iterations and len(self.iterations) > 1:
                self._note_passes(request, self.iterations)
        if output > request.output:
            request.output = output
        if self.speed == "fast":
            request.service = _FAST
        if self.inference_geo == "us":
            request.us_only = True
        if self.server_tool_use and self.server_tool_use.web_search_requests:
            request.searches = self.server_tool_use.web_search_requests

    def _note_passes(self, request: Request, iterations: "list[Usage]") -> None:
        """Around an advisor call the model makes several passes. The totals sum them, and the last is the context."""
        passes = [part for part in iterations if part.type == "message"]
        total = sum(self.inputs())
        if len(passes) > 1 and sum(sum(part.inputs()) for part in passes) == total:
            request.reread = total - sum(passes[-1].inputs())
            request.long_write = max(request.long_write, sum(part.long_write() for part in passes))


class _Named(msgspec.Struct, gc=False):
    model: str | None = None


class _Refusal(msgspec.Struct, gc=False):
    category: str | None = None


class ClaudeBlock(Block, gc=False):
    """A block of type `fallback` says which model declined to answer, and why."""

    declined_by: _Named | str | None = msgspec.field(default=None, name="from")
    trigger: _Refusal | str | None = None


class Message(msgspec.Struct, gc=False):
    model: str | None = None
    id: str | None = None
    content: str | list[ClaudeBlock] | None = None
    stop_reason: str | None = None
    stop_details: _Refusal | None = None
    usage: Usage | None = None


def is_free(usage: Usage, refusal: object) -> bool:
    """Whether an attempt that was refused costs nothing."""
    return not usage.output_tokens and getattr(refusal, "category", None) not in _BILLED_REFUSALS


class Response(msgspec.Struct, gc=False):
    """One response. The log gives it a line for each block of its content, and each line repeats its usage."""

    request: Request
    name: Hashable  # this and the next three are what its copies are known by
    timestamp: str | None
    line_id: str | None
    request_id: str | None
    turn: int  # that was running
    heard: int = 0  # how many prompts and tool results its conversation held at its latest line
    usage: Usage | None = None  # this and the next are as its latest line gives them
    stop_reason: str | None = None
    fallbacks: tuple[ClaudeBlock, ...] = ()
    side_calls: dict[int, Request] | None = None  # by their index among the iterations

    def has_inputs(self, usage: Usage) -> bool:
        request = self.request
        return usage.inputs() == (request.input, request.cache_read, request.cache_write)

    def goes_on_in(self, usage: Usage, request_id: str | None, heard: int, turn: int) -> bool:
        """Whether a further line with this response's id is part of it. A gateway may give every response that id."""
        if request_id and self.request_id and request_id != self.request_id:
            return False
        # A tool's result can be logged while further calls still arrive.
        if usage is self.usage or self.has_inputs(usage):
            return bool(request_id or self.request.child) or turn == self.turn
        is_open = heard == self.heard and (request_id or not self.stop_reason)
        return bool(is_open or not self.request.context)

    def beside(self, iterations: list[Usage], model: str) -> Iterator[tuple[int, int, str]]:
        """The index, kind and model of each iteration that is paid for, but that the totals leave out."""
        for index, part in enumerate(iterations):
            if part.type == "advisor_message":
                yield index, ADVISOR, part.model or model
            elif part.type == "compaction":
                yield index, COMPACTION, part.model or model
        for index, declined_by in self._declined(iterations):
            yield index, OTHER, declined_by

    def _declined(self, iterations: list[Usage]) -> Iterator[tuple[int, str]]:
        """The index and model of each attempt that was declined, and yet is paid for."""
        answers = [index for index, part in enumerate(iterations) if part.type == "fallback_message"]
        if not answers:
            return
        refusals = {getattr(block.declined_by, "model", None): block.trigger for block in self.fallbacks}
        for index, part in enumerate(iterations[: answers[-1]]):
            model = part.model or next(iter(refusals), None)
            if part.type not in ("message", "fallback_message") or not model or model == iterations[answers[-1]].model:
                continue
            if not is_free(part, refusals.get(model)):
                yield index, model
