"""Which key of the policy a guard's reason names."""

from giveway import Setting
from giveway.plugin import Round


def setting_ref(
    round: Round, guard: str, name: str, leaf: str, worth_trying: float | str | None = None
) -> Setting:
    """Return a reference to a guard's setting, in the nearest queue that sets it for a leaf.

    A change further up the tree would have no effect.
    """
    queues = round.queues
    setters = (queue for queue in queues.lineage(leaf) if name in queues[queue].options.get(guard, ()))
    return Setting(name, guard, next(setters, None), worth_trying=worth_trying)
