"""Lets requests of similar sizes share what is known of the nodes.

Room for a larger request costs at least as much as room for a smaller. So a bound for the least size of a
class holds for all its sizes, and a new size need not look at every node again. A class whose bounds prove
too loose is cut in two.
"""

import functools
import math
import operator
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from giveway import Container, Resource
from giveway.plugin import Claim, ClusterView
from giveway_leastloss._search.node_heap import NodeHeap
from giveway_leastloss._search.strategy import Priorities

_FEW_SIZES = 8  # so many each get a class of their own
_WASTE_ALLOWED = 16  # nodes that are looked at in vain before a class is cut
_NODES_COPIED_PER_LOOK = 50  # in the time of one such look; a cut copies the heap


class SizeClass:
    """Sizes with the same dimensions, and a heap whose bounds hold for all of them."""

    def __init__(self, sizes: Sequence[Resource], heap: NodeHeap) -> None:
        self.sizes = sizes
        self.heap = heap
        self.least = least_of(sizes)
        self.most = functools.reduce(operator.or_, sizes)
        self.wasted = 0  # looks at nodes that a tighter bound would have saved

    @property
    def is_too_loose(self) -> bool:
        """Whether it would pay to cut this class."""
        return self.wasted > _WASTE_ALLOWED + len(self.heap.nodes) / _NODES_COPIED_PER_LOOK

    def fare_no_better(self, size: Resource, room: Resource, residents: Collection[Container]) -> bool:
        """Say whether any victims that make room on a node for one of these sizes do so for `size` too."""
        least, own = self.least.beyond(room), size.beyond(room)
        if least.keys() != self.most.beyond(room).keys():
            return False
        for name, amount in least.items():
            unit = math.gcd(*[each.size[name] for each in residents]) or 1  # all that is freed is a multiple
            if -amount // unit != -own[name] // unit:
                return False
        return True

    def halves(self) -> tuple["SizeClass", "SizeClass"]:
        """Cut this class in the middle of the dimension in which its sizes differ most."""
        name = max(sorted(self.most), key=lambda name: self.most[name] / self.least[name])
        middle = (self.least[name] + self.most[name]) // 2
        return (
            SizeClass([size for size in self.sizes if size[name] <= middle], self.heap),
            SizeClass([size for size in self.sizes if size[name] > middle], self.heap.copy()),
        )


def least_of(sizes: Iterable[Resource]) -> Resource:
    """Return the largest size that fits in each of some sizes."""
    return functools.reduce(operator.and_, sizes)


def similar_sizes(
    cluster: ClusterView, claim: Claim, priorities: Priorities
) -> dict[frozenset[str], list[Resource]]:
    """Return the sizes of a claim that may begin as one class, by their dimensions."""
    wants = (*claim.wants, *(claim.sharing.wants if claim.sharing else ()))
    sizes = dict.fromkeys(want.request.size for want in wants)
    if len(sizes) <= _FEW_SIZES or _differ_in_priority(cluster, claim, priorities):
        return {}
    by_dimensions = defaultdict(list)
    for size in sizes:
        by_dimensions[frozenset(size)].append(size)
    return by_dimensions


def _differ_in_priority(cluster: ClusterView, claim: Claim, priorities: Priorities) -> bool:
    """Say whether law 6 may hold a container back for one size, and let it go for another."""
    first: dict[str, tuple[int, int]] = {}
    for app in (cluster.apps.get(name) for source in claim.sources for name in source.apps):
        if app is None:
            continue
        for priority in {(app.priority, each.priority) for each in cluster.containers_of(app.id)}:
            if first.setdefault(app.queue if priorities == "queue" else "", priority) != priority:
                return True
    return False
