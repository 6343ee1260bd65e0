"""The instantaneous fair shares in one partition."""

import math
from collections.abc import Callable, Collection, Sequence
from operator import itemgetter, methodcaller

from giveway import App, Queue, Resource
from giveway.plugin import Quota, Round
from giveway_fair._settings import Settings
from giveway_fair._shares.division import divide, divide_equally, memory_dimension
from giveway_fair._shares.rounding import rounding

NOTHING = Resource()
_UNBOUNDED = Quota()


class Shares:
    """The shares, usage and demand of the queues and apps of one partition, in one round.

    A share is calculated when it is first needed, and then cached.
    """

    def __init__(
        self, round: Round, settings: Settings, partition: str, not_runnable: Collection[str]
    ) -> None:
        self.round = round
        self.cluster = round.cluster
        self.queues = round.queues
        self.settings = settings
        self.partition = partition
        self.factors = round.weight_factors
        self.rounding = rounding(hadoop=settings.hadoop_rounding)
        self.total = self.cluster.partitions[partition].only(round.dimensions)
        self.memory = memory_dimension(round.dimensions)
        self.in_memory: Callable[[Resource], int] = itemgetter(*self.memory) if self.memory else lambda _: 0
        self._by_dominant_share = methodcaller("dominant_share", self.total)
        self._not_runnable = not_runnable
        self._runnable: dict[str, Sequence[App]] = {}
        self._of_queue = {"root": self.total}
        self._of_app: dict[str, dict[str, Resource]] = {}
        self._demand: dict[str, Resource] = {}

    def options(self, queue: str) -> Settings:
        """Return the settings that are in force for a queue."""
        return self.queues.options(self.settings, queue)

    def quota(self, queue: str) -> Quota:
        return self.queues.quota(queue, self.partition)

    def runnable(self, leaf: str) -> Sequence[App]:
        """Return a leaf's runnable apps that have a part in this partition."""
        if leaf not in self._runnable:
            apps = [app for app in self.cluster.apps_in(leaf) if app.id not in self._not_runnable]
            if len(self.cluster.partitions) > 1:
                apps = [app for app in apps if self._is_in_partition(app)]
            self._runnable[leaf] = apps
        return self._runnable[leaf]

    def asking(self) -> dict[str, Sequence[App]]:
        """Return the runnable apps that ask for something here, by leaf."""
        cluster, by_leaf = self.cluster, {}
        for leaf, apps in sorted(cluster.asking_by_leaf.items()):
            if self._not_runnable or len(cluster.partitions) > 1:
                apps = [
                    a
                    for a in apps
                    if a.id not in self._not_runnable and cluster.app_usage(a.id, self.partition).asked
                ]
            if apps and cluster.queue_usage(leaf, self.partition).asked:
                by_leaf[leaf] = apps
        return by_leaf

    def of_queue(self, queue: str) -> Resource:
        """Return a queue's fair share. A queue with no runnable app in or below it has none."""
        if queue not in self._of_queue:
            parent = self.queues[queue].parent
            children = self.queues.children(parent)
            active = {
                child.name: (self.queue_weight(child), self.quota(child.name))
                for child in children
                if self._is_active(child.name)
            }
            shares = divide(self.of_queue(parent), self.options(parent).policy, self.round.dimensions, active)
            self._of_queue.update({child.name: shares.get(child.name, NOTHING) for child in children})
        return self._of_queue[queue]

    def of_app(self, app: App) -> Resource:
        """Return an app's part of its leaf's fair share."""
        leaf = app.queue
        if leaf not in self._of_app:
            policy, apps = self.options(leaf).policy, self.runnable(leaf)
            whole, dimensions = self.of_queue(leaf), self.round.dimensions
            if policy != "fifo" and not self.settings.size_based_weight:
                equal = divide_equally(whole, policy, dimensions, len(apps))
                self._of_app[leaf] = {each.id: equal for each in apps}
            else:
                members = {each.id: (self.weight(each), _UNBOUNDED) for each in sorted(apps, key=by_age)}
                self._of_app[leaf] = divide(whole, policy, dimensions, members)
        return self._of_app[leaf].get(app.id, NOTHING)

    def queue_weight(self, queue: Queue) -> float:
        """Return a queue's weight, as plugins have scaled it for this round."""
        return self.rounding.to_precision(queue.weight * self.factors.get(queue.name, 1))

    def weight(self, app: App) -> float:
        """Return an app's weight: 1, or with `size_based_weight` the logarithm of its demand."""
        if not self.settings.size_based_weight:
            return 1
        return self.rounding.to_precision(math.log1p(self.in_memory(self.app_demand(app))) / math.log(2))

    def used(self, queue: str) -> Resource:
        return self.cluster.queue_usage(queue, self.partition).used

    def app_used(self, app: App) -> Resource:
        return self.cluster.app_usage(app.id, self.partition).used

    def app_demand(self, app: App) -> Resource:
        usage = self.cluster.app_usage(app.id, self.partition)
        return usage.used + usage.asked

    def demand(self, queue: str) -> Resource:
        """Return what a queue uses and asks for, up to its limit."""
        if queue not in self._demand:
            if children := self.queues.children(queue):
                demand = Resource.sum(self.demand(child.name) for child in children)
            else:
                usage = self.cluster.queue_usage(queue, self.partition)
                demand = usage.used + usage.asked
            if limit := self.quota(queue).limit:
                demand = Resource(
                    {name: min(amount, limit.get(name, amount)) for name, amount in demand.items()}
                )
            self._demand[queue] = demand
        return self._demand[queue]

    def policy_dimensions(self, leaf: str) -> Sequence[str]:
        """Return the dimensions that a leaf's policy looks at."""
        return self.round.dimensions if self.options(leaf).policy == "drf" else self.memory

    def is_below(self, leaf: str, a: Resource, b: Resource) -> bool:
        """Say whether `a` is less than `b`, as the leaf's policy measures them."""
        measure = self.measure_in(leaf)
        return measure(a) < measure(b)

    def measure_in(self, leaf: str) -> Callable[[Resource], float]:
        """Return what a leaf's policy compares: the dominant share, or memory."""
        return self._by_dominant_share if self.options(leaf).policy == "drf" else self.in_memory

    def _is_active(self, queue: str) -> bool:
        """Say whether a runnable app is in or below a queue."""
        if children := self.queues.children(queue):
            return any(self._is_active(child.name) for child in children)
        all_count = not self._not_runnable and len(self.cluster.partitions) == 1
        return bool(self.cluster.apps_in(queue) if all_count else self.runnable(queue))

    def _is_in_partition(self, app: App) -> bool:
        """Say whether an app uses or asks for anything in this partition.

        An app that uses and asks for nothing anywhere counts in the default partition.
        """
        demands = (self.cluster.app_usage(app.id, name) for name in self.cluster.partitions)
        return bool(self.app_demand(app)) or not (self.partition or any(d.used or d.asked for d in demands))


def by_age(app: App) -> tuple[float, str]:
    """Return a key that sorts the oldest app first."""
    return app.submitted, app.id
