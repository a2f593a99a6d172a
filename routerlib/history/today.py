"""Which conversations show what a team runs today. It follows the money, so a few cheap chats cannot move it."""

import numpy as np

from routerlib.history.records import Records
from routerlib.plumbing.arrays import Array

RECENT_DAYS = 14
SLIGHT = 0.05  # a conversation that costs less than this share of the mean one is ignored
LAST_SHARE = 0.02  # the recent days are counted back from where this last share of the dollars begins
SETTLED, SETTLED_SHARE = 3, 0.1  # a move takes this many conversations in a row, with this share of the recent dollars
_DAY = 86_400
_TIE_BREAK = 1e-9  # so that work which is free, or has no price, still counts where there is no other


def recent(records: Records, session: Array, run: Array, cost: Array) -> Array:
    """The sessions that show what runs today, the latest first.

    The arrays have a row for each piece of work, of which there is at least one: its session, a number for the
    model and level that it ran on, and its USD.
    """
    sessions, place = np.unique(session, return_inverse=True)
    spent = np.zeros((len(sessions), run.max() + 1))
    np.add.at(spent, (place, run), np.nan_to_num(cost) + _TIE_BREAK)
    dollars, main_run, ended = spent.sum(axis=1), spent.argmax(axis=1), records.endings[sessions]

    latest = np.argsort(ended, kind="stable")[::-1]
    latest = latest[dollars[latest] >= SLIGHT * dollars.mean()]
    last = latest[np.searchsorted(dollars[latest].cumsum(), LAST_SHARE * dollars.sum())]
    latest = latest[ended[latest] >= ended[last] - RECENT_DAYS * _DAY]

    in_a_row = latest[np.logical_and.accumulate(main_run[latest] == main_run[latest[0]])]
    has_moved = len(in_a_row) >= SETTLED and dollars[in_a_row].sum() >= SETTLED_SHARE * dollars[latest].sum()
    shown: Array = sessions[in_a_row if has_moved else latest]
    return shown
