"""The clusters by name, such as `fair-large-busy` or `capacity-large-siblings-x5`."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import attrs

from .capacity_cluster import capacity_case
from .case import Plain, Shape
from .fair_cluster import fair_case


class Extent(NamedTuple):
    shape: Shape
    owed: float  # under Capacity: the fraction of the cluster that starved leaves lack
    starved: int  # under Fair: apps
    oversized: int  # of those, in a hard cluster


EXTENTS = {
    "small": Extent(Shape(100, 4, 5, 200, 3_000), 0.3, 20, 3),
    "medium": Extent(Shape(250, 10, 10, 600, 15_000), 0.1, 30, 3),
    "large": Extent(Shape(4_000, 20, 10, 3_000, 100_000), 0.08, 40, 8),
    "huge": Extent(Shape(10_000, 40, 25, 10_000, 500_000), 0.03, 60, 8),
}
FIVE_TIMES = {"small": "medium", "large": "huge"}  # in containers

# For each way to grow: the shape to start from, and what is multiplied.
GROWTHS = {
    "siblings": (Shape(400, 1, 200, 600, 10_000), ("leaves", "apps", "nodes", "containers")),
    "apps": (Shape(400, 1, 4, 1_000, 10_000), ("apps", "nodes", "containers")),
    "containers": (Shape(40, 2, 5, 100, 10_000), ("containers",)),
}


def _standard(extent: str) -> dict[str, Callable[[], Plain]]:
    shape, owed, starved, oversized = EXTENTS[extent]
    in_tens = attrs.evolve(shape, parents=shape.parents * shape.leaves // 10, leaves=10)
    capacity, fair = partial(capacity_case, shape, extent), partial(fair_case, in_tens, extent)
    return {
        f"capacity-{extent}-calm": partial(capacity, owed=0),
        f"capacity-{extent}-busy": partial(capacity, owed=owed),
        f"capacity-{extent}-all": partial(capacity, owed=owed, all_passes=True),
        f"fair-{extent}-calm": partial(fair, starved=0),
        f"fair-{extent}-busy": partial(fair, starved=starved),
        f"fair-{extent}-hard": partial(fair, starved=starved, oversized=oversized),
    }


def _grown(extent: str, growth: str, factor: int) -> dict[str, Callable[[], Plain]]:
    """Busy clusters. Each app asks for the same, so the victims grow with the apps and only with them."""
    shape, multiplied = GROWTHS[growth]
    if extent == "small":
        shape = Shape(shape.nodes // 10, shape.parents, min(shape.leaves, 20), min(shape.apps, 60), 1_000)
    shape = attrs.evolve(shape, **{field: getattr(shape, field) * factor for field in multiplied})
    name = f"{extent}-{growth}-x{factor}"
    return {
        f"capacity-{name}": partial(capacity_case, shape, growth, owed=0.2, most_asked=30),
        f"fair-{name}": partial(fair_case, shape, growth, starved=shape.apps // 20 + 1, asked=20),
    }


CLUSTERS = {name: make for extent in EXTENTS for name, make in _standard(extent).items()} | {
    name: make
    for extent in FIVE_TIMES
    for growth in GROWTHS
    for factor in (1, 5)
    for name, make in _grown(extent, growth, factor).items()
}
