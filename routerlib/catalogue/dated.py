"""Prices over time, from the genai-prices package. Its table is large, so it loads on first use."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time
from functools import cache
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from routerlib.catalogue.names import canonical, unwrapped
from routerlib.router.models import Rates

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, ModelPrice, Provider

MAKERS = ("anthropic", "openai", "google", "zai", "minimax", "deepseek", "xiaomi", "moonshotai", "mistral", "xai")
_PROVIDER_IDS = {"amazon-bedrock": "aws", "google-vertex": "google", "xai": "x-ai"}  # where Pi's name differs


def _rate(price: Any, above: int) -> float:
    """One kind of token's price past a context size. The table gives a number, or a base with tiers of its own."""
    reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= above]
    if reached:
        return float(reached[-1])
    return float(getattr(price, "base", price) or 0)


def _rates(prices: "ModelPrice") -> Rates:
    kinds = {kind: getattr(prices, f"{kind}_mtok") for kind in ("input", "output", "cache_read", "cache_write")}
    starts = {tier.start for price in kinds.values() for tier in getattr(price, "tiers", ())}
    tiers = []
    for start in sorted({0, *starts}):
        fresh, output, read, write = (_rate(price, start) for price in kinds.values())
        tiers.append(Rates(fresh, output, read, write, input_tokens_above=start))
    return replace(tiers[0], tiers=tuple(tiers[1:]) or None)


class Listing:
    """What the table says of one model at one provider."""

    def __init__(self, provider: str, entry: "ModelInfo") -> None:
        self.provider = provider
        self.context_window = entry.context_window
        self._entry = entry
        self.periods = entry.prices if isinstance(entry.prices, list) else []
        """There are none if the standard price has always been the same."""

    def changes(self) -> list[Any]:
        """When its prices hold, if not always: from a `start_date`, or from a `start_time` to an `end_time`."""
        return [each.constraint for each in (*self.periods, *(self._entry.price_variants or ())) if each.constraint]

    def rates(self, when: datetime) -> Rates:
        return _rates(self._entry.get_prices(when))

    def agrees(self, rates: Rates, when: datetime) -> bool:
        """Whether it gives this input and output price at that time."""
        own = self.rates(when)
        return (own.input, own.output) == (rates.input, rates.output)

    def service_factor(self, service: str, when: datetime) -> float | None:
        """How many times the standard price a service tier costs, if the table knows that tier.

        The table began to record tiers later than they were sold, so its first factor holds for earlier days too.
        """
        variants = [variant for variant in self._entry.price_variants or () if service in variant.when.values()]
        if not variants:
            return None
        first_day = min(getattr(variant.constraint, "start_date", date.min) for variant in variants)
        when = max(when, datetime.combine(first_day, time(), UTC))
        return _rates(self._entry.get_prices(when, variants[0].when)).input / self.rates(when).input

    def search_fee(self, when: datetime) -> float | None:
        """USD for one web search, if the table says."""
        return _rate(self._entry.get_prices(when).web_searches_kcount, 0) / 1000 or None


@cache
def _provider(name: str) -> "Provider | None":
    from genai_prices.data import providers

    return next((provider for provider in providers if provider.id == _PROVIDER_IDS.get(name, name)), None)


def _ids(entry: "ModelInfo") -> Iterator[str]:
    """The ids that an entry names in full. Its looser rules are left out, since they also match mere likenesses."""
    yield entry.id
    for rule in getattr(entry.match, "or_", [entry.match]):
        if hasattr(rule, "equals"):
            yield rule.equals


@cache
def _makers_listings() -> dict[str, dict[str, Listing]]:
    """By canonical id, and then by each spelling of it."""
    listings: dict[str, dict[str, Listing]] = {}
    for maker in MAKERS:
        for entry in getattr(_provider(maker), "models", ()):
            listing = Listing(maker, entry)
            for model_id in _ids(entry):
                listings.setdefault(canonical(model_id), {}).setdefault(model_id, listing)
    return listings


def makers_ids() -> list[str]:
    """The canonical id of each model that a maker lists, without its aliases."""
    return [canonical(entry.id) for maker in MAKERS for entry in getattr(_provider(maker), "models", ())]


def makers_spellings(model_id: str) -> dict[str, Listing]:
    """The maker's listing under each id that means this model."""
    return _makers_listings().get(canonical(model_id), {})


def makers_listing(model_id: str) -> Listing | None:
    """A dated snapshot's own listing comes before that of its undated id."""
    spellings = makers_spellings(model_id)
    if not spellings:
        return None
    return spellings.get(unwrapped(model_id)) or spellings[min(spellings, key=len)]


def providers_listing(provider: str, model_id: str) -> Listing | None:
    """A provider's own listing, by the table's loose rules. It may be that of a model with a similar name."""
    seller = _provider(provider)
    entry = seller.find_model(model_id) if seller else None
    return Listing(provider, entry) if entry else None
