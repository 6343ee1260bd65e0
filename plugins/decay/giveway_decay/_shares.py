"""The share that each active queue's usage is measured against: what it would be due with no factors."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from giveway.plugin import QueueTree, Round
from giveway_decay._history import total_of

_LEAST_SHARE = 1e-9  # of a queue whose limit is 0


class Division(NamedTuple):
    """The fraction of a partition that each active queue is due, and those queues by parent."""

    shares: Mapping[str, float]
    siblings: Mapping[str, Sequence[str]]


# Most rounds have the queues of the last. The engine makes a new tree whenever a partition changes its size.
_latest: tuple[QueueTree | None, dict[str, tuple[Sequence[str], Division]]] = None, {}


def division_of(round: Round, partition: str, active: Sequence[str]) -> Division:
    """Divide a partition among its active queues, of which parents come first."""
    global _latest
    queues, by_partition = _latest
    if queues is not round.queues:
        by_partition = {}
        _latest = round.queues, by_partition
    known = by_partition.get(partition)
    if known is None or known[0] != active:
        known = by_partition[partition] = active, _divide(round, partition, active)
    return known[1]


def _divide(round: Round, partition: str, active: Sequence[str]) -> Division:
    siblings, shares, total = defaultdict(list), dict[str, float](), dict(total_of(round, partition))
    for queue in active:
        siblings[round.queues[queue].parent].append(queue)
    for parent, children in siblings.items():
        shares.update(
            zip(children, _shares(round, partition, total, children, shares.get(parent, 1)), strict=True)
        )
    return Division(shares, dict(siblings))


def shares_by_weight(round: Round, partition: str) -> bool:
    """Say whether the entitlement shares out all room by weight, as `fair` does, and not by guarantee."""
    return round.queues.quota("root", partition).steady is not None


def _shares(
    round: Round, partition: str, total: Mapping[str, int], siblings: Sequence[str], whole: float
) -> Iterator[float]:
    """Yield each sibling's share of their parent's, as it would be with no factors."""
    queues = round.queues
    quotas = [queues.quota(queue, partition) for queue in siblings]
    least = [max(_fractions(quota.guarantee, total), default=0) for quota in quotas]
    weights = [queues[queue].weight for queue in siblings] if shares_by_weight(round, partition) else least
    all_weights = math.fsum(weights)
    for quota, guaranteed, weight in zip(quotas, least, weights, strict=True):
        share = whole * (weight / all_weights if weight else 1 / len(siblings))
        yield max(min([share, *_fractions(quota.limit, total)]), guaranteed, _LEAST_SHARE)


def _fractions(amounts: Mapping[str, int], total: Mapping[str, int]) -> list[float]:
    return [amount / total[dimension] for dimension, amount in amounts.items() if dimension in total]
