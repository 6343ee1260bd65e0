"""Finds what a policy says in vain on one cluster. None of it is an error, since nodes come and go."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

import attrs

from giveway._model.entities import Node
from giveway._model.queue import Allotment, Queue
from giveway._model.reason import Reason, Setting
from giveway._model.resource import Resource
from giveway._policy.hierarchy import Hierarchy
from giveway._policy.settings import dimensions_in
from giveway._policy.tree import QueueTree

_MOST_NAMES = 8


@attrs.frozen
class _Mention:
    """A setting that names a partition, a dimension or both. An empty name stands for none."""

    setting: Setting
    partition: str = ""
    dimension: str = ""


def missing_names(written: Hierarchy, dimensions: Sequence[str], nodes: Iterable[Node]) -> Iterator[Reason]:
    """Yield a remark on each partition and each dimension that the policy names and no node has."""
    offered: dict[str, set[str]] = {}
    for node in nodes:
        offered.setdefault(node.partition, set()).update(node.capacity)
    if not offered:
        return
    anywhere: set[str] = set().union(*offered.values())

    missing_partitions: dict[str, list[Setting]] = {}
    missing_dimensions: dict[str, list[Setting]] = {}
    for mention in _mentions(written, dimensions):
        if mention.partition and mention.partition not in offered:
            missing_partitions.setdefault(mention.partition, []).append(mention.setting)
        if mention.dimension and mention.dimension not in anywhere:
            missing_dimensions.setdefault(mention.dimension, []).append(mention.setting)

    for partition, settings in sorted(missing_partitions.items()):
        template = "the policy names the partition {partition}, which no node has"
        yield Reason("missing-partition", template, {"partition": partition}, tuple(dict.fromkeys(settings)))
    for dimension, settings in sorted(missing_dimensions.items()):
        template = "the policy names {dimension}, which no node has; they have {offered}"
        facts = {"dimension": dimension, "offered": _listed(sorted(anywhere)) or "nothing"}
        yield Reason("missing-dimension", template, facts, tuple(dict.fromkeys(settings)))
    yield from _misplaced_guarantees(written.listed, offered, anywhere)


def unpreemptable_borrowers(
    queues: QueueTree, capacity: Mapping[str, Resource], dimensions: Collection[str]
) -> Iterator[Reason]:
    """Yield a remark on each queue that is not preemptable, and in or below which a leaf may borrow."""
    totals = {partition: capacity[partition].only(dimensions) for partition in sorted(capacity)}
    borrowers: dict[str, dict[str, list[str]]] = {}  # by the queue that shields them: leaves' partitions
    for leaf in queues.leaves:
        if queues[leaf].preemptable:
            continue
        partitions = [name for name, total in totals.items() if _may_borrow(queues, leaf, name, total)]
        if partitions:
            borrowers.setdefault(_highest_unpreemptable(queues, leaf), {})[leaf] = partitions

    for queue, leaves in borrowers.items():
        partitions = sorted(set().union(*leaves.values()))
        facts = {
            "queue": queue,
            "leaves": "it" if queue in leaves else _listed(list(leaves)),
            "where": "" if "" in partitions else f" in the partition {partitions[0]}",
        }
        template = (
            "{queue} is not preemptable, but {leaves} may borrow{where}, and that room cannot be taken back; "
            "a limit equal to the guarantee would prevent this"
        )
        limits = (Setting("limit", queue=leaf, partition=where[0]) for leaf, where in leaves.items())
        yield Reason(
            "unpreemptable-borrower", template, facts, (Setting("preemptable", queue=queue), *limits)
        )


def _mentions(written: Hierarchy, dimensions: Sequence[str]) -> Iterator[_Mention]:
    """Yield every mention of a partition or a dimension in a policy."""
    for dimension in dimensions:
        yield _Mention(Setting("dimensions"), dimension=dimension)
    for queue in written.listed:
        for partition, allotment in _allotments(queue):
            for name, value in attrs.asdict(allotment, recurse=False).items():
                if value is None:
                    continue
                setting = Setting(name, queue=queue.name, partition=partition)
                yield _Mention(setting, partition)
                if isinstance(value, Mapping):
                    yield from (_Mention(setting, dimension=dimension) for dimension in value)
            if allotment == Allotment():
                yield _Mention(Setting("partitions", queue=queue.name), partition)
    for plugin, instance in written.plugins.items():
        for name, partition, dimension in dimensions_in(instance):
            yield _Mention(Setting(name, plugin), partition, dimension)
        for queue in written.listed:
            own = queue.options.get(plugin, {})
            for name, partition, dimension in dimensions_in(written.options[id(instance), queue.name]):
                if name in own:
                    yield _Mention(Setting(name, plugin, queue.name), partition, dimension)


def _allotments(queue: Queue) -> list[tuple[str, Allotment]]:
    """Return what is written for a queue, with the partition under which it is written."""
    return [("", Allotment(queue.guarantee, queue.limit)), *queue.partitions.items()]


def _misplaced_guarantees(
    queues: Iterable[Queue], offered: Mapping[str, Collection[str]], anywhere: Collection[str]
) -> Iterator[Reason]:
    """Yield a remark where an amount is guaranteed in one partition, and only the nodes of others have it."""
    misplaced: dict[tuple[str, str], list[Setting]] = {}
    for queue in queues:
        for partition in sorted({"", *offered}):
            guarantee = queue.allotment(partition).guarantee
            if not isinstance(guarantee, Mapping):
                continue
            for dimension, amount in guarantee.items():
                is_elsewhere = dimension in anywhere and dimension not in offered.get(partition, ())
                if is_elsewhere and isinstance(amount, int) and amount > 0:
                    setting = Setting("guarantee", queue=queue.name, partition=partition)
                    misplaced.setdefault((partition, dimension), []).append(setting)
    for (partition, dimension), settings in sorted(misplaced.items()):
        where = f"the partition {partition}" if partition else "the default partition"
        template = "the policy guarantees {dimension} in {where}, where no node has it"
        yield Reason("missing-dimension", template, {"dimension": dimension, "where": where}, tuple(settings))


def _may_borrow(queues: QueueTree, leaf: str, partition: str, total: Resource) -> bool:
    """Say whether the nodes and the limits let a leaf hold more than its own part of a partition.

    That part is its guarantee, or its steady share if that is more. Only the dimensions that the guarantee
    names count; without one, those of the steady share; and without that, all.
    """
    quota = queues.quota(leaf, partition)
    steady = quota.steady or Resource()
    limits = [queues.quota(queue, partition).limit for queue in queues.lineage(leaf)]
    for dimension in quota.guarantee or steady or total:
        most = min([total[dimension], *(limit[dimension] for limit in limits if dimension in limit)])
        if most > max(quota.guarantee.get(dimension, 0), steady.get(dimension, 0)):
            return True
    return False


def _highest_unpreemptable(queues: QueueTree, leaf: str) -> str:
    """Return the queue from which a leaf inherits that it is not preemptable, which may be itself."""
    queue = queues[leaf]
    while queue.parent and not queues[queue.parent].preemptable:
        queue = queues[queue.parent]
    return queue.name


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(names[:_MOST_NAMES])
    return f"{shown} and {len(names) - _MOST_NAMES:,} more" if len(names) > _MOST_NAMES else shown
