"""Calling a user's own classifier once for each turn of a history, however many settings are replayed with it.

The function may be slow, may keep count, and may not survive a fork. So it runs here, in the user's own process, and
the router is then given a stand-in that looks its scores up.
"""

from weakref import WeakKeyDictionary

from msgspec.structs import replace

from routerlib.contextual.own import ScorerError, score_of
from routerlib.errors import plain, quote
from routerlib.history.history import History
from routerlib.history.records import Records
from routerlib.plumbing.memo import Memo
from routerlib.router.settings import Scorer, Settings

# The scores are kept apart from `History.remembered`, where a long comparison would push them out.
_SCORED: WeakKeyDictionary[Records, Memo] = WeakKeyDictionary()
_TELLING = 10  # characters; a shorter prompt may be a part of any message


def _without_prompt(message: str, prompt: str) -> str:
    """An exception may quote its input, and a notebook saves what an error says."""
    if len(prompt) < _TELLING:
        return message
    for form in (repr(prompt), quote(prompt), prompt):
        message = message.replace(form, "(the prompt)")
    return message


def _score_all(history: History, scorer: Scorer, name: str) -> Scorer:
    scores = {}
    for position, turn in enumerate(history.records.turns):
        prompt = turn.facts.prompt
        try:
            scores[prompt] = score_of(scorer, prompt, name)
        except ScorerError as error:
            where = f"turn {quote(plain(history.index[position]))} of history.turns"
            if history.frame_index is None:
                where += f" ({turn.source}, line {turn.line})"
            raise ScorerError(f"{where}: {_without_prompt(str(error), prompt)}") from error.__cause__

    def stand_in(prompt: str) -> float:
        if prompt not in scores:  # it was typed in a notebook
            scores[prompt] = score_of(scorer, prompt, name)
        return scores[prompt]

    stand_in.__name__ = name.removesuffix("()")
    return stand_in


def with_known_scores(history: History, settings: Settings) -> Settings:
    """The settings with a stand-in for the user's own classifier, if they have one."""
    scorer = settings.classifier
    if not callable(scorer):
        return settings
    memo = _SCORED.setdefault(history.records, Memo())
    scored = memo.get(scorer, lambda: _score_all(history, scorer, settings.classifier_name))
    return replace(settings, classifier=scored)
