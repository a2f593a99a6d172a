"""What a reader must know before trusting the figures. No note holds a prompt or a path."""

from collections.abc import Iterator

from routerlib.catalogue.names import model_name
from routerlib.history.notes import on_data, on_history
from routerlib.plumbing.amounts import listed
from routerlib.plumbing.display import counted, were
from routerlib.tuning.replaying.replay import Replay

IN_SAMPLE = (
    "The contextual classifier's weights were fitted on these same prompts, or on some of them, so every figure for "
    "it here is optimistic, held-out ones included. Judge it on other prompts."
)


def is_optimistic(now: Replay) -> bool:
    """Whether the replay's classifier was fitted on the prompts that judge it."""
    return now.settings.classifier == "contextual" and now.is_in_sample


def taken_away(now: Replay) -> str:
    """The profiles and models that the router may not use, or nothing if it may use all."""
    if not now.unavailable:
        return ""
    names = [model_name(now.ladder.get(name, name)) for name in now.unavailable]
    verb = "was" if len(names) == 1 else "were"
    return f"For these figures, {listed(names)} {verb} taken away from the router."


def _on_outgrown(outgrown: dict[str, int]) -> Iterator[str]:
    counts = [f"{count:,} for the {name} model" for name, count in outgrown.items() if count and name != "all"]
    if not counts:
        return
    text = (
        f"Some turns begin with more context than a model can hold: {listed(counts)}. The router and every baseline "
        "move them to a model that can hold it."
    )
    if outgrown["all"]:
        text += f" Those that outgrow all three ({outgrown['all']:,}) are priced on balanced."
    yield text


def _weighty_caveats(now: Replay) -> Iterator[str]:
    if now.unavailable:
        yield taken_away(now)
    unused = [model_name(name) for name in now.history.unused_prices(now.settings.models.values())]
    if unused:
        yield (
            f"The prices given for {listed(unused, most=4)} match no model in the logs or in the router's settings, "
            "so they only add options."
        )
    chosen = now.history.expected.chosen.sum()
    if chosen:
        yield (
            f"{were(chosen, 'labelled turn')} chosen because settings disagree. That is not a random sample: the "
            "shares compare settings on hard cases and do not describe all of your turns."
        )
    if is_optimistic(now):
        yield IN_SAMPLE
    unrouted = now.count("unrouted")
    if unrouted:
        text = f"{were(unrouted, 'turn')} left unrouted, as the router had no model that it could use."
        yield text if now.in_range is None else f"{text} None counts as in range."


def caveats(now: Replay) -> Iterator[str]:
    """What limits the figures of a replay."""
    yield from _weighty_caveats(now)
    if now.has_usage:
        yield (
            "Costs at equal tokens assume that every model and level would use the logged number of tokens. "
            "Sub-agents keep their models."
        )
        yield from _on_outgrown(now.outgrown)


def on_warnings(now: Replay) -> Iterator[str]:
    """The warnings themselves name files, so a page only counts them."""
    if now.warnings:
        yield f"The settings gave {counted(len(now.warnings), 'warning')}, which `routerlib evaluate` prints."


def weighty(now: Replay) -> list[str]:
    """The notes that are never folded away: those without which a figure would mislead."""
    return [*on_data(now.history), *_weighty_caveats(now)]


def on_replay(now: Replay) -> list[str]:
    return [*on_history(now.history), *caveats(now)]
