"""Whether an app could run, and keep running, if its room were free."""

from collections.abc import Collection, Mapping, Sequence

from giveway import Resource
from giveway.plugin import Round, Want


def total_of(bundle: Sequence[Want]) -> Resource:
    """Return the size of a whole bundle."""
    return Resource.sum(want.request.size * want.count for want in bundle)


def share_of(round: Round, queue: str, partition: str) -> Resource:
    """Return what a queue can count on: its guarantee, or its share by weight if that is more."""
    quota = round.queues.quota(queue, partition)
    return Resource(quota.guarantee) | (quota.steady or Resource())


class Admission:
    """Tests bundles against limits and against what other leaves are due. It keeps totals for a round."""

    def __init__(self, round: Round) -> None:
        self._round = round
        self._due: dict[str, Resource] = {}  # to all leaves, by partition
        self._most: dict[tuple[str, str], Mapping[str, int]] = {}

    def is_possible(self, leaf: str, bundle: Sequence[Want]) -> bool:
        """Say whether a bundle is within its queues' limits, and leaves others the shares that they want."""
        key = leaf, bundle[0].request.partition
        if key not in self._most:
            self._most[key] = self._most_for(*key)
        return all(amount <= self._most[key].get(name, 0) for name, amount in total_of(bundle).items())

    def is_within_limits(self, leaf: str, bundle: Sequence[Want], nodes: Collection[str]) -> bool:
        """Say whether a bundle would be within its queues' limits, once some nodes have emptied."""
        round, cluster = self._round, self._round.cluster
        partition, size = bundle[0].request.partition, total_of(bundle)
        for queue in round.queues.lineage(leaf):
            limit = round.queues.quota(queue, partition).limit
            # A limit of the whole partition is met wherever there is room.
            names = [
                name for name in size if name in limit and limit[name] < cluster.partitions[partition][name]
            ]
            if not names:
                continue
            leaving = Resource.sum(
                each.size
                for node in nodes
                for each in cluster.containers_on(node)
                if not each.reserved and queue in round.queues.lineage(cluster.app_of(each).queue)
            )
            used = cluster.queue_usage(queue, partition).used - leaving + size
            if any(used[name] > limit[name] for name in names):
                return False
        return True

    def _most_for(self, leaf: str, partition: str) -> Mapping[str, int]:
        round = self._round
        if partition not in self._due:
            self._due[partition] = Resource.sum(self._due_to(each, partition) for each in round.queues.leaves)
        total = round.cluster.partitions.get(partition, Resource())
        most = dict(total - self._due[partition] + self._due_to(leaf, partition))
        for queue in round.queues.lineage(leaf):
            for name, limit in round.queues.quota(queue, partition).limit.items():
                most[name] = min(limit, most.get(name, 0))
        return most

    def _due_to(self, leaf: str, partition: str) -> Resource:
        """Return as much of a leaf's share as it uses or asks for."""
        usage = self._round.cluster.queue_usage(leaf, partition)
        wanted = usage.used + usage.asked
        return wanted and wanted & share_of(self._round, leaf, partition)
