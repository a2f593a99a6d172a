"""`routerlib observed`."""

from argparse import Namespace

import routerlib
from routerlib.checking import shown as checking
from routerlib.cli.common import text_width
from routerlib.cli.reading import history_of
from routerlib.history import notes as history_notes
from routerlib.history import words
from routerlib.plumbing import as_json as plumbing_as_json
from routerlib.plumbing.blocks import Note, as_text


def observed(args: Namespace) -> None:
    history = history_of(args)
    result = routerlib.observed(history, args.by, first=args.first, second=args.second, randomised=args.randomised)
    remarks = history_notes.on_data(history)
    if args.json:
        figures = checking.as_json(result, args.include_names)
        print(plumbing_as_json.dumps(figures | {"notes": [*figures["notes"], *remarks]}))
    else:
        shown = checking.blocks(result, names=args.include_names)
        print(as_text([words.whose(history), *shown, *map(Note, remarks)], width=text_width()))
