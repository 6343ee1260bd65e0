"""The `fifo` selector: it takes each source's containers in a fixed order until its targets are met.

A target is the amount that a source must still lose in one partition. `_in_preemption_order` gives the order,
and `Fifo._victims_for` decides whether a container is taken.
"""

from collections.abc import Iterable, Iterator, Sequence

import attrs

from giveway import Container, Node, Reason, Resource
from giveway.plugin import Claim, ClusterView, Pick, Release, Round, hookimpl, setting

_BORROWER = Reason("borrower", "it runs on room that it borrowed from another partition")
_RESERVATION = Reason("reservation", "a queue that has to give way may not reserve more")
_NEWEST = Reason(
    "newest", "the last app in line loses first, and its newest container of the lowest priority"
)
_MASTER = Reason("master", "all its workers were tried first, so its master goes too")


@attrs.frozen(eq=False, kw_only=True)
class Fifo:
    """Takes the newest containers of the apps that are served last, whatever node they are on."""

    conservative: bool = setting(
        False, "If true, a queue stops losing containers as soon as it has lost enough in any one dimension."
    )

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick | Release] | None:
        """Return a claim's picks, or None to leave a claim with empty amounts to its own selector."""
        has_no_amounts = all(source.amounts == {} for source in claim.sources)
        if has_no_amounts and claim.selector:
            return None
        return self._select(round, claim)

    @hookimpl
    def giveway_needs(self) -> Iterator[Reason]:
        yield Reason("ignores-nodes", "its victims may be on nodes that the claimant cannot use")

    def _select(self, round: Round, claim: Claim) -> Iterator[Pick | Release]:
        """Yield the picks of each source. Sources that name no amounts share the claim's shortfall."""
        shortfall = None
        for source in claim.sources:
            if source.amounts is not None:
                targets = _positive_targets(source.amounts.items())
            elif shortfall is None:
                partitions = {want.request.partition for want in claim.wants}
                targets = shortfall = _positive_targets(
                    (name, round.shortfall(claim, name)) for name in partitions
                )
            else:
                targets = shortfall
            if targets:
                yield from self._take(round, source.apps, targets)

    def _take(
        self, round: Round, apps: Sequence[str], targets: dict[str, Resource]
    ) -> Iterator[Pick | Release]:
        """Yield picks from these apps until the targets are met, and subtract each from `targets`."""
        cluster, nodes = round.cluster, round.cluster.nodes
        for container, reason in _in_preemption_order(cluster, apps, targets):
            if container in round.taken:
                continue
            if victims := self._victims_for(round, container, nodes[container.node], targets):
                for victim in victims:
                    _subtract(targets, nodes[victim.node].partition, victim.size)
                yield Pick(victims, reason)
            elif reason is _RESERVATION:
                yield Release(container, reason)

    def _victims_for(
        self, round: Round, container: Container, node: Node, targets: dict[str, Resource]
    ) -> Sequence[Container]:
        """Return a container with all that must go with it, or nothing if it is useless or refused."""
        target = targets.get(node.partition)
        if target is None or not node.schedulable or not container.size.helps(target):
            return ()
        if self.conservative and any(target[dimension] <= 0 for dimension in round.dimensions):
            return ()
        trial = round.trial()
        trial.add(container)
        return trial.victims


def _in_preemption_order(
    cluster: ClusterView, apps: Sequence[str], targets: dict[str, Resource]
) -> Iterator[tuple[Container, Reason]]:
    """Yield borrowers, then each app's reservations and workers, then masters.

    The caller lowers `targets` as it takes containers, and no further app is visited once it is empty.
    """
    if any(targets):  # only a labelled partition has borrowers
        for borrower in _borrowers(cluster, apps):
            yield borrower, _BORROWER
    masters = []
    for app in apps:
        if not targets:
            return
        containers = sorted(cluster.containers_of(app), key=lambda c: (c.priority, -c.started, c.id))
        for container in containers:
            if container.reserved and targets:
                yield container, _RESERVATION
        for container in containers:
            if not targets:
                return
            if container.master and not container.reserved:
                masters.append(container)
            elif not container.reserved:
                yield container, _NEWEST
    yield from ((master, _MASTER) for master in masters)


def _borrowers(cluster: ClusterView, apps: Sequence[str]) -> list[Container]:
    """Return the containers that asked for the default partition but run in another, newest app first."""
    borrowers = [
        container
        for app in apps
        for container in cluster.containers_of(app)
        if container.partition == "" and not container.reserved and cluster.partition_of(container)
    ]
    return sorted(borrowers, key=lambda c: (-cluster.app_of(c).submitted, c.app, -c.started, c.id))


def _positive_targets(amounts: Iterable[tuple[str, Resource]]) -> dict[str, Resource]:
    return {partition: amount for partition, amount in amounts if amount.positive()}


def _subtract(targets: dict[str, Resource], partition: str, size: Resource) -> None:
    """Lower a partition's target by a size, and remove the target once it is met."""
    if partition in targets:
        rest = targets.pop(partition).beyond(size)
        if rest:
            targets[partition] = rest
