"""What the two passes that serve reservations have in common."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Source, Terms, Want
from giveway_capacity._context import Context


def claim_for(
    context: Context,
    kind: str,
    terms: Terms,
    reservations: Sequence[Container],
    select: Callable[[Round, Claim], Iterable[Pick]],
) -> Claim:
    """Its selector picks afresh in each round, so its source has no amount by which to renew warnings."""
    cluster = context.cluster
    wants = [
        Want(reservation.app, request, 1)
        for reservation in reservations
        for request in [
            each for each in cluster.app_of(reservation).requests if each.size == reservation.size
        ][:1]
    ]
    apps = sorted({c.app for reservation in reservations for c in cluster.containers_on(reservation.node)})
    return Claim(kind, wants, [Source(apps, {})] if apps else [], terms=terms, selector=select, pinned=True)


def free_on(context: Context, node: str) -> Resource:
    """Return a node's free room, with that of the containers that were dying before this round."""
    dying = (c.size for c in context.cluster.containers_on(node) if c.id in context.dying and not c.reserved)
    return context.shared(context.cluster.free(node) + Resource.sum(dying))


class Attempt:
    """Victims for one reservation, of which either all are picked or none."""

    def __init__(self, context: Context, reservation: Container) -> None:
        self._trial = context.round.trial()
        self._claimant = reservation.app
        self._groups: list[Sequence[Container]] = []

    @property
    def victims(self) -> Sequence[Container]:
        return self._trial.victims

    def add(self, container: Container) -> bool:
        """Say whether a container may go. It may have been added already, along with its gang."""
        before = self._trial.victims
        if self._trial.add(container) is None:
            self._groups.append(self._trial.victims[len(before) :])
            return True
        return container in before

    def picks(self, reason: Reason) -> Iterator[Pick]:
        """Each victim has its own timer."""
        return (Pick(group, reason, claimant=self._claimant) for group in self._groups)
