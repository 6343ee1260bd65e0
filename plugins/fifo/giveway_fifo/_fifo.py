"""Walks each source's containers in a fixed order until it has lost its amount."""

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
    """Takes the newest containers of the last apps in line, whatever node they are on."""

    conservative: bool = setting(
        False, "Take from a queue only while it has too much of every dimension, not just of one."
    )

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick | Release] | None:
        has_no_pace = all(source.amounts == {} for source in claim.sources)
        return None if has_no_pace and claim.selector else self._select(round, claim)

    @hookimpl
    def giveway_needs(self) -> Iterator[Reason]:
        yield Reason("ignores-nodes", "its victims may be on nodes that the claimant cannot use")

    def _select(self, round: Round, claim: Claim) -> Iterator[Pick | Release]:
        shortfall = None
        for source in claim.sources:
            if source.amounts is not None:
                targets = _open(source.amounts.items())
            elif shortfall is None:
                partitions = {want.request.partition for want in claim.wants}
                targets = shortfall = _open((name, round.shortfall(claim, name)) for name in partitions)
            else:
                targets = shortfall
            if targets:
                yield from self._take(round, source.apps, targets)

    def _take(
        self, round: Round, apps: Sequence[str], targets: dict[str, Resource]
    ) -> Iterator[Pick | Release]:
        cluster, nodes = round.cluster, round.cluster.nodes
        for container, reason in _in_line(cluster, apps, targets):
            if container in round.taken:
                continue
            if victims := self._try(round, container, nodes[container.node], targets):
                for victim in victims:
                    _lower(targets, nodes[victim.node].partition, victim.size)
                yield Pick(victims, reason)
            elif reason is _RESERVATION:
                yield Release(container, reason)

    def _try(
        self, round: Round, container: Container, node: Node, targets: dict[str, Resource]
    ) -> Sequence[Container]:
        target = targets.get(node.partition)
        if target is None or not node.schedulable or not container.size.helps(target):
            return ()
        if self.conservative and any(target[dimension] <= 0 for dimension in round.dimensions):
            return ()
        trial = round.trial()
        trial.add(container)
        return trial.victims


def _in_line(
    cluster: ClusterView, apps: Sequence[str], targets: dict[str, Resource]
) -> Iterator[tuple[Container, Reason]]:
    """Yield borrowers, then each app's reservations and workers, then masters, while a target is open."""
    if any(targets):  # only a labelled partition has borrowers
        for borrower in _borrowers(cluster, apps):
            yield borrower, _BORROWER
    masters = []
    for app in apps:
        if not targets:
            return
        containers = sorted(cluster.containers_of(app), key=lambda c: (c.priority, -c.started, c.id))
        yield from ((container, _RESERVATION) for container in containers if container.reserved)
        for container in containers:
            if not targets:
                return
            if container.master and not container.reserved:
                masters.append(container)
            elif not container.reserved:
                yield container, _NEWEST
    yield from ((master, _MASTER) for master in masters)


def _borrowers(cluster: ClusterView, apps: Sequence[str]) -> list[Container]:
    borrowers = [
        container
        for app in apps
        for container in cluster.containers_of(app)
        if container.partition == "" and not container.reserved and cluster.partition_of(container)
    ]
    return sorted(borrowers, key=lambda c: (-cluster.app_of(c).submitted, c.app, -c.started, c.id))


def _open(amounts: Iterable[tuple[str, Resource]]) -> dict[str, Resource]:
    return {partition: amount for partition, amount in amounts if amount.positive()}


def _lower(targets: dict[str, Resource], partition: str, size: Resource) -> None:
    if partition in targets and (rest := targets.pop(partition).beyond(size)):
        targets[partition] = rest
