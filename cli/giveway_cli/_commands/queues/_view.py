"""The text that `giveway queues` prints."""

from collections.abc import Iterator

from giveway import Cluster
from giveway.plugin import QueueTree, Quota
from giveway_cli._output.page import Fill, Page, Row
from giveway_cli._text import table_title

GUARANTEED = Fill("█", "#", "green", "guaranteed")
ALLOWED = Fill("·", ".", "cyan", "may borrow")
HEADERS = ["queue", "guarantee", "share", "limit", "weight", "preemptable"]
STEADY = "steady"


def show_queues(cluster: Cluster, tree: QueueTree) -> None:
    """Print the queue tree, as a table for each dimension of each partition."""
    page = Page()
    names = list(_depth_first(tree))
    tables = [
        (partition, dimension, total[dimension])
        for partition, total in sorted(cluster.partitions.items())
        for dimension in sorted(total)
    ]
    for partition, dimension, total in tables:
        page.heading(table_title(dimension, partition, total))
        steady = any(_steady(tree.quota(name, partition), dimension) for name in names[1:])
        rows = [_row(tree, name, partition, dimension, total, steady=steady) for name in names]
        page.table([*HEADERS, STEADY] if steady else HEADERS, rows)
    page.legend([GUARANTEED, ALLOWED])
    if not tables:
        page.paragraph(f"The cluster has nothing to share out. The queues are {', '.join(names)}.")
    page.show()


def _depth_first(tree: QueueTree) -> Iterator[str]:
    stack = ["root"]
    while stack:
        name = stack.pop()
        yield name
        stack.extend(child.name for child in reversed(tree.children(name)))


def _steady(quota: Quota, dimension: str) -> int:
    return quota.steady[dimension] if quota.steady else 0


def _row(tree: QueueTree, name: str, partition: str, dimension: str, total: int, *, steady: bool) -> Row:
    queue, quota = tree[name], tree.quota(name, partition)
    guarantee, limit = quota.guarantee.get(dimension, 0), quota.limit.get(dimension)
    cells = [
        f"{guarantee:,}",
        f"{guarantee / total:.1%}",
        "none" if limit is None else f"{limit:,}",
        f"{queue.weight:g}",
        "yes" if queue.preemptable else "no",
    ]
    if steady:
        cells.append(f"{_steady(quota, dimension):,}")
    reach = total if limit is None else min(limit, total)
    bar = [(GUARANTEED, guarantee), (ALLOWED, reach - guarantee)]
    return Row(name, cells, bar, style="bold" if tree.children(name) else "")
