"""What can stand between a starved app and its victims, each as a reason."""

from collections.abc import Sequence

from giveway import Reason, Setting
from giveway.plugin import Source
from giveway_fair._settings import named
from giveway_fair._shares import Shares

PREEMPTION_OFF = Reason(
    "preemption-off", "preemption is off", settings=(named("preemption", worth_trying=True),)
)
COOLING = Reason(
    "cooling-down",
    "it was served a moment ago, and is passed over for a while",
    settings=(named("cool_down", worth_trying=0),),
)


def closed_gate(shares: Shares) -> Reason | None:
    gate, dimensions = shares.settings.utilisation_gate, shares.settings.gate_dimensions
    if gate is None:
        return None
    total = shares.total.only(dimensions) if dimensions else shares.total
    utilisation = shares.used("root").dominant_share(total)
    if shares.rounding.narrow(utilisation) > shares.rounding.narrow(gate):
        return None
    template = "it is starved, but preemption begins above {gate:.3g}% of {what}, and {used:.3g}% is in use"
    facts = {"gate": gate * 100.0, "what": " or ".join(sorted(total)), "used": utilisation * 100.0}
    setting = named("utilisation_gate", worth_trying=int(utilisation * 50) / 100)
    return Reason("below-utilisation", template, facts, (setting, named("gate_dimensions")))


def unserved(shares: Shares, leaf: str, full: str | None, untouchable: Sequence[Source]) -> Reason:
    """Explain a want that is left unserved although no rule refused any victim."""
    if full is not None:
        template = "it is starved, but {queue} is at its limit, and nobody in it can give way"
        setting = Setting("limit", queue=full, worth_trying="100%")
        return Reason("at-limit", template, {"queue": full}, (setting,))
    if untouchable:
        queue = shares.cluster.apps[untouchable[0].apps[0]].queue
        template = "it is starved, but {queue}, which holds more than its share, is not preemptable"
        setting = Setting("preemptable", queue=queue, worth_trying=True)
        return Reason("not-preemptable", template, {"queue": queue}, (setting,))
    template = "it is starved, but on no node can those above their share and their guarantee free enough"
    return Reason("no-victim", template, settings=(Setting("weight", queue=leaf),))
