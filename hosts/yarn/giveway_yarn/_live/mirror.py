"""One cluster that follows the ResourceManager's, change by change."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

from giveway import App, Cluster, Container, Node, Request, Resource
from giveway_yarn._files.resource_types import DIMENSION_OF
from giveway_yarn._live.lines import AppLine, ContainerLine, NodeLine, Question, RequestLine
from giveway_yarn._rest.requests import is_constraining

# One heartbeat takes the kill to the NodeManager, and a later one reports the exit.
EXIT_SECONDS = 5


class Changes(NamedTuple):
    """The values that one round has removed, and those that it has added or replaced."""

    gone: list[Node | App | Container]
    new: list[Node | App | Container]


class Mirror:
    """The cluster, and the nodes that each asking app's master has blacklisted."""

    def __init__(self) -> None:
        self.cluster = Cluster()
        self.blacklists: dict[str, frozenset[str]] = {}

    def update(self, question: Question) -> Changes:
        """Apply a question's changes. If other partitions are shared now, `cluster` is a new object."""
        if question.shared_partitions != self.cluster.shared_partitions:
            self.cluster = copy_of(self.cluster, question.shared_partitions)
        cluster, gone_by = self.cluster, question.now / 1000 + EXIT_SECONDS
        changes = Changes(
            gone=[
                *filter(None, map(cluster.nodes.get, question.gone_nodes)),
                *filter(None, map(cluster.apps.get, question.gone_apps)),
                *filter(None, map(cluster.containers.get, question.gone_containers)),
            ],
            new=[
                *map(_node, question.nodes),
                *map(_app, question.apps),
                *(_container(line, gone_by) for line in question.containers),
            ],
        )
        cluster.remove(*changes.gone)
        cluster.put(*changes.new)
        blacklists = self.blacklists | {app.id: app.blacklist for app in question.apps}
        self.blacklists = {app: nodes for app, nodes in blacklists.items() if nodes and app in cluster.apps}
        return changes


def copy_of(cluster: Cluster, shared_partitions: frozenset[str]) -> Cluster:
    return Cluster(
        cluster.nodes.values(),
        cluster.apps.values(),
        cluster.containers.values(),
        shared_partitions=shared_partitions,
    )


def _node(line: NodeLine) -> Node:
    return Node(
        line.id, _size(line.capacity), rack=line.rack, partition=line.partition, schedulable=line.schedulable
    )


def _app(line: AppLine) -> App:
    return App(
        line.id,
        line.queue,
        tuple(map(_request, filter(_may_claim, line.requests))),
        user=line.user,
        priority=line.priority,
        submitted=line.submitted / 1000,
        labels={**dict.fromkeys(line.tags, "true"), "name": line.name},
    )


def _may_claim(line: RequestLine) -> bool:
    """Say whether room is known to serve a request: it has no constraint, and not all its hosts are gone."""
    return line.nodes != [] and not is_constraining(line.constraint)


def _request(line: RequestLine) -> Request:
    return Request(
        _size(line.size),
        line.count,
        id=line.id,
        priority=-line.priority,
        partition=line.partition,
        master=line.master,
        nodes=line.nodes or (),
        strict=line.nodes is not None,
    )


def _container(line: ContainerLine, gone_by: float) -> Container:
    return Container(
        line.id,
        line.app,
        line.node,
        _size(line.size),
        started=line.started / 1000,
        priority=-line.priority,
        master=line.master,
        partition=line.partition,
        reserved=line.reserved,
        stopping=gone_by if line.stopping else None,
    )


def _size(amounts: Mapping[str, int]) -> Resource:
    return _shared_size(tuple(amounts.items()))


@functools.lru_cache(maxsize=4096)
def _shared_size(amounts: tuple[tuple[str, int], ...]) -> Resource:
    return Resource({DIMENSION_OF.get(name, name): amount for name, amount in amounts})
