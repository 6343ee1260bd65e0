"""What one selector's search keeps from one container to the next.

A selector wants to remember the nodes on which it has failed. But a node may fail for one claimant and serve
the next: its containers may be safe only from other departments, or only while less important ones remain. So
whenever such a container is held back, its node is *parked* under the cause. Once the cause is gone, the
selector can have the node reopened, and the nodes with the containers of the lowest rank come first.
"""

import functools
import heapq
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from giveway._cluster.fit import Fit
from giveway._cluster.taken import TakenSet
from giveway._model.entities import Container, running
from giveway._model.resource import Resource
from giveway._model.start import Place
from giveway._victims.draft import Draft
from giveway._victims.priorities import Findings, Priorities, Priority, Scope
from giveway._victims.reprieve import Rank
from giveway._victims.sharing import Claimant, Shares

Kind = tuple[str, frozenset[str]]
"""All that floors ask of a container: its leaf, and the dimensions that it uses."""


class Candidate(NamedTuple):
    """A container, with what is asked about it again and again."""

    container: Container
    kind: Kind
    has_lesser: bool  # its group may have containers of a lower priority


class Parked:
    """The nodes that are held back for one cause, each with the lowest rank that is held back there."""

    def __init__(self) -> None:
        self.heap: list[tuple[Any, str]] = []
        self._nodes: set[str] = set()

    def add(self, container: Container, node: str, rank: Rank) -> None:
        """Park a node. A node's containers come by rank, so only the first counts."""
        if node not in self._nodes:
            self._nodes.add(node)
            heapq.heappush(self.heap, (rank(container), node))

    def pop(self) -> str:
        """Remove and return the node with the lowest rank."""
        _, node = heapq.heappop(self.heap)
        self._nodes.discard(node)
        return node


class Search:
    """The candidates of one claim, and what is known of them."""

    def __init__(
        self, empty: Draft, shares: Shares | None, fit: Fit, rank: Rank | None, scope: Scope
    ) -> None:
        self.ledger = empty.taken.ledger
        self.filter = empty.filter
        self.fit = fit
        self.rank: Rank = rank or _id_of
        self.priorities = Priorities(self.ledger, self.filter.source_of, scope, self.rank)
        self.findings = Findings()
        self.vetoed: set[str] = set()  # the containers that a rule refuses whatever else is taken
        self.taken_ids = (
            empty.taken.below.ids if empty.taken.below else set()
        )  # the round's own set, so it stays current
        self.reopened: list[str] = []
        self.parked_by_floor: defaultdict[tuple[Kind, frozenset[str]], Parked] = defaultdict(Parked)
        self.parked_by_priority: defaultdict[tuple[str, Priority], Parked] = defaultdict(Parked)
        self.parked_for_want: set[str] = set()
        self.no_longer_outranked: list[Parked] = []
        self.latest_context: Hashable = None
        self._shares = shares
        self._on_node: dict[str, list[Candidate]] = {}
        self._in_leaf: dict[str, list[Container]] = {}
        self._kinds: dict[tuple[str, Resource], Kind] = {}
        # Both are of the floors as they stand, and are emptied when a queue reaches its floor.
        self._verdicts: dict[Hashable, dict[Kind, bool]] = {}
        self._open_to: dict[Hashable, list[Parked]] = {}

    def on_node(self, node: str) -> list[Candidate]:
        """Return the running containers of the claim's sources on a node, by rank."""
        if node not in self._on_node:
            containers = sorted(self.filter.candidates.on(node), key=_id_of)
            containers.sort(key=self.rank)
            self._on_node[node] = list(map(self.candidate, containers))
        return self._on_node[node]

    def candidate(self, container: Container) -> Candidate:
        """Return a container as a candidate."""
        key = self.ledger.apps[container.app].queue, container.size
        kind = self._kinds.get(key) or self._kinds.setdefault(key, (key[0], frozenset(container.size)))
        return Candidate(container, kind, self.priorities.may_have_lesser(container))

    def in_leaf(self, leaf: str) -> list[Container]:
        """Return the running containers of the claim's sources in a leaf, by priority and then by rank."""
        if leaf not in self._in_leaf:
            apps, by_app = self.ledger.apps, self.ledger.containers_by_app
            containers = [
                each for app in self.sources_by_leaf[leaf] for each in running(by_app.get(app, {}).values())
            ]
            containers.sort(
                key=lambda each: (apps[each.app].priority, each.priority, self.rank(each), each.id)
            )
            self._in_leaf[leaf] = containers
        return self._in_leaf[leaf]

    @functools.cached_property
    def sources_by_leaf(self) -> dict[str, list[str]]:
        """The apps that may lose, by leaf, in the order of the leaves' names."""
        by_leaf = defaultdict(list)
        for app in self.filter.source_of:
            by_leaf[self.ledger.apps[app].queue].append(app)
        return dict(sorted(by_leaf.items()))

    def verdicts(self, claimant: Claimant, scarce: frozenset[str]) -> dict[Kind, bool]:
        """Return what is known of the kinds that may go for a claimant, where these dimensions are scarce."""
        return self._verdicts.setdefault((claimant.key, scarce), {})

    def may_go(self, claimant: Claimant, kind: Kind, scarce: frozenset[str], taken: TakenSet) -> bool:
        """Say whether the floors let a kind of container go, on top of the draft that is being extended."""
        verdicts = self.verdicts(claimant, scarce)
        if kind not in verdicts:
            leaf, uses = kind
            refusal = claimant.refusal(leaf, uses, scarce, taken)
            if refusal and refusal.settings:
                self.filter.note_floor(refusal)
            verdicts[kind] = refusal is None and not scarce.isdisjoint(uses)
        return verdicts[kind]

    def park_by_floor(self, container: Container, node: str, kind: Kind, scarce: frozenset[str]) -> None:
        """Park a node on which a floor holds a container back."""
        if (kind, scarce) not in self.parked_by_floor:
            self._open_to.clear()
        self.parked_by_floor[kind, scarce].add(container, node, self.rank)

    def open_to(self, claimant: Claimant, taken: TakenSet) -> list[Parked]:
        """Return the nodes that were parked by a floor that does not hold against this claimant."""
        if claimant.key not in self._open_to:
            self._open_to[claimant.key] = [
                parked
                for (kind, scarce), parked in self.parked_by_floor.items()
                if self.may_go(claimant, kind, scarce, taken)
            ]
        return self._open_to[claimant.key]

    def note_change(self, victims: Sequence[Container], places: Iterable[Place], taken: TakenSet) -> None:
        """Note that some victims and places have joined a draft or left it, so that this is now `taken`."""
        nodes = sorted({each.node for each in victims} | {each.node for each in places})
        self.reopened += nodes
        self.findings.note_change(nodes, {self.priorities.group_of(victim.app) for victim in victims})
        if self._shares and self._shares.has_reached_floor(victims, taken):
            self._verdicts.clear()
            self._open_to.clear()


def _id_of(container: Container) -> str:
    return container.id
