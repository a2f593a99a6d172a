"""Which thresholds? From a history and settings to a replay, a comparison, advice or new weights.

    learning/    refit the contextual classifier                `routerlib.fit`
    searching/   search for better thresholds                   `routerlib.tune`
    comparing/   several settings, each against the first       `routerlib.compare`
    replaying/   what given settings would have done            `routerlib.replay`
    outcomes/    routing judged by what each model solved       `Replay.outcomes`
    trial/       the two arms of a live trial                   `Replay.trial`
    _arrays/     the private machinery that makes replays fast
    plain/       a history's turns, put to the real router one at a time

`gate.py` guards routing in CI, and `export.py` and `settings_file.py` write results to files.
"""
