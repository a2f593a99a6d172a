"""`routerlib observed`."""

from argparse import Namespace

import routerlib
from routerlib.checking import words
from routerlib.checking.observed import PRIVATE
from routerlib.cli.common import text_width
from routerlib.cli.reading import history_of
from routerlib.history.notes import on_data
from routerlib.plumbing.as_json import dumps
from routerlib.plumbing.blocks import Note, as_text


def observed(args: Namespace) -> None:
    history = history_of(args)
    result = routerlib.observed(history, args.by, first=args.first, second=args.second, randomised=args.randomised)
    if not (args.include_names or result.by in PRIVATE):  # whoever groups by project asks which is which
        result = result.unnamed()
    remarks = on_data(history)
    if args.json:
        print(dumps(words.as_json(result) | {"notes": [*result.notes, *remarks]}))
    else:
        print(as_text([history.whose(), *words.blocks(result), *map(Note, remarks)], width=text_width()))
