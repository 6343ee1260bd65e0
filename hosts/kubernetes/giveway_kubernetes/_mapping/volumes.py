"""The nodes to which a pod's volumes confine it."""

from collections.abc import Collection, Iterator

from giveway import Reason
from giveway_kubernetes._objects.inventory import Inventory
from giveway_kubernetes._objects.node_filter import Term
from giveway_kubernetes._objects.pod_rules import Reach, nowhere
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.selectors import equalities
from giveway_kubernetes._objects.storage import Site, VolumeClaim

_ELSEWHERE = Reason("volume", "one of the pod's volumes cannot be used on the node")
_NOT_READY = nowhere(Reason("volume", "one of the pod's volume claims is missing, or is not bound"))
_IN_USE = nowhere(Reason("volume", "another pod has one of the pod's volumes to itself"))


class Volumes:
    """Follows a pod's claims to their volumes, or to the classes of those that are yet to be made."""

    def __init__(self, inventory: Inventory, pods: Collection[Pod]) -> None:
        self._sees_volumes = inventory.volume_claims is not None and inventory.volumes is not None
        self._sees_classes = inventory.storage_classes is not None and inventory.storage_drivers is not None
        self._claims = {claim.id: claim for claim in inventory.volume_claims or ()}
        self._volumes = {volume.name: volume for volume in inventory.volumes or ()}
        self._classes = {each.name: each for each in inventory.storage_classes or ()}
        self._limited = {each.name for each in inventory.storage_drivers or () if each.has_limited_room}
        self._in_use = {f"{pod.namespace}/{name}" for pod in pods if pod.node for name in pod.claims.volumes}
        self._next_user: dict[str, str] = {}  # by claim: the uid of the waiting pod that is first in line
        for pod in sorted((pod for pod in pods if not pod.node and pod.stopping is None), key=_in_line):
            for name in pod.claims.volumes:
                self._next_user.setdefault(f"{pod.namespace}/{name}", pod.uid)
        self._reaches: dict[Site, Reach] = {}

    def findings(self, pod: Pod) -> Iterator[Reach | str]:
        """Yield the reach of each of a pod's volumes, and each doubt about one."""
        for name in pod.claims.volumes:
            claim = self._claims.get(f"{pod.namespace}/{name}")
            if not self._sees_volumes:
                yield "giveway cannot see its volumes"
            elif claim is None or not claim.is_usable:
                yield _NOT_READY
            elif claim.is_for_one_pod and claim.id in self._in_use:
                yield _IN_USE
            elif claim.volume:
                volume = self._volumes.get(claim.volume)
                yield from self._reach(volume.site) if volume else [_NOT_READY]
            else:
                yield from self._before_binding(claim)
            if claim and not pod.node and self._depends_on_another(pod, claim):
                yield "it shares a volume with another pod that waits"

    def _depends_on_another(self, pod: Pod, claim: VolumeClaim) -> bool:
        """Say whether another waiting pod will have a volume to itself, or decide where it is made."""
        is_unplaced = not (claim.volume or claim.node or claim.is_for_many_nodes)
        return (claim.is_for_one_pod or is_unplaced) and self._next_user.get(claim.id) != pod.uid

    def _before_binding(self, claim: VolumeClaim) -> Iterator[Reach | str]:
        storage_class = self._classes.get(claim.storage_class or "")
        if claim.storage_class and not self._sees_classes:
            yield "giveway cannot see the class of its volume"
        elif storage_class is None or not storage_class.waits_for_pod:
            yield _NOT_READY
        elif storage_class.provisioner is None:
            yield "kube-scheduler has yet to choose one of the volumes that were made by hand"
        else:
            yield from self._reach(storage_class.site)
            if claim.node:
                yield from self._reach(Site((Term(fields=equalities({"metadata.name": claim.node})),)))
            if storage_class.provisioner in self._limited:
                yield "some nodes may have no room for its volume"

    def _reach(self, site: Site) -> Iterator[Reach]:
        if not site.terms and not site.zones:
            return
        if site not in self._reaches:
            self._reaches[site] = Reach(repr(site), site.includes, _ELSEWHERE)
        yield self._reaches[site]


def _in_line(pod: Pod) -> tuple[bool, float, str]:
    return bool(pod.gates), pod.created, pod.name
