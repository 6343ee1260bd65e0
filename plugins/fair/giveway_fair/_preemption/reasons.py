"""The reasons why a starved app gets no victims."""

from collections.abc import Sequence

from giveway import Reason, Setting
from giveway.plugin import Source
from giveway_fair._settings import setting_ref
from giveway_fair._shares.partition import Shares

PREEMPTION_OFF = Reason(
    "preemption-off", "preemption is off", settings=(setting_ref("preemption", worth_trying=True),)
)
COOLING = Reason(
    "cooling-down",
    "it was served a moment ago, and is passed over for a while",
    settings=(setting_ref("cool_down", worth_trying=0),),
)


def below_utilisation(shares: Shares) -> Reason | None:
    """Return a reason if the partition is too idle for preemption, by `utilisation_gate`."""
    threshold, dimensions = shares.settings.utilisation_gate, shares.settings.gate_dimensions
    if threshold is None:
        return None
    total = shares.total.only(dimensions) if dimensions else shares.total
    utilisation = shares.used("root").dominant_share(total)
    if shares.rounding.to_precision(utilisation) > shares.rounding.to_precision(threshold):
        return None
    template = "it is starved, but preemption begins above {gate:.3g}% of {what}, and {used:.3g}% is in use"
    facts = {"gate": threshold * 100.0, "what": " or ".join(sorted(total)), "used": utilisation * 100.0}
    setting = setting_ref("utilisation_gate", worth_trying=int(utilisation * 50) / 100)
    return Reason("below-utilisation", template, facts, (setting, setting_ref("gate_dimensions")))


def explain_unserved(
    shares: Shares, leaf: str, full_queue: str | None, unpreemptable: Sequence[Source]
) -> Reason:
    """Return the reason for a want that is left unserved although no rule refused any victim.

    `full_queue` is the queue whose limit the want would pass. `unpreemptable` are the sources that are above
    their share but may not lose containers.
    """
    if full_queue is not None:
        template = "it is starved, but {queue} is at its limit, and nobody in it can give way"
        setting = Setting("limit", queue=full_queue, worth_trying="100%")
        return Reason("at-limit", template, {"queue": full_queue}, (setting,))
    if unpreemptable:
        queue = shares.cluster.apps[unpreemptable[0].apps[0]].queue
        template = "it is starved, but {queue}, which holds more than its share, is not preemptable"
        setting = Setting("preemptable", queue=queue, worth_trying=True)
        return Reason("not-preemptable", template, {"queue": queue}, (setting,))
    template = "it is starved, but on no node can those above their share and their guarantee free enough"
    return Reason("no-victim", template, settings=(Setting("weight", queue=leaf),))
