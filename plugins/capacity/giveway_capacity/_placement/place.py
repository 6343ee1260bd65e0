"""Placement: the least served queue first, within its limits."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from giveway import Node, Start
from giveway.plugin import Round, Want
from giveway_capacity._choices import Choices
from giveway_capacity._placement.free_room import anything_fits, anything_fits_after, fullest_once
from giveway_capacity._placement.lazy_kills import back_under_limits
from giveway_capacity._placement.offers import Answer, Offers
from giveway_capacity._placement.reserve_nodes import settle_reservations
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings


def place(
    round: Round, settings: Settings, quotas: Quotas, choices: Choices, nodes: Sequence[Node]
) -> Iterable[Answer]:
    """Return what to start, reserve, release or kill on the offered nodes.

    Most rounds of a long-lived host start one thing or nothing. That is returned as a list, which spares the
    engine a copy of the cluster.
    """
    cluster = round.cluster
    if round.killable or cluster.reservations or settings.reserve_from is not None:
        return _answers(round, settings, quotas, choices, nodes)
    if settings.best_fit and quotas.is_unrestricted and (bundle := _all_that_is_asked(round)):
        request = bundle[0].request
        if not cluster.has_room_for(request.size, request.partition):
            return []
        start = round.seat(bundle, fullest_once(cluster, request.size, request.partition, nodes))
        return [start] if start else []
    if not anything_fits(cluster):
        return []
    answers = _answers(round, settings, quotas, choices, nodes)
    first = next(answers, None)
    if first is None:
        return []
    is_last = isinstance(first, Start) and not anything_fits_after(cluster, first)
    return [first] if is_last else itertools.chain([first], answers)


def _all_that_is_asked(round: Round) -> Sequence[Want] | None:
    """Return a bundle of one request, if nothing else is asked for. Then there is no order to work out."""
    asking = round.cluster.asking
    if len(asking) != 1:
        return None
    (app,) = asking.values()
    if len(app.requests) != 1:
        return None
    bundle = next(iter(round.bundles(app)), None)
    return bundle if bundle and bundle[0].count == app.requests[0].count else None


def _answers(
    round: Round, settings: Settings, quotas: Quotas, choices: Choices, nodes: Sequence[Node]
) -> Iterator[Answer]:
    """Yield each answer in turn. The engine applies it before it asks for the next."""
    cluster = round.cluster
    if round.killable:
        yield from back_under_limits(round, quotas)
    if cluster.reservations:
        yield from settle_reservations(round, nodes, choices)
    by_partition: dict[str, Offers] = {}
    started_in: list[str] = []
    for batch in [nodes] if settings.best_fit else ([node] for node in nodes):
        if not cluster.asking:
            return
        offers = []
        for partition, offered in sorted(_by_partition(batch, quotas).items()):
            if partition not in by_partition:
                by_partition[partition] = Offers(
                    round, settings, quotas, choices, partition, nodes, started_in
                )
            offers.append((by_partition[partition], offered))
        for each, offered in offers:
            yield from each.to_own_requests(offered)
        if cluster.shared_partitions:
            for each, offered in offers:
                yield from each.to_borrowers(offered)


def _by_partition(nodes: Sequence[Node], quotas: Quotas) -> Mapping[str, Sequence[Node]]:
    if len(quotas.totals) == 1:
        return dict.fromkeys(quotas.totals, nodes)
    by_partition = defaultdict(list)
    for node in nodes:
        by_partition[node.partition].append(node)
    return by_partition
