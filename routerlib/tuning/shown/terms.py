"""The few terms that a reader must know, each defined once. A view shows a definition where it first uses the term."""

from routerlib.history.heavy import HEAVY_LINES, HEAVY_REQUESTS

EQUAL_TOKENS = (
    '"Equal tokens" means that the logged tokens are priced on other models, as if every model and thinking level '
    "used the same number. In real runs they do not."
)
TOKENIZERS = (
    "These figures also cross Claude's two tokenizers: from Opus 4.7 on, the same text counts as about 30% more tokens."
)
HEAVY = f"A turn is heavy if it made over {HEAVY_REQUESTS} requests or edited over {HEAVY_LINES} lines."
IN_RANGE = (
    "A label gives the range of profiles (fast, balanced, advanced) that suit a turn. A route above that range is a "
    "false escalation, and one below it is a missed escalation."
)
APGR = (
    "APGR is the share of the gap between the two models that is closed, on average, as tasks move to the stronger "
    "one in order of score."
)
HELD_OUT = "Held-out conversations are ones that played no part in the choice that they judge."
SETTINGS = {
    "classifier": "The classifier gives each prompt a score from 0 to 100.",
    "switchPolicy": "The switchPolicy decides when a conversation may change its model.",
    "fastThreshold": "A score under fastThreshold may go to the fast model.",
    "advancedThreshold": "A score at or above advancedThreshold goes to the advanced model.",
    "hysteresis": "The hysteresis is how many points the score must move before a conversation changes its model.",
}
