"""What the report says, section by section. `page.html` lays these out."""

import json

from routerlib.catalogue.names import model_name
from routerlib.checking import shown as checking
from routerlib.checking.evidence import evidence
from routerlib.choosing import shown as choosing
from routerlib.choosing.picture import cost_against_quality
from routerlib.context import words as context_words
from routerlib.history import by_source, pictures
from routerlib.history import notes as history_notes
from routerlib.history import tables as history_tables
from routerlib.history import words as history_words
from routerlib.plumbing.blocks import Block, Code, Fold, Heading, Lead, Note, Table
from routerlib.plumbing.display import counted, printable
from routerlib.tuning.outcomes import pictures as outcomes_pictures
from routerlib.tuning.outcomes import words as outcomes_words
from routerlib.tuning.outcomes.outcomes import Outcomes
from routerlib.tuning.replaying import as_json as replaying_as_json
from routerlib.tuning.replaying import notes as replaying_notes
from routerlib.tuning.replaying import pictures as replaying_pictures
from routerlib.tuning.replaying import tables as replaying_tables
from routerlib.tuning.replaying import words as replaying_words
from routerlib.tuning.replaying.replay import Replay
from routerlib.tuning.searching import Tuning
from routerlib.tuning.searching import pictures as searching_pictures
from routerlib.tuning.searching import tables as searching_tables
from routerlib.tuning.searching import words as searching_words
from routerlib.views.evaluation import Evaluation

_TRUST_THE_MEASURED = "That was measured on your own work, so trust it over the estimates that follow."
_ONLY_FOR_A_ROUTER = (
    "This advice is for a router, and is judged at equal tokens. Either you do not run one, or the change does not "
    "pay once real use is allowed for, so the recommendation at the top comes first."
)
_PRIVATE_SETTINGS = ("terms", "familyProfiles", "agentRoles")  # they hold the user's own words


def _tuning_leads(evaluation: Evaluation, tuning: Tuning | None) -> bool:
    return tuning is not None and tuning.change and evaluation.recommendation.tuning_leads(tuning)


def _in_brief(blocks: list[Block], details: int) -> list[Block]:
    """Only the verdict among these blocks, with its first few details."""
    return [Lead(each.verdict, [" ".join(each.details[:details])]) for each in blocks if isinstance(each, Lead)]


def summary(evaluation: Evaluation, tuning: Tuning | None) -> list[Block]:
    """The first page. Its first block is a `Lead`, whose verdict heads the report."""
    measured = _in_brief(checking.leading(evaluation.history), 1)
    shown: list[Block] = [*measured, _TRUST_THE_MEASURED] if measured else []
    if not evaluation.advice:
        shown += evaluation.on_routing()
        if tuning:
            shown += [searching_words.recommendation(tuning), *map(Note, searching_words.optimistic(tuning))]
        return shown
    if tuning and _tuning_leads(evaluation, tuning):
        shown += _in_brief([searching_words.recommendation(tuning)], 2)
    return shown + evaluation.opening(cost_against_quality(evaluation.recommendation))


def conclusion(first_page: list[Block]) -> str:
    """The verdicts of the first page, in one line."""
    return " ".join(block.verdict for block in first_page if isinstance(block, Lead))


def other_families(evaluation: Evaluation) -> list[Block]:
    """The advice for each family but the dearest, with a picture where it is to change."""
    shown: list[Block] = []
    for advice in evaluation.advice[1:]:
        drawn = [cost_against_quality(evaluation.recommendation, advice.family)] if advice.saving else []
        shown += evaluation.other_advice(advice, *drawn)
    return shown


def what_happened(evaluation: Evaluation) -> list[Block]:
    """Any experiment or trial in full, unless the report opens with a comparison of the same."""
    found = evidence(evaluation.history)
    asked = evaluation.comparison
    shown: list[Block] = []
    for result in found.decided:
        if not (asked and asked.by == "experiment" and result is found.experiment):
            shown += result.blocks(result.picture())
    if not asked:
        shown += checking.status(evaluation.history)
    return [Heading("What your own conversations show"), *shown] if shown else []


def every_option(evaluation: Evaluation) -> list[Block]:
    """The figures behind the first page's picture."""
    recommendation = evaluation.recommendation
    shown = choosing.own_runs(recommendation)
    shown += choosing.notes(evaluation.advice[0])
    for each in recommendation.advice:
        table = choosing.all_options(recommendation, each)
        shown.append(Fold(table.title, [table._replace(title="")]))
    return shown


def context(evaluation: Evaluation) -> list[Block]:
    """The changes to context, with the picture behind them. A team with nothing to gain sees none of it."""
    shown = evaluation.on_context()
    return [*shown, evaluation.context.picture()] if shown else []


def _outcomes(outcomes: Outcomes) -> list[Block]:
    return [
        Heading("Outcomes"),
        outcomes_pictures.gap_recovered(outcomes),
        "The blue curve moves tasks from the weak model to the strong one, highest score first. A useful score lifts "
        "it above the dotted line of random routing. APGR is the area under that curve in the second plot.",
        outcomes_words.single_models(outcomes),
    ]


def routing(evaluation: Evaluation) -> list[Block]:
    """The router with its current settings, against the baselines."""
    now = evaluation.now
    shown: list[Block] = []
    if evaluation.advice:  # otherwise these are the first page
        shown += evaluation.on_routing()
    if now.is_priced:
        shown.append(replaying_pictures.four_figures(now))
    shown += [
        Heading("Against the baselines"),
        f"{replaying_words.sent(now)} Each baseline asks for one model at the default thinking level.",
        replaying_tables.baselines(now)._replace(title=""),
        replaying_pictures.shares(now),
    ]
    if now.has_usage:
        shown += [
            Note(
                "A turn with more context than a model can hold runs on another, under a baseline too. After a "
                "switch of model, the context has to be written to the new model's cache, which costs money."
            ),
            Fold("What each cost is made of", [replaying_tables.costs(now)]),
        ]
    if evaluation.outcomes:
        shown += _outcomes(evaluation.outcomes)
    return shown


def _maps(tuning: Tuning) -> list[Block]:
    current = tuning.searched.nearest(tuning.before.settings)
    shown: list[Block] = [
        f"The maps show {searching_pictures.mapped(tuning).name} as two settings move and the rest stay as they are "
        "now. Yellow is lower. Where the colour runs in stripes, one of the two settings has no effect.",
        searching_pictures.maps(tuning, current),
    ]
    if tuning.point != current:
        shown += ["These are the same maps with the rest as advised.", searching_pictures.maps(tuning, tuning.point)]
    return shown


def thresholds(evaluation: Evaluation, tuning: Tuning) -> list[Block]:
    """The search for better settings, with its pictures."""
    now = tuning.before
    shown: list[Block] = [
        " ".join(["The router has five settings that can be tuned.", *searching_words.SETTINGS.values()])
    ]
    if evaluation.advice:  # otherwise the advice is on the first page
        if tuning.change and not _tuning_leads(evaluation, tuning):
            shown.append(Note(_ONLY_FOR_A_ROUTER, is_alert=True))
        shown += [searching_words.recommendation(tuning, alone=False), *map(Note, searching_words.optimistic(tuning))]
    shown += [
        Heading("How the prompts score"),
        replaying_pictures.distributions(now),
        "Each row has its own scale. A threshold can only separate rows whose scores lie apart.",
        Heading("Every setting that was tried"),
    ]
    if now.is_priced:
        shown += [
            searching_pictures.trade_off(tuning),
            "Each dot is a setting, and the upper left is best. The saving is against always using the balanced "
            "model. A dot above the ceiling owes its saving to heavy work on the fast model.",
        ]
    if tuning.searched.labelled:
        shown += [searching_pictures.frontier(tuning), "Each dot is a setting, and the lower left is best."]
    return shown + _maps(tuning)


def without_sliders(now: Replay) -> Table:
    table = replaying_tables.baselines(now)
    return table._replace(title="The sliders need JavaScript. With the current settings:")


def search_evidence(evaluation: Evaluation, tuning: Tuning) -> list[Block]:
    now = evaluation.now
    shown: list[Block] = [
        Heading("The evidence for the advice"),
        f"The search looks for {searching_words.aim(tuning.objective)}. Settings are chosen on four fifths of the "
        "conversations and scored on the rest, five times over. Intervals resample whole conversations.",
        *searching_tables.repeated_errors(tuning),
        searching_tables.alternatives(tuning),
        replaying_tables.errors(now),
    ]
    if evaluation.prompts:
        shown.append(replaying_tables.misrouted(now, 100, 300)._replace(most=25))
    return shown


def spending(evaluation: Evaluation) -> list[Block]:
    history = evaluation.history
    shown: list[Block] = [
        history_words.bill(history),
        pictures.bill(history),
        *context_words.causes(evaluation.context),
    ]
    shown += by_source.blocks(history, evaluation.names)
    for table in history_tables.spending(history, evaluation.names):
        shown.append(Fold(table.title, [table._replace(title="", most=len(table.rows))]))
    pinned = Note("A sub-agent that ran on another model than its parent counts as pinned, and stays on that model.")
    if len(evaluation.now.delegation):
        shown.append(Fold("Sub-agents", [replaying_tables.delegation(evaluation.now), pinned]))
    return shown


def _settings(now: Replay, in_full: bool) -> str:
    settings = replaying_as_json.of_settings(now)
    if now.settings.weights:
        settings["weights"] = f"refitted on the prompts with fingerprint {now.settings.weights.fitted_on}"
    if not in_full:
        settings["models"] = {profile: model_name(name) for profile, name in settings["models"].items()}
        for key in settings.keys() & _PRIVATE_SETTINGS:
            settings[key] = f"{len(settings[key])} of your own, not shown"
    return printable(json.dumps(settings, indent=2, ensure_ascii=False))


def small_print(evaluation: Evaluation, tuning: Tuning | None) -> list[Block]:
    """The notes and the settings. Only the notes without which a figure would mislead are not folded away."""
    now = evaluation.now
    weighty = [*replaying_notes.weighty(now), *replaying_notes.on_warnings(now)]
    shown_already = weighty + searching_words.optimistic(tuning) if tuning else weighty
    remarks = searching_words.on_tuning(tuning) if tuning else history_notes.on_history(now.history)
    routine = [remark for remark in remarks if remark not in shown_already]
    settings = _settings(now, in_full=evaluation.prompts or evaluation.names)
    return [
        *weighty,
        Fold(counted(len(routine), "routine note"), routine),
        Fold("The router's settings", [Code(settings)]),
    ]
