"""One round of preemption: the passes in their order, each seeing what the earlier ones took."""

from collections.abc import Callable, Iterator, Set

import attrs

from giveway import Resource
from giveway.plugin import Claim, Round, Share, Terms, Waiting
from giveway_capacity._choices import Choices
from giveway_capacity._demand.leaf import Demand, demands, viable_sizes
from giveway_capacity._explain.waiting import explain
from giveway_capacity._preemption.by_priority import PriorityPass
from giveway_capacity._preemption.for_reservations import QueuePriorityPass, ReservedPass
from giveway_capacity._preemption.intra_queue import IntraQueuePass
from giveway_capacity._preemption.reclaim import Reclaimer
from giveway_capacity._preemption.round_budget import RoundBudget
from giveway_capacity._preemption.sharing import Sharings
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance, ImbalanceCalculator, may_lose
from giveway_capacity._shares.tree import read_partition

Calculation = Callable[[ImbalanceCalculator, Resource | None, Imbalance | None], Imbalance]


class Passes:
    """One round's claims and then, if the round explains itself, the shares and the reasons to wait.

    The demand and the queue tree are read once, before any pass. `dying` holds the ids of the containers
    that were taken by then. The engine serves each claim before it asks for the next.
    """

    def __init__(
        self, round: Round, settings: Settings, quotas: Quotas, choices: Choices, dying: Set[str]
    ) -> None:
        self._round = round
        self._settings = settings
        self._quotas = quotas
        self._choices = choices
        self._dying = dying
        self._demands = demands(round, settings, quotas, choices)
        self._calculators = []
        for name in quotas.totals:
            partition = read_partition(round, settings, quotas, choices, dying, name, self._demands)
            self._calculators.append(
                ImbalanceCalculator(round, settings, quotas, choices, partition, self._demands)
            )
        self._budget = RoundBudget(round, settings, quotas)
        sharings = Sharings(round, self._demands)
        self._reclaimer = Reclaimer(round, settings, quotas, choices, dying, self._budget, sharings)
        by_priority = PriorityPass(round, settings, quotas, self._budget, self._reclaimer, sharings)
        self._intra_queue = IntraQueuePass(round, settings, quotas, choices, dying, self._budget, by_priority)
        self._imbalances: dict[str, Imbalance] = {}  # of the latest pass, by partition

    def __iter__(self) -> Iterator[Claim | Share | Waiting]:
        for claim in self._claims():
            if (claim.sources or claim.wants or claim.sharing) and not self._settings.observe_only:
                yield claim
        if not self._round.explains:
            return
        for name, imbalance in self._imbalances.items():
            for leaf in imbalance.partition.leaves:
                yield Share(leaf, name, imbalance.ideal[leaf])
        yield from explain(self._round, self._settings, self._quotas, self._demands, self._imbalances)

    def _claims(self) -> Iterator[Claim]:
        """Yield the claims of each pass that is switched on."""
        settings = self._settings
        terms = Terms(firm=settings.firm, lazy=settings.lazy)

        if settings.queue_priority:
            yield QueuePriorityPass(self._round, settings, self._quotas, self._dying, self._budget).claim(
                terms
            )

        if settings.reserved:
            self._recalculate(ImbalanceCalculator.to_reservations)
            yield ReservedPass(self._round, self._quotas, self._dying, self._imbalances, self._budget).claim(
                terms
            )

        if settings.reservation_aware:
            self._recalculate(ImbalanceCalculator.to_reservations)
        else:
            self._recalculate(ImbalanceCalculator.to_guarantees)
        if settings.balance and self._choices.follows_laws:
            yield from self._guarantees_from_beyond_ideal(terms)
        targets = yield from self._reclaimer.claims("capacity.guarantee", terms, self._imbalances)

        guarantees = self._imbalances
        if settings.balance:
            balance_terms = terms
            if settings.balance_wait is not None:
                balance_terms = attrs.evolve(
                    terms, wait=settings.balance_wait, setting=setting_ref("balance_wait")
                )
            self._recalculate(ImbalanceCalculator.to_balance)
            targets = yield from self._reclaimer.claims("capacity.balance", balance_terms, self._imbalances)

        yield from self._intra_queue.claims(terms, self._demands, self._imbalances, targets, guarantees)

    def _guarantees_from_beyond_ideal(self, terms: Terms) -> Iterator[Claim]:
        """Yield a first claim for guarantees, on what balancing would not give back to its loser."""
        balanced = {each.partition.name: each.to_balance(None, None) for each in self._calculators}
        claim = self._reclaimer.claim_beyond("capacity.guarantee", terms, self._imbalances, balanced)
        if claim.sources:
            yield claim

    def _recalculate(self, calculation: Calculation) -> None:
        """Work out each partition's imbalance for the next pass, with what is left of the budget."""
        left = self._budget.left(self._round.taken)
        earlier = self._imbalances
        self._imbalances = {
            each.partition.name: calculation(each, left, earlier.get(each.partition.name))
            for each in self._calculators
        }


def nothing_to_preempt(
    round: Round, settings: Settings, quotas: Quotas, choices: Choices, dying: Set[str]
) -> bool:
    """Say whether a round is sure to take nothing, without working out its shares.

    When only the guarantee pass can act, it takes something only for a want or from above a limit. Hadoop's
    passes between queues take only from above the dead zone.
    """
    cluster = round.cluster
    if not choices.follows_laws:
        others = settings.queue_priority or settings.reserved or quotas.has_intra_queue
        return not (others or dying) and not _any_leaf_may_lose(round, quotas)
    if settings.balance or dying or cluster.reservations:
        return False
    for name, partition, limit in quotas.limits:
        used = cluster.queue_usage(name, partition).used
        for dimension, most in limit.items():
            if used[dimension] > most:
                return False
    asking = cluster.asking_by_leaf
    if not asking:
        return True
    if quotas.has_intra_queue and any(round.queues.options(settings, leaf).intra_queue for leaf in asking):
        return False
    for partition, total in quotas.totals.items():
        if not quotas.shared(cluster.queue_usage("root", partition).used).fits(total):
            return False
        for leaf in asking:
            room = quotas.guarantee(leaf, partition).beyond(cluster.queue_usage(leaf, partition).used)
            if room and _may_be_owed(round, settings, quotas, choices, leaf, partition, room):
                return False
    return True


def _any_leaf_may_lose(round: Round, quotas: Quotas) -> bool:
    return any(
        may_lose(
            round, quotas, leaf, partition, quotas.shared(round.cluster.queue_usage(leaf, partition).held)
        )
        for partition in quotas.totals
        for leaf in round.queues.leaves
    )


def _may_be_owed(
    round: Round,
    settings: Settings,
    quotas: Quotas,
    choices: Choices,
    leaf: str,
    partition: str,
    room: Resource,
) -> bool:
    """Say whether any request of a leaf could be owed, if it has some `room` below its guarantee."""
    if not viable_sizes(round.cluster, leaf, room):
        return False
    used, guarantee = (
        round.cluster.queue_usage(leaf, partition).used,
        round.queues.quota(leaf, partition).guarantee,
    )
    return any(Demand(round, settings, quotas, choices, leaf).possible_wants(partition, guarantee, used))
