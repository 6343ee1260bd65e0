"""The plain data that the judge works on. Nothing here comes from giveway."""

from dataclasses import dataclass, field
from typing import NamedTuple

DIMENSIONS = ("cpu", "gpu")


def lineage(queue):
    """Return a queue and its ancestors, upwards, without the root."""
    parts = queue.split(".")
    return tuple(".".join(parts[:depth]) for depth in range(len(parts), 1, -1))


@dataclass(eq=False)
class App:
    id: str
    leaf: str
    priority: int = 0
    gang: int = 0
    restart: int = 0
    submitted: int = 0
    protected: bool = False

    def __post_init__(self):
        self.queues = lineage(self.leaf)


@dataclass(eq=False)
class Request:
    """One kind of container of an app. Its size has no zeros. With `nodes`, it runs only on those."""

    id: str
    app: App
    size: dict
    priority: int = 0
    master: bool = False
    nodes: tuple = ()


@dataclass(eq=False)
class Container:
    id: str
    request: Request
    node: str
    started: int = 0
    checkpointed: int | None = None
    protected: bool = False

    def __post_init__(self):
        self.app = self.request.app


class Place(NamedTuple):
    """Room on a node for one container of a request."""

    request: Request
    node: str


@dataclass
class World:
    """A cluster and its queues as written. `pending` has a request once for each container that it lacks."""

    nodes: dict
    queues: dict
    containers: list
    pending: list
    now: int = 1000

    def apps(self):
        return list(dict.fromkeys(each.app for each in [*self.containers, *self.pending]))

    def asked(self):
        """Return what the apps ask for now. An app without its master asks for nothing else."""
        headless = {request.app for request in self.pending if request.master}
        return [request for request in self.pending if request.master or request.app not in headless]

    def total(self, dimension):
        return sum(capacity.get(dimension, 0) for capacity in self.nodes.values())


@dataclass
class Rules:
    """What a policy means on one cluster. `guarantees`, `limits` and `shares` map queues to amounts.

    `shares` are the fair shares if `fair` is set. Otherwise they are the ideal shares, given with `balance`.
    """

    guarantees: dict
    limits: dict = field(default_factory=dict)
    shares: dict | None = None
    fair: bool = False
    intra_queue: bool = False
    cluster_priorities: bool = False
    least_loss: bool = False
    grace: int = 10


@dataclass
class Outcome:
    """A decision: the claimant of each victim, and the places that are held."""

    victims: dict
    places: list


class Violation(NamedTuple):
    law: int
    what: str
