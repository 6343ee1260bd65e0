"""Priority within a leaf, under giveway's own defaults: law 7.

An app gets room from any mix of idle room, less important apps of its leaf and, if its leaf is then within
what it is due, other leaves that have borrowed. The engine weighs that mix on each node.
"""

import heapq
from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import groupby, islice

import attrs

from giveway import App, Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Rule, Source, Taken, Terms, Trial, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._demand.app_order import by_priority
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._preemption.reclaim import Reclaimer
from giveway_capacity._preemption.round_budget import RoundBudget
from giveway_capacity._preemption.sharing import Sharings, due_in
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance

KIND = "capacity.intra-queue"
NO_MASTER = Reason("master-spared", "no master gives way within its own queue")
NOT_HERE = Reason("other-partition", "it does not run in the partition that is short")
NEWEST = Reason("newest", "its newest container of the lowest priority goes first")

_TOGETHER = 16  # containers of one app to a pick, since a later victim may make an earlier one needless
# Borrowers alone have been tried, so a mix has a lower app in it. If those run on more nodes than this, they
# are first tried alone, and a mix only on this many.
_MOST_MIXED_NODES = 16

Imbalances = Mapping[str, Imbalance]  # of one pass, by partition


@attrs.frozen
class PriorityPass:
    """Makes a claim for the apps of a leaf that outrank the same running apps."""

    round: Round
    settings: Settings
    quotas: Quotas
    budget: RoundBudget
    reclaimer: Reclaimer
    sharings: Sharings

    def claims(
        self, terms: Terms, demand: Demand, passes: Sequence[Imbalances], partition: str
    ) -> Iterator[Claim]:
        """Yield the claims of one leaf in one partition, for the most important apps first.

        Borrowers may lose by the imbalances of any of these `passes`.
        """
        round, cluster = self.round, self.round.cluster
        running = [app for app in cluster.apps_in(demand.leaf) if cluster.app_usage(app.id, partition).used]
        running.sort(key=by_priority, reverse=True)
        priorities = sorted({app.priority for app in running})

        def highest_outranked(app: App) -> int | None:
            return max((priority for priority in priorities if priority < app.priority), default=None)

        total = self.quotas.totals[partition]
        for priority, apps in groupby(sorted(demand.apps, key=by_priority), key=highest_outranked):
            if priority is None:
                return
            if wants := [want for app in apps for want in round.possible_wants(app, partition, total)]:
                lower = [app.id for app in running if app.priority <= priority]
                yield from self._claims_on(lower, wants, terms, passes)

    def _claims_on(
        self, lower: Sequence[str], wants: Sequence[Want], terms: Terms, passes: Sequence[Imbalances]
    ) -> Iterator[Claim]:
        """Yield the claims of some wants on the `lower` apps of their leaf, and on borrowers beside those."""
        round, cluster = self.round, self.round.cluster
        nodes = {container.node for app in lower for container in cluster.containers_of(app)}
        is_large = len(nodes) > _MOST_MIXED_NODES
        if is_large:
            yield self._claim(lower, wants, terms, passes[0], [], None)
        elif sum(want.count for want in wants) > 1:
            # What a lower app gives up for one container may let the next take from a borrower elsewhere.
            others = (
                node.id for node in cluster.nodes_in(wants[0].request.partition) if node.id not in nodes
            )
            nodes |= set(heapq.nsmallest(_MOST_MIXED_NODES - len(nodes), others))
        for imbalances in passes:
            unserved = [want for want in wants if round.promised(want.app, want.request) < want.count]
            if not unserved:
                return
            is_limited = any(queue is not None for queue in round.split_by_limit(unserved))
            tried = self._nodes_for_a_mix(lower, unserved, imbalances) if is_large else nodes
            if not tried:
                continue
            # Under a limit, a borrower helps on any node.
            everywhere = is_limited and not is_large
            borrowers = self._borrowers(wants, imbalances, None if everywhere else tried)
            yield self._claim(lower, wants, terms, imbalances, borrowers, None if everywhere else tried)

    def _claim(
        self,
        lower: Sequence[str],
        wants: Sequence[Want],
        terms: Terms,
        imbalances: Imbalances,
        borrowers: Sequence[Source],
        nodes: Set[str] | None,
    ) -> Claim:
        round, first = self.round, wants[0]
        leaf, partition = round.cluster.apps[first.app].queue, first.request.partition
        of_others = self.reclaimer.sharing_rule(imbalances)
        rule = _Rule(round, self.budget, leaf, partition, self._most_to_lose(leaf, partition), of_others)
        facts = {"queue": leaf, "taker": first.app, "lack": first.request.size * first.count}
        template = "in {queue}, {taker!r} comes before it and lacks {lack}"
        reason = Reason(
            "ahead-in-queue", template, facts, (setting_ref("intra_queue", leaf, worth_trying=False),)
        )
        sharing = self.sharings.of(wants, imbalances, rule, within_leaf=True)
        return Claim(
            KIND,
            round.split_by_limit(wants)[None],
            [Source(lower, {}, reason=reason), *borrowers],
            rule=rule.within_leaf,
            terms=terms,
            selector=node_by_node,
            sharing=attrs.evolve(sharing, nodes=nodes),
        )

    def _nodes_for_a_mix(
        self, lower: Sequence[str], wants: Sequence[Want], imbalances: Imbalances
    ) -> set[str]:
        """Return some nodes on which the lower apps hold enough to bring the leaf within its due."""
        round, cluster = self.round, self.round.cluster
        leaf, partition = cluster.apps[wants[0].app].queue, wants[0].request.partition
        due, used = due_in(imbalances, leaf, partition), cluster.queue_usage(leaf, partition).used
        held: dict[str, Resource] = {}
        for app in lower:
            for container in cluster.containers_of(app):
                if not container.master and container not in round.taken:
                    held[container.node] = held.get(container.node, NOTHING) + container.size
        sizes = {want.request.size for want in wants}
        found = (
            node
            for node, own in sorted(held.items())
            if any(
                used[name] - own[name] + size[name] <= due[name]
                for size in sizes
                for name in size
                if name in due
            )
        )
        return set(islice(found, _MOST_MIXED_NODES))

    def _most_to_lose(self, leaf: str, partition: str) -> Resource | None:
        """Return how much of a leaf may be taken by the end of this pass, if `intra_queue_limit` is set."""
        if self.settings.intra_queue_limit is None:
            return None
        return self.quotas.arithmetic.per_round(
            self.quotas.guarantee(leaf, partition), self.settings.intra_queue_limit
        )

    def _borrowers(
        self, wants: Sequence[Want], imbalances: Imbalances, nodes: Set[str] | None
    ) -> list[Source]:
        """Return the other leaves that might lose, on some nodes or on all."""
        cluster, sources = self.round.cluster, []
        leaf = cluster.apps[wants[0].app].queue
        there = {container.app for node in nodes or () for container in cluster.containers_on(node)}
        for source in self.reclaimer.borrowers(imbalances, wants):
            apps = [app for app in source.apps if nodes is None or app in there]
            if apps and cluster.apps[apps[0]].queue != leaf:
                sources.append(attrs.evolve(source, apps=apps))
        return sources


@attrs.frozen
class _Rule:
    """Spares the masters of the claimant's leaf, and keeps to what one round may take."""

    round: Round
    budget: RoundBudget
    leaf: str
    partition: str
    most_to_lose: Resource | None
    of_other_leaves: Rule

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        if self.round.cluster.app_of(container).queue == self.leaf:
            return self.within_leaf(container, taken)
        return self.of_other_leaves(container, taken)

    def within_leaf(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go for an app of its own leaf, or None if it may."""
        cluster = self.round.cluster
        if container.master:
            return NO_MASTER
        if container.reserved or cluster.partition_of(container) != self.partition:
            return NOT_HERE
        if cluster.app_of(container).queue != self.leaf:
            return Reason("floor", "it is in another queue")
        if self.most_to_lose is not None:
            left = self.most_to_lose - taken.queue_usage(self.leaf, self.partition).used
            if not container.size.helps(left):
                facts = {"queue": self.leaf, "most": self.most_to_lose}
                setting = setting_ref("intra_queue_limit", worth_trying=1.0)
                return Reason("round-budget", "one round may take {most} within {queue}", facts, (setting,))
        return self.budget.refusal(container, taken)


def node_by_node(round: Round, claim: Claim) -> Iterator[Pick]:
    """Pick victims on the first node where a want can be made to fit: by priority, then the newest."""
    position = {app: at for at, app in enumerate(app for source in claim.sources for app in source.apps)}

    def rank(container: Container) -> tuple[int, int, float]:
        return position[container.app], container.priority, -container.started

    def find(trial: Trial, want: Want) -> Trial | None:
        candidates = round.candidates(want.request)
        nodes = candidates if trial.shortlist is None else trial.shortlist

        def order(node: str) -> tuple[bool, tuple[float, ...], str]:
            first = min(map(rank, candidates.get(node, ())), default=())
            return not want.request.size.fits(trial.room(node)), first, node

        for node in sorted(nodes, key=order):
            if not round.refusal(want.app, want.request, node):
                found = next(trial.victim_sets(node, trial.candidates(node)), None)
                if found and found.place(want, node):
                    return found
        return None

    trials = round.make_room(claim, find, together=_TOGETHER, rank=rank)
    return (Pick(trial.victims, NEWEST, trial.places) for _, trial in trials)
