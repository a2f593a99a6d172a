"""Pi's model objects: thinking levels, clamping, prices and name resolution."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec

from routerlib.errors import InputError, checked, plain, quote
from routerlib.plumbing.display import squashed

Level = Literal["off", "minimal", "low", "medium", "high", "xhigh", "max"]
Profile = Literal["fast", "balanced", "advanced"]
LEVELS: tuple[Level, ...] = get_args(Level)
PROFILES: tuple[Profile, ...] = get_args(Profile)
FAST, BALANCED, ADVANCED = range(3)
DEFAULT_MODELS = ("openai-codex/gpt-5.6-luna", "openai-codex/gpt-5.6-terra", "openai-codex/gpt-5.6-sol")
RESERVE_TOKENS = 16_384  # by default, Pi compacts a conversation that leaves less of the window free
SHORT_CACHE, LONG_CACHE = 300, 3600  # seconds
GPT_CACHE = 1800  # from GPT-5.6 on, OpenAI's API keeps a cache this long, and Pi asks for no more

Name = Annotated[str, msgspec.Meta(min_length=1)]
Amount = Annotated[float, msgspec.Meta(ge=0, le=1e15)]
Price = Annotated[float, msgspec.Meta(ge=-1e15, le=1e15)]  # catalogues list a varying price as a negative one


class Rates(msgspec.Struct, frozen=True, rename="camel"):
    """USD per million tokens. A tier prices the whole of a request whose context exceeds `input_tokens_above`."""

    input: Price = 0
    output: Price = 0
    cache_read: Price = 0
    cache_write: Price = 0
    input_tokens_above: Amount = 0
    tiers: "tuple[Rates, ...] | None" = None


class OwnRates(Rates, frozen=True):
    """Rates that a user gave. They hold as they stand, so 0 means free, where in Pi's lists it means unknown."""

    lacks_cache_price: bool = False  # so that the input price stands in for it


class Model(msgspec.Struct, frozen=True, rename="camel", dict=True):
    """The fields of a Pi model object that routing reads. An absent limit is no limit."""

    provider: Name
    id: Name
    name: str | None = None
    reasoning: bool | None = False
    thinking_level_map: dict[str, Any] | None = None
    cost: Rates | None = None
    context_window: Amount | None = None
    input: tuple[str, ...] | None = None
    prompt_cache: dict[str, Any] | None = None
    compat: dict[str, Any] | None = None
    supports_mid_convo_effort: bool | None = None
    reserve_tokens: Amount | None = None  # where Pi's settings give this model a reserve of its own

    @cached_property
    def identity(self) -> str:
        return f"{self.provider}/{self.id}"

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        """The thinking levels that it supports.

        A level mapped to null is unsupported; an unmapped one is supported, except `xhigh` and `max`.
        """
        if not self.reasoning:
            return ("off",)
        mapped = {"xhigh": None, "max": None} | (self.thinking_level_map or {})
        return tuple(level for level in LEVELS if mapped.get(level, level) is not None)

    @cached_property
    def keeps_cache_across_levels(self) -> bool:
        return bool(self.supports_mid_convo_effort or (self.compat or {}).get("supportsMidConvoEffort"))

    @cached_property
    def tiers(self) -> tuple[Rates, ...]:
        """The rates in force, by rising context size. Empty when the price is unknown or plan-based (all zeros)."""
        if self.cost is None:
            return ()
        listed = self.cost, *sorted(self.cost.tiers or (), key=lambda tier: tier.input_tokens_above)
        if isinstance(self.cost, OwnRates):
            return listed
        if self.cost.input <= 0 or self.cost.output < 0:
            return ()
        return tuple(
            Rates(r.input, r.output, r.cache_read or r.input, r.cache_write or r.input, r.input_tokens_above)
            for r in listed
        )

    def rates(self, context_tokens: float) -> Rates | None:
        """The rates for a request of this size, if they are known."""
        for tier in reversed(self.tiers):
            if context_tokens > tier.input_tokens_above:
                return tier
        return self.tiers[0] if self.tiers else None

    @cached_property
    def has_long_cache(self) -> bool:
        """Whether it sells a one-hour cache, whose writes cost twice the input price."""
        return "long" in (self.prompt_cache or ()) or "claude" in self.id.lower()

    def write_rate(self, rates: Rates, long_cache: bool | None) -> float:
        """USD for a million tokens written to the cache."""
        return 2 * rates.input if long_cache and self.has_long_cache else rates.cache_write

    @cached_property
    def _is_gpt_5_6_or_later(self) -> bool:
        version = re.match(r"(?:openai/)?gpt-(\d{1,3})(?:\.(\d{1,3}))?", self.id)
        return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)

    @cached_property
    def _lifetimes(self) -> tuple[float, float]:
        """Seconds that the ordinary cache lasts, and seconds that it lasts when Pi asks for long retention."""
        listed = {key: value for key, value in (self.prompt_cache or {}).items() if isinstance(value, int | float)}
        on_openai_api = self._is_gpt_5_6_or_later and self.provider == "openai"
        short = listed.get("short", GPT_CACHE if on_openai_api else SHORT_CACHE)
        if self.provider == "openai-codex" or (self.compat or {}).get("supportsLongCacheRetention") is False:
            return short, listed.get("long", short)  # Pi sends no retention there
        return short, listed.get("long", GPT_CACHE if self._is_gpt_5_6_or_later else LONG_CACHE)

    def cache_lifetime(self, long_cache: bool | None, setting: float | None) -> float:
        """Seconds that an unused cache lasts: as the settings say, else the conversation, else the model."""
        return self._lifetimes[bool(long_cache)] if setting is None else setting

    @cached_property
    def most_context(self) -> float:
        """The largest context that Pi's default settings leave uncompacted on this model."""
        return self.room(None)

    def room(self, reserve_tokens: float | None) -> float:
        """The largest context that it takes when Pi keeps this many tokens free. None is Pi's default."""
        if not self.context_window:
            return float("inf")
        if self.reserve_tokens is not None:
            return self.context_window - self.reserve_tokens
        return self.context_window - (RESERVE_TOKENS if reserve_tokens is None else reserve_tokens)

    def obstacle(
        self, context_tokens: float | None, has_images: bool | None, reserve_tokens: float | None = None
    ) -> str | None:
        """Why this model cannot take the turn, if it cannot."""
        if context_tokens and context_tokens > self.room(reserve_tokens):
            return f"has too small a context window for {context_tokens:,.0f} tokens"
        if has_images and self.input is not None and "image" not in self.input:
            return "takes no images"
        return None


ModelLike = Model | Mapping[str, Any] | str


def clamp(level: Level, supported: Sequence[Level]) -> Level:
    """The level that Pi would use: this one if it is supported, else the nearest above, else the nearest below."""
    if level in supported:
        return level
    above = (other for other in supported if LEVELS.index(other) > LEVELS.index(level))
    return next(above, supported[-1] if supported else "off")


def as_level(value: object, name: str) -> Level | None:
    if value is not None and value not in LEVELS:
        raise InputError(f"{name}: {quote(value)} is not one of {', '.join(LEVELS)}")
    return value


def unlimited(provider: str, model_id: str, cost: Rates | None = None) -> Model:
    """A model known only by name, which is taken to have all levels and no limits."""
    return Model(provider, model_id, reasoning=True, thinking_level_map={"xhigh": "xhigh", "max": "max"}, cost=cost)


_PRICE_KEYS = frozenset((*Rates.__struct_encode_fields__, "imageOutput"))
_SPELLINGS = {squashed(key): key for key in (*Model.__struct_encode_fields__, *_PRICE_KEYS)}
_SPELLINGS |= dict.fromkeys(("costs", "price", "prices", "pricing"), "prices")  # mistakes for `cost`


@lru_cache(maxsize=256)
def _spelling(key: str) -> str:
    """Pi's spelling of a key: `cache_read` and `Cost` stand for `cacheRead` and `cost`."""
    return _SPELLINGS.get(squashed(key), key)


def _respelt(value: object, place: str) -> dict[str, Any]:
    return {_spelling(key): plain(item) for key, item in checked(value, dict[str, Any], place).items()}


def _respelt_cost(value: object, place: str) -> dict[str, Any]:
    """A model's prices in Pi's spelling. A mistake here would make tokens free, so it is refused."""
    cost = _respelt(value, place)
    if tiers := cost.get("tiers"):
        listed = checked(tiers, list[Any], f"{place}.tiers")
        cost["tiers"] = [_respelt_cost(tier, f"{place}.tiers") for tier in listed]
    rates = checked(cost, Rates, place)
    price_varies = rates.input < 0 and rates.output < 0
    for key, price in cost.items():
        if key not in _PRICE_KEYS:
            raise InputError(f"{place}: unknown key {quote(key)}; the prices are input, output, cacheRead, cacheWrite")
        if isinstance(price, int | float) and price < 0 and not price_varies:
            raise InputError(f"{place}.{key}: a price cannot be negative")
    return cost


def respelt_model(value: object, place: str) -> dict[str, Any]:
    """The fields of a model that a person wrote, in Pi's spelling. `place` names it in errors."""
    model = _respelt(value, place)
    if "prices" in model:
        written = next(key for key in checked(value, dict[str, Any], place) if _spelling(key) == "prices")
        raise InputError(f"{place}: unknown key {quote(written)}; prices go under cost")
    if model.get("cost"):
        model["cost"] = _respelt_cost(model["cost"], f"{place}.cost")
    return model


def _checked_model(value: object, place: str) -> Model:
    model = checked(respelt_model(value, place), Model, place)
    if any(not tier.output for tier in model.tiers):
        raise InputError(f"{place}: {model.identity} has an input price, but no output price")
    return model


@lru_cache(maxsize=1024)
def _remembered_model(packed: bytes, place: str) -> Model:
    return _checked_model(msgspec.msgpack.decode(packed), place)


def _written_model(value: object, place: str) -> Model:
    """Callers give the same models with every prompt, so each is checked once."""
    try:
        packed = msgspec.msgpack.encode(value)
    except (TypeError, ValueError, OverflowError, RecursionError):  # such as a numpy number
        return _checked_model(value, place)
    return _remembered_model(packed, place)


def as_model(value: object, name: str = "model") -> Model:
    """A model object, or a "provider/id" string, which stands for a model with all levels and no limits."""
    if isinstance(value, Model):
        return value
    if not isinstance(value, str):
        return _written_model(value, name)
    provider, _, model_id = value.strip().partition("/")
    if not provider or not model_id:
        raise InputError(f"{name}: {quote(value)} is malformed; write it as provider/id")
    return unlimited(provider, model_id)


def as_models(values: object, name: str = "models") -> tuple[Model, ...]:
    """The available models, each identity once. None stands for the three default ones."""
    if values is None:
        return default_models()
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"{name}: expected a list of model objects or provider/id strings")
    models = (as_model(value, f"{name}[{index}]") for index, value in enumerate(values))
    return tuple({model.identity: model for model in models}.values())


class _Catalogue(msgspec.Struct):
    models: tuple[Model, ...]


@cache
def default_models() -> tuple[Model, ...]:
    """With their prices and levels, which tools/renew.py copies from the catalogue."""
    return msgspec.json.decode(Path(__file__).with_name("default_models.json").read_bytes(), type=_Catalogue).models


def exact(identity: str | None, models: Iterable[Model]) -> Model | None:
    for model in models:
        if model.identity == identity:
            return model
    return None


def matches(name: str, models: Sequence[Model]) -> list[Model]:
    """The models that a name may mean: by exact id, or else by a suffix or display name, or else by part of an id."""
    if model := exact(name, models):
        return [model]
    folded, suffixes = name.casefold(), (f"/{name}", f"-{name}")
    aliased = [m for m in models if m.identity.endswith(suffixes) or (m.name or "").casefold() == folded]
    return aliased or [m for m in models if folded in (m.identity if "/" in name else m.id).casefold()]


def resolve(name: str, models: Sequence[Model]) -> Model | None:
    """The one model that a name means. An ambiguous name means none."""
    found = matches(name, models)
    return found[0] if len(found) == 1 else None


def assumed_available(names: Iterable[str], known: Sequence[Model]) -> tuple[Model, ...]:
    """The models to route among away from Pi: the configured `names`, with whatever `known` says about them."""

    def look_up(name: str) -> Model | None:
        if "/" in name.strip("/"):
            return exact(name, known) or as_model(name)
        defaults = [model for model in known if model.identity in DEFAULT_MODELS]
        found = matches(name, defaults) or matches(name, known)
        return found[0] if len({model.id for model in found}) == 1 else None

    return as_models(filter(None, map(look_up, names)))
