"""Who is owed and who may lose, when queues share a cluster: laws 1 and 2.

Both answers depend on which dimensions are scarce, and so on the request and the node. A `Rule` knows
neither. So an entitlement only says what each queue is due, in a `Sharing`, and the engine applies the laws.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import attrs

from giveway._base.frozen import EMPTY
from giveway._base.plugin_errors import as_plugin_error
from giveway._cluster.cluster import ClusterView
from giveway._cluster.room import Room
from giveway._cluster.taken import Rule, TakenSet
from giveway._model.entities import App, Container, lineage
from giveway._model.proposals import Want
from giveway._model.reason import Reason, Setting
from giveway._model.resource import Resource
from giveway._policy.tree import QueueTree, binding_limit

Level = Callable[[str, str], Mapping[str, int]]
"""Gives an amount for a queue and a partition. A dimension that it does not name does not count."""

_OWN_LEAF = Reason("own-queue", "it is in the claimant's own queue")


@attrs.frozen(kw_only=True)
class Sharing:
    """What each queue is due under a claim, by which the engine judges each request on each node.

    `Round.make_room` goes through these `wants` in place of the claim's, and applies this `rule` in place of
    the claim's. List every request that might be owed, since one that is not served uses up nothing. A
    selector that does not use `make_room` sees only the claim's own wants and rule, so give those too.

    A request is served on a node only if its leaf is then within its `due` in the dimensions that are scarce
    there. A container goes only if it uses a scarce dimension in which its leaf is above its `floor`, as are
    the ancestors that it does not share with the claimant. The floor is the `due`, unless given, and is asked
    of parents too. A leaf that is within its `minimum` in every dimension that it or the claimant's names
    loses nothing at all. A master takes its whole app along. The engine keeps to the queues' limits, and
    `cap` says how much more an app may get under any others. It is asked again after each pick, so it must
    allow for what has been promised.

    With `within_leaf`, containers of the claimant's own leaf may go too, and a request that needs no others
    is served whatever its leaf is due. Such a claim may name the only `nodes` on which to look for victims.
    """

    wants: Sequence[Want]
    due: Level
    floor: Level | None = None
    minimum: Level | None = None
    rule: Rule | None = None
    cap: Callable[[App, str], Mapping[str, int]] | None = None
    within_leaf: bool = False
    nodes: Collection[str] | None = None


@attrs.define(eq=False)
class Shares:
    """A claim's `Sharing`, with the figures of the round that it is measured against."""

    sharing: Sharing
    entitlement: str
    cluster: ClusterView
    queues: QueueTree
    room: Room
    taken: TakenSet
    source_leaves: Collection[str]
    dying: TakenSet  # what was already taken before the first claim
    _floors: dict[tuple[str, str], tuple[Mapping[str, int], Resource]] = attrs.Factory(dict)
    _minimums: dict[tuple[str, str], Mapping[str, int]] = attrs.Factory(dict)
    _refusals: dict[tuple[str, str], Reason] = attrs.Factory(dict)
    _above: dict[tuple[str, str], object] = attrs.Factory(dict)  # the dimensions above floor and minimum

    def floor(self, queue: str, partition: str) -> tuple[Mapping[str, int], Resource]:
        """Return a queue's floor, and how far above it the queue is before anything is taken."""
        if (queue, partition) not in self._floors:
            floor = self.ask(
                "floor" if self.sharing.floor else "due",
                self.sharing.floor or self.sharing.due,
                queue,
                partition,
            )
            excess = self.cluster.queue_usage(queue, partition).used - Resource(floor)
            self._floors[queue, partition] = floor, excess
        return self._floors[queue, partition]

    def minimum(self, leaf: str, partition: str) -> Mapping[str, int]:
        """Return a leaf's minimum, which is empty if it has none."""
        if self.sharing.minimum is None:
            return EMPTY
        if (leaf, partition) not in self._minimums:
            self._minimums[leaf, partition] = self.ask("minimum", self.sharing.minimum, leaf, partition)
        return self._minimums[leaf, partition]

    def refusal_at_floor(self, queue: str, partition: str) -> Reason:
        """Explain why a queue that is at its floor loses nothing."""
        if (queue, partition) not in self._refusals:
            self._refusals[queue, partition] = _at_floor(queue, partition, self.floor(queue, partition)[0])
        return self._refusals[queue, partition]

    def note_losses(self, victims: Iterable[Container], taken: TakenSet) -> set[str]:
        """Note what is now `taken`, and return the victims' queues that have crossed a floor or minimum."""
        cluster, crossed = self.cluster, set()
        for leaf, partition in {(cluster.app_of(each).queue, cluster.partition_of(each)) for each in victims}:
            for queue in lineage(leaf)[:-1]:
                key = queue, partition
                if key not in self._floors:
                    continue  # nobody has asked about it yet
                excess, lost = self._floors[key][1], taken.used_in(queue, partition)
                above_minimum: Collection[str] | None = None
                if minimum := self._minimums.get(key):
                    used = cluster.queue_usage(queue, partition).used
                    above_minimum = (used - lost).beyond(Resource(minimum)).keys()
                above = excess.beyond(lost).keys(), above_minimum
                if key not in self._above:
                    self._above[key] = excess.positive().keys(), None
                if self._above[key] != above:
                    self._above[key] = above
                    crossed.add(queue)
        return crossed

    def ask(
        self, name: str, function: Callable[..., Mapping[str, int]], *arguments: object
    ) -> dict[str, int]:
        """Call a function of the `Sharing`, and blame the entitlement if it fails."""
        try:
            amounts = dict(function(*arguments))
            Resource(amounts)
        except Exception as error:
            raise as_plugin_error(self.entitlement, f"its {name}", error) from error
        return amounts


class Claimant:
    """One app in one partition, and what its queues have left, as of the picks so far."""

    def __init__(self, shares: Shares, app: App, partition: str) -> None:
        self.shares = shares
        self.app = app
        self.partition = partition
        self.within_leaf = shares.sharing.within_leaf
        self.lineage = lineage(app.queue)
        held = self._held(app.queue, shares.dying)
        due = shares.ask("due", shares.sharing.due, app.queue, partition)
        self.due_left = {name: amount - held[name] for name, amount in due.items()}
        self.minimum = shares.minimum(app.queue, partition)
        cap = shares.sharing.cap
        self.cap = shares.ask("cap", cap, app, partition) if cap else EMPTY
        self.limits_left = self._limits_left()
        # Floors treat claimants alike that have the same key.
        owner = app.queue if app.queue in shares.source_leaves else self.lineage[1:]
        self.key = owner, partition, tuple(due), tuple(self.minimum)

    def is_owed(self, granted: Resource, scarce: Collection[str], given_back: Resource) -> bool:
        """Say whether the leaf is within its due in the scarce dimensions after a grant: law 1.

        `given_back` is what the leaf itself loses for it.
        """
        asked = [name for name in granted if name in self.due_left]
        counted = [name for name in asked if name in scarce] or asked
        for name in counted:
            if granted[name] - given_back[name] > self.due_left[name]:
                return False
        return bool(counted)

    def refusal(
        self, leaf: str, uses: Collection[str], scarce: Collection[str], taken: TakenSet
    ) -> Reason | None:
        """Say why a leaf may not lose a container that `uses` some dimensions: law 2."""
        if leaf == self.app.queue:
            return None if self.within_leaf else _OWN_LEAF
        shares, partition = self.shares, self.partition
        floor, _ = shares.floor(leaf, partition)
        minimum = shares.minimum(leaf, partition)
        if minimum and any(minimum.values()):
            staying = shares.cluster.queue_usage(leaf, partition).used - taken.used_in(leaf, partition)
            if all(staying[name] <= minimum.get(name, 0) for name in (*minimum, *self.minimum)):
                return _at_floor(leaf, partition, minimum)
        named = [name for name in uses if name in floor or name in self.due_left]
        counted = [name for name in named if name in scarce] or named
        for queue in lineage(leaf):
            if queue in self.lineage:
                break
            _, excess = shares.floor(queue, partition)
            lost = taken.used_in(queue, partition)
            counted = [name for name in counted if excess[name] > lost[name]]
            if not counted:
                return shares.refusal_at_floor(queue, partition)
        return None

    def _held(self, queue: str, gone: TakenSet) -> Resource:
        """Return what a queue will hold, without what is `gone` and with the room that is held for it."""
        used = self.shares.cluster.queue_usage(queue, self.partition).used
        return (
            used - gone.used_in(queue, self.partition) + self.shares.room.promised_to(queue, self.partition)
        )

    def _limits_left(self) -> dict[str, dict[str, int]]:
        """Return what is left under the limit of the leaf and of each ancestor that has one."""
        shares, left = self.shares, {}
        total = shares.cluster.partitions[self.partition]
        for queue in self.lineage:
            if limit := binding_limit(shares.queues, queue, self.partition, total):
                held = self._held(queue, shares.taken)
                left[queue] = {name: most - held[name] for name, most in limit.items()}
        return left


def dimensions_beyond(size: Resource, due_left: Mapping[str, int]) -> list[str] | None:
    """Return the dimensions in which a size exceeds what is due. It is owed only where none is scarce.

    Return None if it is owed nowhere, as it exceeds what is due in every dimension that counts.
    """
    asked = [name for name in size if name in due_left]
    beyond = [name for name in asked if size[name] > due_left[name]]
    return beyond if len(beyond) < len(asked) else None


def _at_floor(queue: str, partition: str, floor: Mapping[str, int]) -> Reason:
    facts = {"queue": queue, "floor": Resource(floor)}
    settings = Setting("guarantee", queue=queue, partition=partition), Setting("weight", queue=queue)
    return Reason(
        "floor", "{queue} is down to the {floor} that it is due, in all that is scarce", facts, settings
    )
