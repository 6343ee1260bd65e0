"""Which requests start on, reserve, or kill for the offered nodes of one partition."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence

from giveway import Node, Resource, Start
from giveway.plugin import ClusterView, Pick, Release, Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import total_of
from giveway_capacity._placement.free_room import FreeRoom
from giveway_capacity._placement.lazy_kills import kill_to_start
from giveway_capacity._placement.reserve_nodes import may_be_reserved, reserve_node
from giveway_capacity._placement.scheduling_order import SchedulingOrder
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings

Answer = Start | Release | Pick
Attempt = Callable[[Sequence[Want]], Answer | None]


class Offers:
    """Fills the nodes of one partition, which are offered all at once or one by one.

    A gang may use any of `all_nodes`, whichever are being offered. `started_in` is shared by all partitions,
    and each adds the leaves of its starts.
    """

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        choices: Choices,
        partition: str,
        all_nodes: Sequence[Node],
        started_in: list[str],
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._settings = settings
        self._quotas = quotas
        self._choices = choices
        self._partition = partition
        self._all_nodes = all_nodes
        self._started_in = started_in
        self._room = FreeRoom(round.cluster, partition, all_nodes)
        self._reserved = {reservation.node for reservation in round.cluster.reservations.values()}
        self._sizes = list(round.cluster.sizes_asked_in("root"))  # at least those that still fit
        self._orders: dict[object, SchedulingOrder] = {}
        # These two are of the present offer.
        self._nodes: Sequence[Node] = ()
        self._unusable: set[Resource] = set()  # the sizes that only an app with held room could still start

    def to_own_requests(self, nodes: Sequence[Node]) -> Iterator[Answer]:
        """Offer some nodes to the requests that ask for this partition.

        By default, what is within a guarantee starts before what borrows, which would only be preempted for
        it.
        """
        self._nodes, self._unusable = nodes, set()
        used = self._cluster.queue_usage("root", self._partition).used
        if not self._round.killable and used == self._cluster.partitions[self._partition]:
            return
        if self._choices.places_guarantees_first and _is_contested(self._cluster):
            yield from self._serve(self._seat, within_guarantee=True)
        if self._round.killable:
            yield from self._serve(self._seat_or_kill, within_guarantee=True, ignore_limits=True)
        if self._round.killable and self._choices.follows_laws:
            # A leaf that has borrowed in one dimension may still be owed room in another.
            yield from self._serve(self._kill, within_guarantee=False, ignore_limits=True)
        yield from self._serve(self._seat, within_guarantee=False)
        if self._settings.reserve_from is not None:
            yield from self._serve(self._reserve, within_guarantee=True)

    def to_borrowers(self, nodes: Sequence[Node]) -> Iterator[Answer]:
        """Offer the idle room of some nodes to requests for the default partition, if this one is shared."""
        self._nodes = nodes
        if self._partition and self._partition in self._cluster.shared_partitions:
            yield from self._serve(self._seat, within_guarantee=False, borrowing=True)

    def _serve(self, attempt: Attempt, **terms: bool) -> Iterator[Answer]:
        """Try `attempt` on each bundle in scheduling order, and yield its answers.

        After each answer the order starts again from the least served leaf. `terms` go to `SchedulingOrder`.
        """
        if not self._cluster.asking:
            return
        # Only a start on free room is ruled out by the lack of it.
        room, unusable = (self._room, self._unusable) if attempt == self._seat else (None, set[Resource]())
        if room and not self._anything_fits():
            return
        key = attempt, *terms.items()
        is_first_offer = key not in self._orders  # which has to reach every gang, even on a full node
        if is_first_offer:
            self._orders[key] = SchedulingOrder(
                self._round, self._settings, self._quotas, self._choices, self._partition, room, **terms
            )
        order = self._orders[key]
        order.begin_offer(self._started_in)
        while (is_first_offer or self._is_worth_trying(attempt)) and (leaf := order.next_leaf()):
            for bundle in order.candidates(leaf, unusable):
                if answer := attempt(bundle):
                    yield answer
                    if isinstance(answer, Start):
                        self._note_start(answer)
                    if room and not self._anything_fits():
                        return
                    break

    def _anything_fits(self) -> bool:
        """Say whether any size that is asked for is free on any of `all_nodes`."""
        asked, sizes = self._cluster.sizes_asked_in("root"), self._sizes
        while sizes and not (sizes[-1] in asked and self._room.fits(sizes[-1])):
            sizes.pop()
        return bool(sizes)

    def _is_worth_trying(self, attempt: Attempt) -> bool:
        """Say quickly whether an attempt could succeed for any single container."""
        cluster, nodes = self._cluster, self._unreserved(self._nodes)
        if attempt == self._reserve:
            return any(may_be_reserved(self._settings, self._quotas, cluster.free(node.id)) for node in nodes)
        if attempt == self._seat:
            sizes = cluster.sizes_asked_in("root")
            return any(size.fits(cluster.free(node.id)) for node in nodes for size in sizes)
        return True

    def _note_start(self, start: Start) -> None:
        self._started_in.append(self._cluster.apps[start.app].queue)
        if start.reserve:
            self._reserved.update(place.node for place in start.places)
        else:
            self._room.note_start(start)

    def _reserve(self, bundle: Sequence[Want]) -> Start | None:
        """Reserve one of the nodes that nobody has reserved yet."""
        nodes = self._unreserved(self._nodes)
        return reserve_node(self._round, self._settings, self._quotas, bundle, nodes)

    def _seat_or_kill(self, bundle: Sequence[Want]) -> Answer | None:
        """Start a bundle on free room, or else kill killable containers for it."""
        leaf = self._cluster.apps[bundle[0].app].queue
        headroom = self._round.headroom(leaf, self._partition)
        size = total_of(bundle)
        is_within_limits = all(size[name] <= room for name, room in headroom.items())
        if is_within_limits and (start := self._seat(bundle)):
            return start
        return self._kill(bundle)

    def _kill(self, bundle: Sequence[Want]) -> Answer | None:
        return kill_to_start(self._round, bundle, list(self._unreserved(self._nodes)), self._choices)

    def _seat(self, bundle: Sequence[Want]) -> Start | None:
        """Return a start for a bundle on free room, or None. A size that fits nowhere is remembered."""
        is_gang = len(bundle) > 1 or bundle[0].count > 1
        smallest = functools.reduce(operator.and_, (want.request.size for want in bundle))
        if self._settings.best_fit:
            nodes = self._room.fullest_first(smallest)
        else:
            offered = self._all_nodes if is_gang else self._nodes
            nodes = (
                n
                for n in offered
                if n.partition == self._partition and smallest.fits(self._cluster.free(n.id))
            )
        unreserved, again = itertools.tee(self._unreserved(nodes))
        start = self._round.seat(bundle, unreserved)
        if start is None:
            self._room.count_again()
            if not any(smallest.fits(self._round.room(node.id)) for node in again):
                self._unusable.add(smallest)  # it is free nowhere, or held
        return start

    def _unreserved(self, nodes: Iterable[Node]) -> Iterable[Node]:
        """Return those of some nodes that have no reservation."""
        return (node for node in nodes if node.id not in self._reserved) if self._reserved else nodes


def _is_contested(cluster: ClusterView) -> bool:
    """Say whether there are several requests. The order of service cannot matter to a single one."""
    asking = cluster.asking
    return len(asking) > 1 or any(len(app.requests) > 1 for app in asking.values())
