"""Observing: the cluster as it would be if each kill had been carried out.

Without this a victim would seem never to exit, and the engine would pick one after another in its place.
"""

from collections.abc import Sequence

from giveway import Cluster, Container, Victim
from giveway_yarn._live.mirror import Changes, copy_of


class Rehearsal:
    """In `cluster`, a container that would have been killed is gone for as long as its claimant asks."""

    def __init__(self, real: Cluster) -> None:
        self.real = real
        self.cluster = copy_of(real, real.shared_partitions)
        self._claimants: dict[str, frozenset[str]] = {}

    def follow(self, changes: Changes) -> None:
        """Take over the changes that the real cluster has just had."""
        killed, containers, asking = self._claimants, self.real.containers, self.real.asking.keys()
        self.cluster.remove(*changes.gone)
        self.cluster.put(
            *(new for new in changes.new if not (isinstance(new, Container) and new.id in killed))
        )
        for name, claimants in list(killed.items()):
            if name not in containers:
                del killed[name]
            elif claimants and asking.isdisjoint(claimants):
                del killed[name]
                self.cluster.put(containers[name])

    def kill(self, victims: Sequence[Victim]) -> None:
        """Take victims as gone. One that names no claimant gives way to all who ask in the other queues."""
        losing = {self.cluster.app_of(victim.container).queue for victim in victims}
        others = frozenset(app.id for app in self.cluster.asking.values() if app.queue not in losing)
        for victim in victims:
            self._claimants[victim.container.id] = frozenset([victim.claimant]) if victim.claimant else others
            self.cluster.remove(victim.container)
