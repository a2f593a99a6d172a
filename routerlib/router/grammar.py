"""The little English grammar that evidence needs: negation, verbs that are also nouns, and orders."""

import re

from routerlib.router.text import Text, lower

# These read folded text, where an apostrophe is a dot.
_NEGATION = re.compile(
    rb"\b(?:(?<!why )not|don.?t|never|no|without|(?:shouldn|mustn|needn|won|isn|doesn).?t|instead of|rather than)"
    rb"(?: (?:need|want|have|try|going|asking|looking)(?: you)? (?:to|for|an?|any)| (?:an?|any|the|ever|yet))?"
    rb"(?: \w+ n?or)? $"
)
_NEGATION_ENDS = (
    b"t ",
    b"never ",
    b"no ",
    b"of ",
    b"than ",
    b"to ",
    b"or ",
    b" a ",
    b"an ",
    b"any ",
    b"the ",
    b"ever ",
)
_BEFORE_A_VERB = re.compile(
    r"(?:^|[.!?:;,\n(*-]|\b(?:please|pls|and|then|just|also|now|first|you|to|let.?s|auto|re|should|can|will|must|only))\s*$"
)
_AFTER_A_NOUN = re.compile(
    r"(?:\s+(?!this|that|what)\w+)??\s+(?:is|are|was|were|has|should|seems|looks|fail(?:s|ed)|broke)\b|\s+of\b|\s*:"
)
_PRONOUN = re.compile(r"\s+(?:it|them|these|those|my|our)\b(?!\s+(?:is|was|use|need|want))")

_VERBS = (
    "add|implement|create|write|rewrite|make|remove|delete|rename|refactor|redesign|reorgani[sz]e|extract|clean"
    "|investigate|compare|find out|migrate|replace|convert|improve|optimi[sz]e|simplify|resolve|apply|move|propose"
)
_VERBS_OR_NOUNS = "fix|update|test|build|change|format|lint|debug|research|patch|design|audit|cleanup|trace|run|do"
_ASKING = r"please|pls|(?:can|could|would|will) you|let.?s|go ahead and|help me|(?:need|want|like) you to|then"
_OPENING = r"(?<=[.!?;:\n])|(?<=\s)-|(?:we|you) (?:need to|should|must|have to)"
_ORDER = (  # compiled when first used; opening on the character before a word lets the search skip the rest
    rf"\W(?:(?P<asked>{_ASKING})|(?P<opened>{_OPENING})|(?<=,)|(?:and|but|so)\b)"
    rf"[ \t*,)-]{{0,8}}+(?:(?:also|now|just|first|next|ok|okay|finally|afterwards),? ){{0,3}}"
    rf"(?P<verb>{_VERBS}|(?P<maybe_noun>{_VERBS_OR_NOUNS}))\b(?! sense| sure| not| you| we| i\b)"
)
_OBJECT = re.compile(r"\s+(?:it|them|this|that|these|those|the|an?|all|any|both|each|every|my|our|its|what)\b")
_OPEN_QUESTION = re.compile(
    rf"\b(?:(?:how|what|where|why|when) (?:to|does|do|did|can|would|should|we|i|you)\b[^.!?;\n]*"
    rf"|{_VERBS}|{_VERBS_OR_NOUNS})\s*$"
)


def is_negated(text: Text, start: int) -> bool:
    """Whether the words just before a term negate it, as in "do not redesign"."""
    folded = text.folded
    return folded.endswith(_NEGATION_ENDS, 0, start) and _NEGATION.search(folded, max(0, start - 40), start) is not None


def is_action(text: Text, start: int, end: int) -> bool:
    """Whether a word such as "format" is used as a verb."""
    before, after = text.spoken[max(0, start - 16) : start].lower(), text.spoken[end : end + 40].lower()
    return bool(_PRONOUN.match(after) or (_BEFORE_A_VERB.search(before) and not _AFTER_A_NOUN.match(after)))


def orders_work(text: Text) -> bool:
    """Whether some clause tells the agent to do something, as in "..., then redesign it"."""
    spoken = "\n" + lower(text.spoken)
    for order in re.finditer(_ORDER, spoken):
        start, end = order.span("verb")
        if not text.is_prose(start - 1, end - 1):
            continue
        if order["asked"]:
            return True
        if order["opened"] is not None:
            if not order["maybe_noun"] or _OBJECT.match(spoken, end) or not _AFTER_A_NOUN.match(spoken, end):
                return True
        # After a bare "and" the verb may carry a question on ("how to build and test it") or be a noun.
        elif not _OPEN_QUESTION.search(spoken, max(0, order.start() - 120), order.start()) and (
            not order["maybe_noun"] or _OBJECT.match(spoken, end)
        ):
            return True
    return False
