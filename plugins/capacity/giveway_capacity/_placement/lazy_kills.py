"""When a killable container dies: for a start within a guarantee, or to get a queue back under its limit."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from giveway import App, Container, Node, Reason, Resource, Setting
from giveway.plugin import Pick, Place, Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import is_within, total_of
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import setting_ref


def kill_to_start(
    round: Round, bundle: Sequence[Want], nodes: Sequence[Node], choices: Choices
) -> Pick | None:
    """Pick as few killable containers as it takes for a whole bundle to start within its guarantee."""
    if not round.killable:
        return None
    app = round.cluster.apps[bundle[0].app]
    if any(round.promised(app.id, want.request) + want.count > want.request.count for want in bundle):
        return None
    partition = bundle[0].request.partition
    guarantee = round.queues.quota(app.queue, partition).guarantee
    named = guarantee.keys() if choices.follows_laws else ()
    held = _KillPlan(round, partition).used(app.queue) + _promised_to(round, app.queue, partition)
    total, left = total_of(bundle), {name: amount - held[name] for name, amount in guarantee.items()}
    if not is_within(total, left):
        borrowed = [name for name in left if total[name] > max(left[name], 0)]
        if not choices.follows_laws or not total.only(left.keys() - borrowed):
            return None
        # It may borrow in the dimensions that are not scarce on its node.
        nodes = [node for node in nodes if total.only(borrowed).fits(round.cluster.free(node.id))]
    domains = round.domains(app.id)
    options = [[node for node in nodes if node.id in each.nodes] for each in domains] if domains else [nodes]
    picks = (_pick_on(_KillPlan(round, partition, named), app, bundle, each) for each in options)
    return min(filter(None, picks), key=lambda pick: len(pick.victims), default=None)


def _pick_on(plan: "_KillPlan", app: App, bundle: Sequence[Want], nodes: Sequence[Node]) -> Pick | None:
    """Plan a whole bundle on some nodes, and return the pick if it fits and needs a victim."""
    counts = Counter[tuple[int, str]]()  # by position in the bundle, and node
    for position, want in enumerate(bundle):
        for _ in range(want.count):
            node = plan.place_on_cheapest(nodes, want)
            if node is None:
                return None
            counts[position, node] += 1
    if not plan.victims:
        return None
    template = "it was killable, and {app!r} needs its room within the guarantee of {queue}"
    reason = Reason("room-needed", template, {"app": app.id, "queue": app.queue}, (setting_ref("lazy"),))
    places = [Place(app.id, bundle[at].request, node, count) for (at, node), count in counts.items()]
    return Pick(plan.victims, reason, places)


def back_under_limits(round: Round, quotas: Quotas) -> Iterator[Pick]:
    """Pick killable containers, the newest first, while one of their queues is above its limit."""
    for container in _newest_first(round.killable.values()):
        partition = round.cluster.partition_of(container)
        leaf = round.cluster.app_of(container).queue
        if container.id not in round.killable or quotas.may_only_borrow(leaf, partition):
            continue
        for queue in round.queues.lineage(leaf):
            limit = round.queues.quota(queue, partition).limit
            if not limit:
                continue
            used = _KillPlan(round, partition).used(queue)
            if any(used[name] > limit[name] for name in container.size if name in limit):
                template = "it was killable, and {queue} uses {used}, above its limit of {limit}"
                facts = {"queue": queue, "used": used, "limit": Resource(limit)}
                setting = Setting("limit", queue=queue, partition=partition)
                yield Pick([container], Reason("above-limit", template, facts, (setting,)))
                break


class _KillPlan:
    """A partition as it will be once what has been killed is gone, with some more victims and starts."""

    def __init__(self, round: Round, partition: str, named: Collection[str] = ()) -> None:
        self._named = named  # by the claimant's guarantee; a guarantee that lacks one of these is 0 in it
        self._round = round
        self._cluster = round.cluster
        self._queues = round.queues
        self._partition = partition
        self._killable = [c for c in round.killable.values() if round.cluster.partition_of(c) == partition]
        self._placed: list[tuple[str, str, Resource]] = []  # node, leaf, size
        self.victims: list[Container] = []

    def used(self, queue: str, victims: Iterable[Container] = ()) -> Resource:
        """Return what a queue would use under this plan, if `victims` went as well."""
        partition = self._partition
        lineage = self._queues.lineage

        def below(containers: Iterable[Container]) -> Resource:
            return Resource.sum(c.size for c in containers if queue in lineage(self._cluster.app_of(c).queue))

        killed = self._round.taken.queue_usage(queue, partition).used - below(self._killable)
        placed = Resource.sum(size for _, leaf, size in self._placed if queue in lineage(leaf))
        return (
            self._cluster.queue_usage(queue, partition).used
            - killed
            + placed
            - below([*self.victims, *victims])
        )

    def place_on_cheapest(self, nodes: Sequence[Node], want: Want) -> str | None:
        """Plan one container on the node that needs the fewest victims. Return that node, if there is one."""
        options = []
        for node in nodes:
            victims = self._victims_on(node, want)
            if victims is not None:
                options.append((node.id, victims))
        if not options:
            return None
        cheapest, victims = min(options, key=lambda option: len(option[1]))
        self.victims += victims
        self._placed.append((cheapest, self._cluster.apps[want.app].queue, want.request.size))
        return cheapest

    def _victims_on(self, node: Node, want: Want) -> list[Container] | None:
        """Return who must go for one container to fit a node and its queues' limits, if that can be done."""
        size = want.request.size
        leaf = self._cluster.apps[want.app].queue
        here = [
            c for c in self._killable if c.node == node.id and c not in self.victims and c.app != want.app
        ]
        room = self._round.room_later(node.id)
        room += Resource.sum(c.size for c in self.victims if c.node == node.id)
        room -= Resource.sum(placed for name, _, placed in self._placed if name == node.id)
        if not size.fits(room + Resource.sum(c.size for c in here)):
            return None
        if self._round.refusal(want.app, want.request, node.id):
            return None
        victims: list[Container] = []
        full = self._full_queue(leaf, size, victims)
        for container in _newest_first(here):
            if size.fits(room) and full is None:
                break
            if (container.size.helps(size - room) or full) and self._may_go(container, leaf, full, victims):
                victims.append(container)
                room += container.size
                full = self._full_queue(leaf, size, victims)
        return victims if size.fits(room) and full is None else None

    def _full_queue(self, leaf: str, size: Resource, victims: Sequence[Container]) -> str | None:
        """Return the lowest queue at or above a leaf that a start would take past its limit, if any."""
        for queue in self._queues.lineage(leaf):
            if limit := self._queues.quota(queue, self._partition).limit:
                used = self.used(queue, victims) + _promised_to(self._round, queue, self._partition) + size
                if any(used[name] > limit[name] for name in size if name in limit):
                    return queue
        return None

    def _may_go(
        self, container: Container, claimant: str, full: str | None, victims: Sequence[Container]
    ) -> bool:
        """Say whether a container may die for the leaf `claimant`. It must be below the queue that is `full`.

        Another leaf must still be above its guarantee, to which it may have fallen since its containers
        became killable.
        """
        leaf = self._cluster.app_of(container).queue
        if full is not None and full not in self._queues.lineage(leaf):
            return False
        used = self.used(leaf, victims)
        guarantee = self._queues.quota(leaf, self._partition).guarantee
        return leaf == claimant or any(
            used[name] > guarantee.get(name, 0) for name in (*guarantee, *self._named)
        )


def _promised_to(round: Round, queue: str, partition: str) -> Resource:
    """Return the room that is held for the requests of the apps below a queue."""
    apps = (app for app in round.cluster.asking.values() if queue in round.queues.lineage(app.queue))
    requests = (
        (app.id, request) for app in apps for request in app.requests if request.partition == partition
    )
    return Resource.sum(request.size * round.promised(app, request) for app, request in requests)


def _newest_first(containers: Iterable[Container]) -> list[Container]:
    """Sort containers with the newest first, but masters last."""
    return sorted(containers, key=lambda c: (c.master, -c.started, c.id))
