"""The plugin class, whose hooks hand each partition to the layers below."""

from collections.abc import Iterator, Mapping, Sequence

import attrs

from giveway import Node, Reason, Resource, Start
from giveway.plugin import Memory, QueueTree, Quota, Release, Round, Rule, Waiting, hookimpl
from giveway_fair._placement.delay import DelayScheduler
from giveway_fair._placement.offers import NodeOffers, any_offer_matters
from giveway_fair._preemption.claims import Answer, PartitionClaims
from giveway_fair._preemption.floors import spared_master
from giveway_fair._settings import Settings, setting_ref
from giveway_fair._shares.admission import over_app_limit
from giveway_fair._shares.partition import Shares
from giveway_fair._shares.quotas import quotas_in
from giveway_fair._starvation.timers import Timers


@attrs.frozen(eq=False, kw_only=True)
class Fair(Settings):
    """Shares the cluster by weight among the queues that are active, and preempts for those that starve."""

    @hookimpl
    def giveway_quotas(
        self, queues: QueueTree, totals: Mapping[str, Resource], dimensions: Sequence[str]
    ) -> Mapping[tuple[str, str], Quota]:
        """Return the guarantee, limit and steady share of each queue in each partition."""
        return {
            (name, partition): quota
            for partition, total in totals.items()
            for name, quota in quotas_in(self, queues, partition, total, dimensions).items()
        }

    @hookimpl
    def giveway_claims(self, round: Round, memory: Memory) -> Iterator[Answer]:
        """Yield claims for the starved apps, and the reason why each other app waits."""
        timers = Timers(round, memory)
        if not round.cluster.asking and not round.explains:
            return
        not_runnable = over_app_limit(round, self)
        yield from (Waiting(app, reason, final=True) for app, reason in not_runnable.items())
        for partition in sorted(round.cluster.partitions):
            yield from PartitionClaims(Shares(round, self, partition, not_runnable), timers)

    @hookimpl
    def giveway_guard(self, round: Round) -> Rule | None:
        """Return a rule that keeps `spare_masters` for the claims of other plugins too."""
        queues = round.queues
        if not round.cluster.asking or not any(
            queues.options(self, leaf).spare_masters for leaf in queues.leaves
        ):
            return None
        return lambda container, _: spared_master(round, self, container)

    @hookimpl
    def giveway_place(self, round: Round, nodes: Sequence[Node], memory: Memory) -> Iterator[Start | Release]:
        """Offer the nodes one by one, and yield the starts and the released reservations."""
        delays = DelayScheduler(round, self, memory)
        if not any_offer_matters(round, self, delays):
            return
        not_runnable = over_app_limit(round, self)
        offers = {
            partition: NodeOffers(Shares(round, self, partition, not_runnable), delays, memory, nodes)
            for partition in {node.partition for node in nodes}
        }
        for node in nodes:
            if offers[node.partition].is_worth_offering(node):
                yield from offers[node.partition].offer(node)

    @hookimpl
    def giveway_needs(self) -> Iterator[Reason]:
        """Yield what these settings need of a host: reservations, or repeated offers of its nodes."""
        if self.reservable_nodes:
            yield Reason("reservations", "it reserves nodes", {}, (setting_ref("reservable_nodes"),))
        for name, delay in ("node_offers", self.node_offers), ("node_wait", self.node_wait):
            if delay:
                yield Reason("locality-delay", "it waits for preferred nodes", {}, (setting_ref(name),))
