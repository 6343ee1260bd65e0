"""The figures of the leaf queues: a table for each dimension of each partition."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from giveway import Cluster, Decision, Resource
from giveway.plugin import QueueTree
from giveway_cli._output.page import Fill, Page, Row
from giveway_cli._text import table_title

MAX_QUEUES = 12

USED = Fill("█", "#", "green", "used")
BORROWED = Fill("▒", "+", "yellow", "borrowed")
LOSING = Fill("x", "x", "bold red", "losing")
UNUSED = Fill("·", ".", "cyan", "guaranteed, not used")


class QueueFigures(NamedTuple):
    """One leaf's figures in one dimension. The names of the fields head the table's columns."""

    guarantee: int
    used: int
    waiting: int
    due: int
    losing: int

    @property
    def owed(self) -> int:
        return max(0, min(self.waiting, self.due - self.used))

    def row(self, name: str) -> Row:
        kept = self.used - self.losing
        bar = [
            (USED, min(kept, self.guarantee)),
            (BORROWED, kept - self.guarantee),
            (LOSING, self.losing),
            (UNUSED, self.guarantee - self.used),
        ]
        return Row(name, [f"{amount:,}" for amount in self], bar)


def add_shares(
    page: Page, cluster: Cluster, tree: QueueTree, decision: Decision, dimensions: Collection[str] | None
) -> None:
    """Add the tables of the dimensions that are shared out, and their legend."""
    due = {(share.queue, share.partition): share.due for share in decision.shares}
    losing: dict[tuple[str, str], Resource] = defaultdict(Resource)
    for victim in decision.victims:
        container = victim.container
        if not container.reserved:  # a reservation is no part of `used`
            losing[cluster.app_of(container).queue, cluster.partition_of(container)] += container.size

    for partition, total in sorted(cluster.partitions.items()):
        figures = {}
        for leaf in tree.leaves:
            usage, key = cluster.queue_usage(leaf, partition), (leaf, partition)
            guarantee = tree.quota(leaf, partition).guarantee
            figures[leaf] = (guarantee, usage.used, usage.asked, due.get(key, Resource()), losing[key])
        for dimension in sorted(total):
            if figures and (dimensions is None or dimension in dimensions):
                page.heading(table_title(dimension, partition, total[dimension]))
                queues = {
                    leaf: QueueFigures(*(each.get(dimension, 0) for each in row))
                    for leaf, row in figures.items()
                }
                _add_table(page, queues)
    page.legend([USED, BORROWED, LOSING, UNUSED])
    if not cluster.nodes:
        page.paragraph("The cluster has no nodes.")


def _add_table(page: Page, queues: Mapping[str, QueueFigures]) -> None:
    ranking = _rank_queues(queues)
    shown = page.fold(ranking, MAX_QUEUES)
    rest = [queues[leaf] for leaf in ranking[len(shown) :]]
    # If only some queues are shown, the biggest losers come first. A full list is in the order of names.
    order = sorted(shown, key=lambda leaf: -queues[leaf].losing) if rest else queues
    page.table(["queue", *QueueFigures._fields], [queues[leaf].row(leaf) for leaf in order])
    if rest:
        total = QueueFigures(*map(sum, zip(*rest, strict=True)))
        figures = f"use {total.used:,}, wait for {total.waiting:,} and lose {total.losing:,}"
        page.paragraph(f"{len(rest):,} more queues {figures}", style="dim")


def _rank_queues(queues: Mapping[str, QueueFigures]) -> list[str]:
    """Order the queues by how much they matter to the reader.

    Those that lose most alternate with those that are owed most. The busiest of the rest follow.
    """
    losers = sorted((leaf for leaf in queues if queues[leaf].losing), key=lambda leaf: -queues[leaf].losing)
    owed = sorted((leaf for leaf in queues if queues[leaf].owed), key=lambda leaf: -queues[leaf].owed)
    rank = {leaf: index for ranking in (owed, losers) for index, leaf in enumerate(ranking)}
    return sorted(
        queues,
        key=lambda leaf: (rank.get(leaf, len(rank)), -queues[leaf].waiting, -queues[leaf].used),
    )
