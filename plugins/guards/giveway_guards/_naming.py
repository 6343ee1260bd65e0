"""Which key of the policy a guard's reason names."""

from giveway import Setting
from giveway.plugin import Round


def named(round: Round, guard: str, name: str, leaf: str, worth_trying: float | str | None = None) -> Setting:
    """Name a setting in the nearest queue that gives it, since a change further up would have no effect."""
    queues = round.queues
    givers = (queue for queue in queues.lineage(leaf) if name in queues[queue].options.get(guard, ()))
    return Setting(name, guard, next(givers, None), worth_trying=worth_trying)
