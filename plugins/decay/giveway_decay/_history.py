"""What each queue has used lately: the average of its part of a partition, in which the past fades.

A queue's *part* is the largest fraction that it uses of any shared dimension. While a part stays the same,
the average follows from the time alone. So the memory holds the parts and the averages as they were at one
time, and most rounds leave it as it is.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Mapping
from operator import mul
from typing import NamedTuple

from giveway import Container, Resource
from giveway.plugin import Memory, Round

Parts = Mapping[str, Mapping[str, float]]  # by partition and queue

_TIME, _PART, _AVERAGE, LEVEL = "time", "part ", "average ", "level "
_FORGOTTEN = 1e-6  # a whole partition fades to this in 20 half-lives
_LONG_GAP = 0.01  # in half-lives: after a shorter one it hardly matters when a container started
# On a large cluster, about so many containers stand for all. A leaf with too few among them is read in full.
_SAMPLE, _LEAST_SAMPLE = 2500, 3


class Names(NamedTuple):
    """The names under which the figures of one queue in one partition are remembered."""

    part: str
    average: str
    level: str


@functools.lru_cache(maxsize=16384)
def names_of(partition: str, queue: str) -> Names:
    """Return a queue's names in the memory."""
    return Names(*(f"{kind}{partition!r} {queue}" for kind in (_PART, _AVERAGE, LEVEL)))


def total_of(round: Round, partition: str) -> Resource:
    """Return what a partition has, in the dimensions that are shared out."""
    return round.cluster.partitions[partition].only(round.dimensions)


class History:
    """The usage of all queues. Making one charges them for the time since the last round.

    `parts` has the active queues, which are those that use or ask for something. Parents come first.
    """

    def __init__(self, round: Round, memory: Memory, half_life: float) -> None:
        self._round = round
        self._memory = memory
        self._half_life = half_life
        self._since: float = memory.get(_TIME, -math.inf)
        self._left = self._left_of(self._since)
        self.parts: Parts = {
            partition: _parts_in(round, partition) for partition in sorted(round.cluster.partitions)
        }

        current = {
            names_of(partition, queue).part: part
            for partition, parts in self.parts.items()
            for queue, part in parts.items()
            if part
        }
        saved = {name: part for name, part in memory.items() if name.startswith(_PART)}
        self.has_changed = current != saved
        # A rewrite after each half-life forgets the queues that are gone.
        if self.has_changed or not 0 <= round.now - self._since < half_life:
            self._rewrite(saved, current)

    def average(self, partition: str, queue: str) -> float:
        """Return the part of a partition that an active queue has used lately."""
        part = self.parts[partition][queue]
        average: float = self._memory.get(names_of(partition, queue).average, 0)
        return average * self._left + part * (1 - self._left)

    def _left_of(self, time: float) -> float:
        """Return how much is left of a usage at a past time. No time passes when the clock steps back."""
        return math.exp2(min(time - self._round.now, 0) / self._half_life)

    def _rewrite(self, saved: Mapping[str, float], current: Mapping[str, float]) -> None:
        """Bring the averages up to now, and remember the parts that hold from now on."""
        memory, left = self._memory, self._left
        old = [name for name in memory if name.startswith(_AVERAGE)]
        averages = {name: memory[name] * left for name in old}
        for name, part in saved.items():
            of_average = _AVERAGE + name.removeprefix(_PART)
            averages[of_average] = averages.get(of_average, 0) + part * (1 - left)
        if self._round.now - self._since > _LONG_GAP * self._half_life:
            for partition in self.parts:
                for name, unseen in self._unseen(partition).items():
                    averages[name] = averages.get(name, 0) + unseen
        for name in (*old, *saved):
            del memory[name]
        kept = {name: average for name, average in averages.items() if average > _FORGOTTEN}
        memory.pop(_TIME, None)
        if kept or current:
            memory.update({**kept, **current, _TIME: self._round.now})
        self._left = 1

    def _unseen(self, partition: str) -> dict[str, float]:
        """Return what the queues that have grown used beyond their last known part, by their averages' names.

        Their containers tell when they started. Nothing tells when the others ended, so no queue is charged
        less than its last known part.
        """
        queues, total, unseen = self._round.queues, total_of(self._round, partition), {}
        parts = self.parts[partition]
        known = {queue: self._memory.get(names_of(partition, queue).part, 0) for queue in parts}
        charges = {queue: defaultdict[str, float](float) for queue in parts if parts[queue] > known[queue]}
        for leaf in queues.leaves:
            grown = [charges[queue] for queue in queues.lineage(leaf) if queue in charges]
            if grown and parts.get(leaf):
                for dimension, amount in self._charge_of(leaf, partition).items():
                    for charge in grown:
                        charge[dimension] += amount
        for queue, charge in charges.items():
            part = max(charge[dimension] / whole for dimension, whole in total.items())
            unseen[names_of(partition, queue).average] = max(part - known[queue] * (1 - self._left), 0)
        return unseen

    def _charge_of(self, leaf: str, partition: str) -> dict[str, float]:
        """Return what a leaf's running containers have added to its average since the last known time."""
        cluster, containers = self._round.cluster, self._sample.get((leaf, partition), [])
        used = cluster.queue_usage(leaf, partition).used
        if len(containers) < _LEAST_SAMPLE:
            containers = [each for app in cluster.apps_in(leaf) for each in cluster.containers_of(app.id)]
            if cluster.reservations or len(self.parts) > 1:
                containers = [
                    c for c in containers if not c.reserved and cluster.partition_of(c) == partition
                ]
        lefts = [self._left_of(c.started) if c.started > self._since else self._left for c in containers]
        charge = {}
        for dimension, amount in used.items():
            weights = [each.size[dimension] for each in containers]
            if not any(weights):  # the sample has missed those that use it
                weights = [1] * len(containers)
            charge[dimension] = amount * (1 - math.fsum(map(mul, weights, lefts)) / sum(weights))
        return charge

    @functools.cached_property
    def _sample(self) -> Mapping[tuple[str, str], list[Container]]:
        """The containers on evenly spaced nodes of a large cluster, by leaf and partition."""
        cluster, sample = self._round.cluster, defaultdict(list)
        stride, apps = len(cluster.containers) // _SAMPLE, cluster.apps
        for node in sorted(cluster.nodes)[::stride] if stride > 1 else ():
            partition = cluster.nodes[node].partition
            for each in cluster.containers_on(node):
                if not each.reserved:
                    sample[apps[each.app].queue, partition].append(each)
        return sample


def _parts_in(round: Round, partition: str) -> dict[str, float]:
    """Return the part of a partition that each active queue below the root uses now."""
    total, usage_of, parts = dict(total_of(round, partition)), round.cluster.queue_usage, {}
    for queue in round.queues:
        usage = usage_of(queue, partition)
        part = usage.used.dominant_share(total)
        if part or usage.asked:
            parts[queue] = part
    parts.pop("root", None)
    return parts
