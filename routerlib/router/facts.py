"""What a decision is told about a turn. Requests, table rows and logs all fill this one record."""

import msgspec

from routerlib.errors import MAX_PROMPT_CHARS, InputError
from routerlib.router.models import Amount, Level, Name


class Repo(msgspec.Struct, frozen=True, gc=False):
    """Counts that describe a repository. Absent ones are neutral."""

    files: Amount | None = None
    diff_lines: Amount | None = None
    languages: Amount | None = None


class Override(msgspec.Struct, frozen=True, gc=False):
    """A profile or a model name that wins over routing, and perhaps a level."""

    target: Name
    thinking: Level | None = None


class Facts(msgspec.Struct, frozen=True, gc=False):
    """None is unknown. docs/routing.md describes each field."""

    prompt: str
    previous_reply: str | None = None
    current_model: str | None = None
    repo: Repo | None = None
    task_boundary: bool | None = False
    override: Override | None = None
    context_tokens: Amount | None = None
    has_images: bool | None = None
    idle_seconds: Amount | None = None
    long_cache: bool | None = None
    trial_key: str | None = None
    reserve_tokens: Amount | None = None

    def __post_init__(self) -> None:
        if len(self.prompt) > MAX_PROMPT_CHARS:
            raise InputError(f"prompt: longer than the limit of {MAX_PROMPT_CHARS:,} characters")


NEUTRAL = Repo()
