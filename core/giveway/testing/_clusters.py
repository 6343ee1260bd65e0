"""Short ways to write a cluster."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, cycle
from typing import Any

from giveway import App, Cluster, Container, Node, Request


def _amounts(size: int | Mapping[str, int]) -> Mapping[str, int]:
    """Return a size by dimension. A bare number counts `slots`."""
    return {"slots": size} if isinstance(size, int) else size


def job(
    name: str,
    queue: str | None = None,
    *,
    runs: int = 0,
    asks: int = 0,
    size: int | Mapping[str, int] = 1,
    on: str | Sequence[str] = "n1",
    started: float = 0,
    **fields: Any,
) -> Sequence[App | Container]:
    """Return an app in the queue `root.QUEUE`, or else `root.NAME`, and the containers that it runs.

    The containers are `NAME-1` to `NAME-RUNS`, and are placed in turn on the nodes that `on` names. The last
    began at `started`, and each of the others a second before the next. `asks` is how many more the app
    requests. A `size` that is a number counts `slots`. Any other `fields` are those of `App`.
    """
    nodes = cycle([on] if isinstance(on, str) else on)
    requests = [Request(_amounts(size), asks)] if asks else []
    containers = (
        Container(f"{name}-{number}", name, node, _amounts(size), started=started - runs + number)
        for number, node in zip(range(1, runs + 1), nodes, strict=False)
    )
    return [App(name, f"root.{queue or name}", requests, **fields), *containers]


def cluster_of(
    capacity: int | Mapping[str, int], *jobs: Iterable[Node | App | Container], nodes: int = 1
) -> Cluster:
    """Return a cluster of the nodes `n1`, `n2` and so on, each with this capacity, and these jobs."""
    cluster = Cluster(Node(f"n{number}", _amounts(capacity)) for number in range(1, nodes + 1))
    cluster.put(*chain(*jobs))
    return cluster
