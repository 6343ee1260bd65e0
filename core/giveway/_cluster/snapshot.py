"""The state file: a cluster at one moment."""

from operator import attrgetter
from typing import Any

import attrs

from giveway._base.plain import read_versioned, write
from giveway._cluster.cluster import Cluster
from giveway._model.entities import App, Container, Node


@attrs.frozen
class _StateFile:
    nodes: tuple[Node, ...]
    version: int = 1
    now: float = 0
    apps: tuple[App, ...] = ()
    containers: tuple[Container, ...] = ()
    shared_partitions: tuple[str, ...] = ()


@attrs.frozen
class Snapshot:
    """A cluster and the time. Its plain form is the state file that the `giveway` command reads."""

    cluster: Cluster
    now: float = 0

    @classmethod
    def from_plain(cls, data: object) -> "Snapshot":
        """Read a parsed state file."""
        file = read_versioned(_StateFile, data)
        cluster = Cluster(file.nodes, file.apps, file.containers, shared_partitions=file.shared_partitions)
        return cls(cluster, file.now)

    def to_plain(self) -> dict[str, Any]:
        """Return the state file, ready for `json.dump`."""
        cluster, by_id = self.cluster, attrgetter("id")
        file = _StateFile(
            now=self.now,
            nodes=tuple(sorted(cluster.nodes.values(), key=by_id)),
            apps=tuple(sorted(cluster.apps.values(), key=by_id)),
            containers=tuple(sorted(cluster.containers.values(), key=by_id)),
            shared_partitions=tuple(sorted(cluster.shared_partitions)),
        )
        return {"version": file.version, **write(file)}
