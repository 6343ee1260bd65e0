"""The hooks."""

from collections.abc import Iterator, Mapping, Sequence

import attrs

from giveway import Node, Reason, Resource, Start
from giveway.plugin import Memory, QueueTree, Quota, Release, Round, Waiting, hookimpl
from giveway_fair._claims import Answer, PartitionRound
from giveway_fair._delay import Delays
from giveway_fair._placement import Heartbeats
from giveway_fair._quotas import quotas_in
from giveway_fair._runnable import held_back
from giveway_fair._settings import Settings, named
from giveway_fair._shares import Shares
from giveway_fair._timers import Timers


@attrs.frozen(eq=False, kw_only=True)
class Fair(Settings):
    """Shares the cluster by weight among the queues that are active, and preempts for those that starve."""

    @hookimpl
    def giveway_quotas(
        self, queues: QueueTree, totals: Mapping[str, Resource], dimensions: Sequence[str]
    ) -> Mapping[tuple[str, str], Quota]:
        return {
            (name, partition): quota
            for partition, total in totals.items()
            for name, quota in quotas_in(self, queues, partition, total, dimensions).items()
        }

    @hookimpl
    def giveway_claims(self, round: Round, memory: Memory) -> Iterator[Answer]:
        timers, not_runnable = Timers(round, memory), held_back(round, self)
        yield from (Waiting(app, reason) for app, reason in not_runnable.items())
        for partition in sorted(round.cluster.partitions):
            yield from PartitionRound(Shares(round, self, partition, not_runnable), timers)

    @hookimpl
    def giveway_place(self, round: Round, nodes: Sequence[Node], memory: Memory) -> Iterator[Start | Release]:
        delays, not_runnable = Delays(round, self, memory), held_back(round, self)
        heartbeats = {
            partition: Heartbeats(Shares(round, self, partition, not_runnable), delays, memory, nodes)
            for partition in {node.partition for node in nodes}
        }
        for node in nodes:
            if heartbeats[node.partition].is_worth_offering(node):
                yield from heartbeats[node.partition].offer(node)

    @hookimpl
    def giveway_needs(self) -> Iterator[Reason]:
        if self.reservable_nodes:
            yield Reason("reservations", "it reserves nodes", {}, (named("reservable_nodes"),))
        for name, delay in ("node_offers", self.node_offers), ("node_wait", self.node_wait):
            if delay:
                yield Reason("locality-delay", "it waits for preferred nodes", {}, (named(name),))
