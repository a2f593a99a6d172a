"""What a refit advises, in sentences."""

from routerlib.plumbing.amounts import points, spread
from routerlib.plumbing.blocks import Lead
from routerlib.tuning.learning.refit import Fit
from routerlib.tuning.replaying.words import HEAVY
from routerlib.tuning.searching.words import HELD_OUT


def on_fit(fit: Fit) -> Lead:
    """Whether refitted weights are worth taking."""
    gain = fit.gain
    if gain is None:
        return Lead("There are too few conversations to check the new weights on held-out ones.", [HELD_OUT])
    details = [HELD_OUT]
    if fit.by_labels:
        measure = f"in range {points(gain)}"
        harm = "Your current settings are still in range more often."
    else:
        measure = f"AUC {gain.value:+z.3f}, {spread(gain, '+z.3f')}"
        harm = "The new weights put too many heavy turns on fast."
        details.append(f"AUC is the chance that a heavy turn scores above one that is not. {HEAVY}")
    if gain.low > 0 and not fit.is_safe:
        details.insert(0, harm)
    judgement = "beat" if fit.better else "are no better than"
    return Lead(f"On held-out conversations, refitted weights {judgement} the current ones ({measure}).", details)
