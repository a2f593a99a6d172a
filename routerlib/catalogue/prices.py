"""List prices, for any spelling of a model's id and never for a mere likeness.

Pi's catalogue says which models there are and what they cost: models.json holds the makers' own, and prices.json the
rest. `dated.py` adds how those prices changed over time, and the models that only genai-prices knows.
"""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta
from functools import cache, lru_cache

from msgspec.structs import replace

from routerlib.catalogue.bundled import PRICE_DAY, common_models, dropped_models, full_catalogue
from routerlib.catalogue.dated import MAKERS, Listing, makers_ids, makers_listing, makers_spellings, providers_listing
from routerlib.catalogue.ladder import comes_after, predecessor
from routerlib.catalogue.names import BEDROCK, canonical, standing_of, unwrapped
from routerlib.router.models import Model, exact, unlimited

PRICE_TIME = datetime.combine(PRICE_DAY, time(8), UTC)  # an hour at which no off-peak discount applies

SERVICES = ("standard", "priority", "flex", "fast", "ultrafast")
US_ONLY_FACTOR = 1.1
USUAL_SEARCH_FEE = 0.01  # USD
_UNLISTED_FACTORS = {("claude-opus-4-6", "fast"): 6, ("claude-opus-4-7", "fast"): 6}  # genai-prices lacks these


@cache
def newly_listed() -> list[str]:
    """The ids that genai-prices has, and that are later than every model of their tier in the catalogue."""
    known = {canonical(model.id) for model in common_models()}
    later = (name for name in makers_ids() if name not in known and predecessor(name, known))
    return [name for name in later if not any(comes_after(other, name) for other in known)]


def like_predecessor(provider: str, model_id: str) -> Model | None:
    """A model that the catalogue lacks, with the levels, limits and price of the one before it in its tier."""
    known = {model.id: model for model in common_models()}
    earlier = predecessor(model_id, known)
    return replace(known[earlier], provider=provider, id=model_id, name=None) if earlier else None


def _spelt_alike(model_id: str, models: Iterable[Model]) -> list[Model]:
    """The priced models that are this one under some spelling. Its very id comes first, and then the shortest."""
    bare, name = unwrapped(model_id), canonical(model_id)
    alike = (model for model in models if canonical(model.id) == name and model.tiers)
    return sorted(alike, key=lambda model: (model.id != bare, len(model.id)))


def _candidates(provider: str, model_id: str) -> Iterator[Model]:
    """The listed models that an id may mean, best first: its provider's, its maker's, and any gateway's."""
    bare = unwrapped(model_id)
    identity = f"amazon-bedrock/{bare}" if BEDROCK.match(bare) else f"{provider}/{model_id}"
    ever_listed = *full_catalogue(), *dropped_models()
    if providers := exact(identity, ever_listed):
        yield providers

    in_pi = _spelt_alike(model_id, ever_listed)
    makers = [model for model in in_pi if model.provider in MAKERS]
    for name, listing in makers_spellings(model_id).items():
        model = like_predecessor(listing.provider, name) or unlimited(listing.provider, name)
        window = listing.context_window or model.context_window
        makers.append(replace(model, cost=listing.rates(PRICE_TIME), context_window=window))
    # A dated snapshot's own price comes before that of its undated id.
    yield from sorted(makers, key=lambda model: model.id != bare)
    yield from sorted(in_pi, key=lambda model: model.provider != "openrouter")


def dated_listing(model: Model, price_time: datetime = PRICE_TIME) -> Listing | None:
    """Where a listed model's price has changed over time, the listing that says how.

    That is the provider's own, or the maker's for a provider that passes the maker's price on. It must agree with
    the model's price on the price day, or a month away, since Pi's catalogue can lag behind a change or lead it.
    """
    times = [price_time + timedelta(days) for days in (0, -30, 30)]
    for listing in (providers_listing(model.provider, model.id), makers_listing(model.id)):
        if listing and any(listing.agrees(model.tiers[0], when) for when in times):
            return listing if listing.periods else None
    return None


@lru_cache(maxsize=4096)
def _list_model(provider: str, model_id: str) -> tuple[Model | None, Listing | None]:
    """The listed model that an id means, and its prices over time if they have changed."""
    found = next((model for model in _candidates(provider, model_id) if model.tiers), None)
    if found is None:
        return None, None
    return replace(found, provider=provider, id=model_id), dated_listing(found)


def _own_entry(provider: str, model_id: str, own: Sequence[Model]) -> Model | None:
    """The entry of the user's that prices a model: that of its very name, else one for another spelling of it."""
    given = exact(f"{provider}/{model_id}", own)
    if given and given.cost is not None:
        return given
    alike = _spelt_alike(model_id, own)
    return min(alike, key=lambda model: (model.provider != provider, model.provider not in MAKERS), default=None)


def listed(provider: str, model_id: str, own: Sequence[Model] = (), when: datetime = PRICE_TIME) -> Model | None:
    """The model of this id with its price at a given time. The user's `own` prices hold at all times."""
    given = _own_entry(provider, model_id, own)
    if given and (given.provider, given.id) == (provider, model_id):
        return given
    model, listing = _list_model(provider, model_id)
    if given:
        return replace(model or given, provider=provider, id=model_id, cost=given.cost)
    if model and listing and listing.rates(when) != listing.rates(PRICE_TIME):
        return replace(model, cost=listing.rates(when))
    return model


def priced(model: Model, own: Sequence[Model] = ()) -> Model:
    """The model at the user's own price if there is one, else at the price that it brings, else at its list price."""
    source = _own_entry(model.provider, model.id, own)
    if not (source and source.tiers):
        source = model if model.tiers else listed(model.provider, model.id, own)
    return replace(model, cost=source.cost) if source and source.cost != model.cost else model


def unmatched(own: Sequence[Model], models: Iterable[Model]) -> list[Model]:
    """The user's entries that are none of these models under any spelling, and so price nothing."""
    names = {canonical(model.id) for model in models}
    return [entry for entry in own if canonical(entry.id) not in names]


def price_changes(model: Model) -> tuple[list[float], list[float]]:
    """When a model's list prices change, in order: once, in epoch seconds, and daily, in seconds after midnight UTC."""
    once, daily = set(), set()
    for listing in filter(None, (_list_model(model.provider, model.id)[1], makers_listing(model.id))):
        for change in listing.changes():
            if hasattr(change, "start_date"):
                once.add(datetime.combine(change.start_date, time(), UTC).timestamp())
            else:
                times = change.start_time, change.end_time
                daily |= {datetime.combine(PRICE_DAY, each, each.tzinfo or UTC).timestamp() % 86_400 for each in times}
    return sorted(once), sorted(daily)


def surcharge(model: Model, service: str, us_only: bool = False, when: datetime = PRICE_TIME) -> float:
    """The factor on a model's token prices for one of SERVICES and for US-only inference.

    What a model does not sell changes nothing. Claude sells US-only inference from version 4.6 on, except on Bedrock,
    where the region is part of the id, and of that id's price.
    """
    factor = 1 if service == "standard" else _service_factor(model.id, service, when)
    family, _, version = standing_of(model.id)
    if us_only and family == "claude" and version >= (4, 6) and not BEDROCK.match(unwrapped(model.id)):
        return factor * US_ONLY_FACTOR
    return factor


@lru_cache(maxsize=4096)
def _service_factor(model_id: str, service: str, when: datetime) -> float:
    listing = makers_listing(model_id)
    factor = listing.service_factor(service, when) if listing else None
    return factor or _UNLISTED_FACTORS.get((canonical(model_id), service), 1)


def search_fee(model: Model, when: datetime = PRICE_TIME) -> float:
    """USD for one web search. No surcharge applies to it."""
    listing = makers_listing(model.id)
    return (listing.search_fee(when) if listing else None) or USUAL_SEARCH_FEE
