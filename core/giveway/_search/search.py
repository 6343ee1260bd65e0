"""What one selector's search keeps from one container to the next."""

import functools
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Literal

import attrs

from giveway._cluster.fit import Fit
from giveway._cluster.taken import TakenSet
from giveway._model.entities import Container, lineage, running
from giveway._model.resource import Resource
from giveway._model.start import Place
from giveway._search.findings import Findings
from giveway._search.parked import Kind, Outranked, Parked
from giveway._search.priorities import Priorities, Scope
from giveway._search.thresholds import Thresholds
from giveway._victims.draft import Draft
from giveway._victims.reprieve import Rank
from giveway._victims.sharing import Claimant, Shares

_id_of = operator.attrgetter("id")

Verdict = Literal[True] | Parked
"""True if the floors let a container go, and otherwise where to park its node."""


@attrs.define(eq=False)
class Candidate:
    """A container, with what is asked about it again and again."""

    container: Container
    kind: Kind
    has_lesser: bool  # its group may have containers of a lower priority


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
        self._parked_by_floor: dict[tuple[Kind, frozenset[str], Hashable], Parked] = {}
        self.parked_by_priority: defaultdict[tuple[Resource, str], Outranked] = defaultdict(Outranked)
        self.parked_for_want: set[str] = set()
        self._shares = shares
        self._on_node: dict[str, list[Candidate]] = {}
        self._in_leaf: dict[str, list[Container]] = {}
        self._thresholds: dict[tuple[str, Resource], Thresholds] = {}
        self._changed: list[str] = []  # the nodes whose victims or places have changed, in order
        self._kinds: dict[Kind, Kind] = {}  # so that equal kinds are one object, which is quicker to look up
        self._alike: dict[tuple[str, Resource, int], tuple[Kind, bool]] = {}  # by app, size and priority
        # Both are of the floors as they stand, and are revised when a queue crosses its floor.
        self._verdicts: dict[Hashable, dict[Kind, Verdict]] = {}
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
        key = container.app, container.size, container.priority
        alike = self._alike.get(key)
        if alike is None:
            kind = self.ledger.apps[container.app].queue, frozenset(container.size.keys())
            alike = self._kinds.setdefault(kind, kind), self.priorities.may_have_lesser(container)
            self._alike[key] = alike
        return Candidate(container, *alike)

    def thresholds(self, group: str, size: Resource) -> Thresholds:
        """Return a group's nodes, by the priority up to which containers must go for a size."""
        if (group, size) not in self._thresholds:
            self._thresholds[group, size] = Thresholds(self.priorities, group, size, self._changed)
        return self._thresholds[group, size]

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

    def verdicts(self, claimant: Claimant, scarce: frozenset[str]) -> dict[Kind, Verdict]:
        """Return what is known of the kinds that may go for a claimant, where these dimensions are scarce."""
        return self._verdicts.setdefault((claimant.key, scarce), {})

    def verdict(self, claimant: Claimant, kind: Kind, scarce: frozenset[str], taken: TakenSet) -> Verdict:
        """Say whether the floors let a kind of container go, on top of the draft that is being extended."""
        verdicts = self.verdicts(claimant, scarce)
        if kind not in verdicts:
            leaf, uses = kind
            refusal = claimant.refusal(leaf, uses, scarce, taken)
            if refusal and refusal.settings:
                self.filter.note_floor(refusal)
            may_go = refusal is None and not scarce.isdisjoint(uses)
            verdicts[kind] = True if may_go else self.at_floor(kind, scarce)
        return verdicts[kind]

    def at_floor(self, kind: Kind, scarce: frozenset[str], for_good: Claimant | None = None) -> Parked:
        """Return the nodes on which a floor holds a kind of container back.

        They may be held back `for_good` from a claimant, and so from all that floors treat alike.
        """
        key = kind, scarce, for_good and for_good.key
        if key not in self._parked_by_floor:
            self._parked_by_floor[key] = Parked()
            self._open_to.clear()
        return self._parked_by_floor[key]

    def open_to(self, claimant: Claimant, taken: TakenSet) -> list[Parked]:
        """Return the nodes that were parked by a floor that does not hold against this claimant."""
        if claimant.key not in self._open_to:
            causes = list(self._parked_by_floor.items())  # a verdict may add to them
            self._open_to[claimant.key] = [
                parked
                for (kind, scarce, closed_to), parked in causes
                if closed_to != claimant.key and self.verdict(claimant, kind, scarce, taken) is True
            ]
        return self._open_to[claimant.key]

    def note_change(self, victims: Sequence[Container], places: Iterable[Place], taken: TakenSet) -> None:
        """Note that some victims and places have joined a draft or left it, so that this is now `taken`."""
        nodes = sorted({each.node for each in victims} | {each.node for each in places})
        self.reopened += nodes
        self._changed += nodes
        self.findings.note_change(nodes, {self.priorities.group_of(victim.app) for victim in victims})
        if victims and self._shares and (crossed := self._shares.note_losses(victims, taken)):
            stale = {kind for kind in self._kinds if not crossed.isdisjoint(lineage(kind[0]))}
            for verdicts in self._verdicts.values():
                for kind in stale:
                    verdicts.pop(kind, None)
            self._open_to.clear()
            self.findings.changed_groups += {self.priorities.group_of_leaf(leaf) for leaf, _ in stale}
