"""Observing: the cluster as it would be if each kill had been carried out.

Without this a victim would seem never to exit, and the engine would pick one after another in its place.
"""

from collections.abc import Sequence

from giveway import Cluster, Container, Resource, Victim
from giveway_yarn._live.mirror import Changes, copy_of


class Rehearsal:
    """In `cluster`, a container that would have been killed is gone for as long as its claimant asks.

    If it ends meanwhile, so is any other app's that takes its room, which the claimant would have had.
    """

    def __init__(self, real: Cluster) -> None:
        self.real = real
        self.cluster = copy_of(real, real.shared_partitions)
        self._claimants: dict[str, frozenset[str]] = {}
        self._vacated: dict[str, dict[frozenset[str], Resource]] = {}  # by node and claimants

    def follow(self, changes: Changes) -> None:
        """Take over the changes that the real cluster has just had."""
        killed, containers, asking = self._claimants, self.real.containers, self.real.asking.keys()
        self._follow_room(changes)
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

    def _follow_room(self, changes: Changes) -> None:
        """Note the room of the victims that have really ended, and take the containers in it as gone too."""
        asking = self.real.asking.keys()
        for gone in changes.gone:
            if isinstance(gone, Container) and not gone.reserved and gone.id in self._claimants:
                rooms, claimants = self._vacated.setdefault(gone.node, {}), self._claimants[gone.id]
                rooms[claimants] = rooms.get(claimants, Resource()) + gone.size
        self._vacated = {
            node: wanted
            for node, rooms in self._vacated.items()
            if (
                wanted := {apps: room for apps, room in rooms.items() if room and not asking.isdisjoint(apps)}
            )
        }
        for new in changes.new if self._vacated else ():
            if isinstance(new, Container) and new.node in self._vacated and self._has_just_started(new):
                self._fill(self._vacated[new.node], new)

    def _has_just_started(self, container: Container) -> bool:
        is_known = container.id in self.cluster.containers or container.id in self._claimants
        return not (is_known or container.reserved)

    def _fill(self, rooms: dict[frozenset[str], Resource], container: Container) -> None:
        for claimants, room in rooms.items():
            if container.size.fits(room):
                rooms[claimants] = room - container.size
                if container.app not in claimants:
                    self._claimants[container.id] = claimants
                return

    def kill(self, victims: Sequence[Victim]) -> None:
        """Take victims as gone. One that names no claimant gives way to all who ask in the other queues."""
        losing = {self.cluster.app_of(victim.container).queue for victim in victims}
        others = frozenset(app.id for app in self.cluster.asking.values() if app.queue not in losing)
        for victim in victims:
            self._claimants[victim.container.id] = frozenset([victim.claimant]) if victim.claimant else others
            self.cluster.remove(victim.container)
