"""Tells the engine who might be owed and what each queue is due, so that it can apply the laws."""

import functools
from collections.abc import Callable, Mapping, Sequence

import attrs

from giveway import App, Resource
from giveway.plugin import Round, Rule, Sharing, Want
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._shares.imbalance import Imbalance


@attrs.frozen
class Sharings:
    """Makes the `Sharing` of each pass's claims."""

    round: Round
    demands: Mapping[str, Demand]

    def of(
        self,
        wants: Sequence[Want],
        imbalances: Mapping[str, Imbalance],
        rule: Rule | None = None,
        *,
        floors: Mapping[str, Imbalance] | None = None,
        within_leaf: bool = False,
    ) -> Sharing:
        """Return a sharing in which queues are due what `imbalances` say, and keep that or `floors`."""
        return Sharing(
            wants=wants,
            due=functools.partial(due_in, imbalances),
            floor=self._raised(wants, imbalances, floors) if floors else None,
            rule=rule,
            cap=functools.partial(self._user_room, within_leaf=within_leaf),
            within_leaf=within_leaf,
        )

    def possible_wants(self, imbalances: Mapping[str, Imbalance]) -> list[Want]:
        """Return all that could be owed, beginning with the leaf that has the least of what it is due."""
        by_leaf = []
        for partition, imbalance in imbalances.items():
            for name, demand in self.demands.items():
                leaf = imbalance.partition.leaves[name]
                running = leaf.used - self.round.cluster.queue_usage(name, partition).reserved
                if wants := [*demand.possible_wants(partition, due_in(imbalances, name, partition), running)]:
                    by_leaf.append((leaf.used.dominant_share(imbalance.due(leaf)), wants))
        return [want for _, wants in sorted(by_leaf, key=lambda entry: entry[0]) for want in wants]

    def _raised(
        self, wants: Sequence[Want], imbalances: Mapping[str, Imbalance], floors: Mapping[str, Imbalance]
    ) -> Callable[[str, str], Mapping[str, int]]:
        """Return what `floors` give each queue, in the dimensions that it or every claimant names."""
        apps = self.round.cluster.apps
        claimants = {(apps[want.app].queue, want.request.partition) for want in wants}
        named = [due_in(imbalances, *claimant) for claimant in claimants]
        common = [name for name in self.round.dimensions if all(name in due for due in named)]

        def floor(queue: str, partition: str) -> dict[str, int]:
            higher, due = due_in(floors, queue, partition), due_in(imbalances, queue, partition)
            return due | {name: amount for name, amount in higher.items() if name in due or name in common}

        return floor

    def _user_room(self, app: App, partition: str, *, within_leaf: bool) -> Mapping[str, int]:
        demand = self.demands[app.queue]
        if not demand.users:
            return {}
        return demand.user_may_claim(
            app, partition, demand.promised_to(app.user, partition), within_leaf=within_leaf
        )


def due_in(imbalances: Mapping[str, Imbalance], queue: str, partition: str) -> dict[str, int]:
    """Return what a queue at any level is due, in the dimensions that count for it."""
    imbalance = imbalances[partition]
    node = imbalance.partition.queues[queue]
    due: Resource = imbalance.due(node)
    return {name: due[name] for name in imbalance.dimensions or node.guaranteed}
