"""When a killable container dies: for a start within a guarantee, or to get a queue back under its limit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from giveway import Container, Node, Reason, Resource, Setting
from giveway.plugin import Pick, Place, Want
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import is_within, total_of
from giveway_capacity._settings import named


def make_way(context: Context, bundle: Sequence[Want], nodes: Sequence[Node]) -> Pick | None:
    """Kill as few killable containers as it takes for a whole bundle to start."""
    round, app = context.round, context.cluster.apps[bundle[0].app]
    if not round.killable or any(
        round.promised(app.id, want.request) + want.count > want.request.count for want in bundle
    ):
        return None
    partition = bundle[0].request.partition
    after = _Afterwards(context, partition)
    guarantee, size = context.queues.quota(app.queue, partition).guarantee, total_of(bundle)
    held = after.used(app.queue) + _promised_to(context, app.queue, partition)
    if not is_within(size, {name: amount - held[name] for name, amount in guarantee.items()}):
        return None

    places = Counter[tuple[int, str]]()
    for position, want in enumerate(bundle):
        for _ in range(want.count):
            options = [
                (node.id, victims) for node in nodes if (victims := after.victims_on(node, want)) is not None
            ]
            if not options:
                return None
            node, victims = min(options, key=lambda option: len(option[1]))
            after.take(victims, node, want)
            places[position, node] += 1
    if not after.victims:
        return None
    template = "it was killable, and {app!r} needs its room within the guarantee of {queue}"
    reason = Reason("room-needed", template, {"app": app.id, "queue": app.queue}, (named("lazy"),))
    return Pick(
        after.victims,
        reason,
        [Place(app.id, bundle[at].request, node, count) for (at, node), count in places.items()],
    )


def back_under_limits(context: Context) -> Iterator[Pick]:
    for container in _newest_first(context.round.killable.values()):
        partition, leaf = context.cluster.partition_of(container), context.cluster.app_of(container).queue
        if container.id not in context.round.killable or context.may_only_borrow(leaf, partition):
            continue
        for queue in context.queues.lineage(leaf):
            limit = context.queues.quota(queue, partition).limit
            used = _Afterwards(context, partition).used(queue) if limit else Resource()
            if any(used[name] > limit[name] for name in container.size if name in limit):
                template = "it was killable, and {queue} uses {used}, above its limit of {limit}"
                facts = {"queue": queue, "used": used, "limit": Resource(limit)}
                yield Pick(
                    [container],
                    Reason(
                        "above-limit", template, facts, (Setting("limit", queue=queue, partition=partition),)
                    ),
                )
                break


class _Afterwards:
    """A partition as it will be once what has been killed is gone, with some more victims under trial."""

    def __init__(self, context: Context, partition: str) -> None:
        self._context = context
        self._partition = partition
        self._killable = [
            c for c in context.round.killable.values() if context.cluster.partition_of(c) == partition
        ]
        self._placed: list[tuple[str, str, Resource]] = []  # node, leaf, size
        self.victims: list[Container] = []

    def used(self, queue: str, victims: Iterable[Container] = ()) -> Resource:
        context, partition = self._context, self._partition
        lineage = context.queues.lineage

        def below(containers: Iterable[Container]) -> Resource:
            return Resource.sum(
                c.size for c in containers if queue in lineage(context.cluster.app_of(c).queue)
            )

        killed = context.round.taken.queue_usage(queue, partition).used - below(self._killable)
        placed = Resource.sum(size for _, leaf, size in self._placed if queue in lineage(leaf))
        return (
            context.cluster.queue_usage(queue, partition).used
            - killed
            + placed
            - below([*self.victims, *victims])
        )

    def victims_on(self, node: Node, want: Want) -> list[Container] | None:
        """Return who must go for one container to fit a node and its queues' limits, if that can be done."""
        context, size, leaf = self._context, want.request.size, self._context.cluster.apps[want.app].queue
        here = [
            c for c in self._killable if c.node == node.id and c not in self.victims and c.app != want.app
        ]
        room = context.round.room_later(node.id) + Resource.sum(
            c.size for c in self.victims if c.node == node.id
        )
        room -= Resource.sum(placed for name, _, placed in self._placed if name == node.id)
        if not size.fits(room + Resource.sum(c.size for c in here)) or context.round.refusal(
            want.app, want.request, node.id
        ):
            return None
        victims: list[Container] = []
        for container in [*_newest_first(here), None]:
            full = self._full_queue(leaf, size, victims)
            if size.fits(room) and full is None:
                return victims
            if (
                container
                and (container.size.helps(size - room) or full)
                and self._may_go(container, leaf, full, victims)
            ):
                victims.append(container)
                room += container.size
        return None

    def take(self, victims: Sequence[Container], node: str, want: Want) -> None:
        self.victims += victims
        self._placed.append((node, self._context.cluster.apps[want.app].queue, want.request.size))

    def _full_queue(self, leaf: str, size: Resource, victims: Sequence[Container]) -> str | None:
        for queue in self._context.queues.lineage(leaf):
            if limit := self._context.queues.quota(queue, self._partition).limit:
                used = self.used(queue, victims) + _promised_to(self._context, queue, self._partition) + size
                if any(used[name] > limit[name] for name in size if name in limit):
                    return queue
        return None

    def _may_go(
        self, container: Container, claimant: str, full: str | None, victims: Sequence[Container]
    ) -> bool:
        """A leaf may have fallen to its guarantee since its containers became killable."""
        leaf = self._context.cluster.app_of(container).queue
        if full is not None and full not in self._context.queues.lineage(leaf):
            return False
        used = self.used(leaf, victims)
        guarantee = self._context.queues.quota(leaf, self._partition).guarantee
        return leaf == claimant or any(used[name] > amount for name, amount in guarantee.items())


def _promised_to(context: Context, queue: str, partition: str) -> Resource:
    apps = (app for app in context.cluster.asking.values() if queue in context.queues.lineage(app.queue))
    requests = (
        (app.id, request) for app in apps for request in app.requests if request.partition == partition
    )
    return Resource.sum(request.size * context.round.promised(app, request) for app, request in requests)


def _newest_first(containers: Iterable[Container]) -> list[Container]:
    return sorted(containers, key=lambda c: (c.master, -c.started, c.id))
