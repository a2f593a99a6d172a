"""One name for each model, however a gateway spells it, and how that name is shown."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from routerlib.router.families import family_of, release_of

_FAMILY_NAMES = {"gpt": "GPT", "glm": "GLM", "deepseek": "DeepSeek", "other": "other"}

_WRAPPERS = (
    "anthropic|openai|openai-codex|google|gemini|models|z-?ai|zai-org|minimax|deepseek|xiaomi|qwen|moonshotai|x-?ai"
    "|openrouter|bedrock|converse|vertex_ai|azure|litellm_proxy|arn:aws:bedrock:[^/]*"
)
BEDROCK = re.compile(r"(?:(?:global|us|us-gov|eu|apac|au|jp|ca)\.)?(?:anthropic|openai|zai)\.")
_SNAPSHOT = r"(?:[-@]20\d\d-?\d\d-?\d\d|-latest|-v\d(?::\d)?|\[1m\])+$"


def unwrapped(model_id: str) -> str:
    """An id without the names that gateways put before it."""
    return re.sub(rf"^(?:(?:{_WRAPPERS})/)+", "", model_id.strip())


@lru_cache(maxsize=8192)
def canonical(model_id: str) -> str:
    """One spelling for the dated, Bedrock, Vertex and gateway ids of a model. It serves prices, never delegation."""
    name = unwrapped(model_id.lower()[:200])
    name = name[prefix.end() :] if (prefix := BEDROCK.match(name)) else name
    if not name.startswith("claude-"):
        return re.sub(r"-20\d\d-?\d\d-?\d\d$", "", name)
    name = re.sub(_SNAPSHOT, "", name).replace(".", "-")
    return re.sub(r"^claude((?:-\d+)+)(-[a-z]+)", r"claude\2\1", name).removesuffix("-0")


class Standing(NamedTuple):
    """Where a model stands in its maker's range. All is empty if its id does not have the shape of a known family."""

    family: str = ""
    tier: str = ""  # such as "opus" or "luna"
    version: tuple[int, ...] = ()  # so that 5.10 sorts after 5.6


@lru_cache(maxsize=8192)
def standing_of(model_id: str) -> Standing:
    name = canonical(model_id)
    family = family_of(name)
    if not (family and (release := release_of(name, family))):
        return Standing()
    return Standing(family, "-".join(release.words), tuple(map(int, release.version.split(".")[:2])))


def mixes_tokenizers(model_ids: Iterable[str]) -> bool:
    """Whether these models include both of Claude's tokenizers, so that equal tokens are not equal text.

    The newer one, from Opus 4.7 on, counts about 30% more tokens for the same text.
    """
    return len({place.version >= (4, 7) for place in map(standing_of, model_ids) if place.family == "claude"}) > 1


def model_name(name: str) -> str:
    """A model's name for showing. A local model may be named by its path, whose folders are left out."""
    model_id = name.partition("/")[2]
    is_path = "\\" in name or "/" in unwrapped(model_id)
    if not is_path:
        return name
    provider, *_, file = re.split(r"[\\/]", name)
    if provider.replace("-", "").isalnum():
        return f"{provider}/…/{file}"
    return f"…/{file}"


def family_name(family: str) -> str:
    return _FAMILY_NAMES.get(family) or model_id(family).capitalize() or "other"


def model_id(name: str) -> str:
    """A model's name without its provider, where room is short."""
    return model_name(name).rpartition("/")[2]
