"""Where each leaf queue stands: a table for each dimension of each partition."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from giveway import Cluster, Decision, Resource
from giveway.plugin import QueueTree
from giveway_cli._output.page import Ink, Page, Row
from giveway_cli._text import table_title

MAX_QUEUES = 12

USED = Ink("█", "#", "green", "used")
BORROWED = Ink("▒", "+", "yellow", "borrowed")
LOSING = Ink("x", "x", "bold red", "losing")
UNUSED = Ink("·", ".", "cyan", "guaranteed, not used")


class Standing(NamedTuple):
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
                standings = {
                    leaf: Standing(*(each.get(dimension, 0) for each in row)) for leaf, row in figures.items()
                }
                _add_table(page, standings)
    page.legend([USED, BORROWED, LOSING, UNUSED])
    if not cluster.nodes:
        page.paragraph("The cluster has no nodes.")


def _add_table(page: Page, standings: Mapping[str, Standing]) -> None:
    ranking = _most_telling_first(standings)
    shown = page.fold(ranking, MAX_QUEUES)
    rest = [standings[leaf] for leaf in ranking[len(shown) :]]
    # A few queues out of many are a ranking; all of them are a list to look a name up in.
    order = sorted(shown, key=lambda leaf: -standings[leaf].losing) if rest else standings
    page.table(["queue", *Standing._fields], [standings[leaf].row(leaf) for leaf in order])
    if rest:
        total = Standing(*map(sum, zip(*rest, strict=True)))
        figures = f"use {total.used:,}, wait for {total.waiting:,} and lose {total.losing:,}"
        page.paragraph(f"{len(rest):,} more queues {figures}", style="dim")


def _most_telling_first(standings: Mapping[str, Standing]) -> list[str]:
    """Those that lose most and those that are owed most take turns; then come the busiest of the rest."""
    losers = sorted(
        (leaf for leaf in standings if standings[leaf].losing), key=lambda leaf: -standings[leaf].losing
    )
    owed = sorted(
        (leaf for leaf in standings if standings[leaf].owed), key=lambda leaf: -standings[leaf].owed
    )
    turn = {leaf: index for ranking in (owed, losers) for index, leaf in enumerate(ranking)}
    return sorted(
        standings,
        key=lambda leaf: (turn.get(leaf, len(turn)), -standings[leaf].waiting, -standings[leaf].used),
    )
