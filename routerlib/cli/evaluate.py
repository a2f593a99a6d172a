"""`routerlib evaluate`, which has to stay small in memory on long histories."""

from argparse import Namespace

from routerlib.cli.common import text_width
from routerlib.cli.reading import evaluation_of

_ROUTE_COLUMNS = ["category", "score", "profile", "model", "thinking", "retained"]


def evaluate(args: Namespace) -> int:
    evaluation = evaluation_of(args)
    # These load pandas, which can now reuse the memory that reading the logs has freed.
    from routerlib.cli import gate
    from routerlib.plumbing.as_json import dumps
    from routerlib.plumbing.blocks import as_text
    from routerlib.views import printout

    now = evaluation.now
    checked = gate.check(now, args)
    if args.json or args.routes:
        figures = printout.to_json(evaluation) | checked.to_json()
        if args.routes:
            figures["routes"] = now.turns[_ROUTE_COLUMNS].to_dict("records")
        print(dumps(figures), flush=True)
    else:
        shown = printout.blocks(evaluation, args.details)
        print(as_text(shown, details=args.details, width=text_width()), flush=True)
    return gate.conclude(now, checked, args)
