"""Fit a policy to a workload: give it queues, or find the workload's jobs a place in its own."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import attrs

from giveway import App, Cluster, Engine, InputError, Node
from giveway_simulator._policy import engine_of
from giveway_simulator._workload.load import Workload

MAX_NAMES = 8


@attrs.frozen(kw_only=True)
class FittedPolicy:
    """A policy that is ready to replay a workload on a cluster of one size. `fit_policy` makes one.

    Attributes:
        leaves: The policy's leaf for each queue of the workload.
        warnings: Sentences for the user.
    """

    name: str
    policy: Mapping[str, Any]
    nodes: int
    leaves: Mapping[str, str]
    warnings: Sequence[str]


def fit_policy(name: str, policy: Mapping[str, Any], workload: Workload, *, nodes: int) -> FittedPolicy:
    """Match a policy in its plain form, with its queues, to a workload.

    A queue of the trace goes to the leaf of its full name, else to the one leaf with the same last part,
    else to one that the policy makes from a template. A plugin object may stand in place of its settings.
    If the workload has a `cluster`, `nodes` is the number of its nodes.

    Raises:
        InputError: If the policy is wrong, or its queues or dimensions are not the workload's.
    """
    if workload.cluster and nodes != len(workload.cluster):
        raise InputError(f"the workload's cluster has {len(workload.cluster):,}, not {nodes:,}", "nodes")
    engine = engine_of(policy)
    warnings = list(_dimension_warnings(engine, workload))
    listed = frozenset(_leaves(engine, workload, ()))
    by_last_part: dict[str, list[str]] = {}
    for leaf in sorted(listed):
        by_last_part.setdefault(_last_part(leaf), []).append(leaf)

    leaves = {}
    for queue in sorted({job.queue for job in workload.jobs}):
        matches = [queue] if queue in listed else by_last_part.get(_last_part(queue), [queue])
        if len(matches) > 1:
            raise InputError(f"the trace's queue {_last_part(queue)!r} could be any of {_name_list(matches)}")
        leaves[queue] = matches[0]

    unlisted = sorted(set(leaves.values()) - listed)
    if not _accepts(engine, workload, unlisted):
        unknown = [queue for queue in unlisted if not _accepts(engine, workload, [queue])] or unlisted
        raise InputError(
            f"it has no leaf for the trace's queues {_name_list(map(_last_part, unknown))}; its leaves are "
            f"{_name_list(listed) or 'none'}. Choose the column that names them with --queue-by"
        )
    warnings += map(str, engine.remarks(_cluster(workload, unlisted, nodes=nodes), 0))
    return FittedPolicy(name=name, policy=policy, nodes=nodes, leaves=leaves, warnings=warnings)


def _dimension_warnings(engine: Engine, workload: Workload) -> Iterable[str]:
    """Yield a warning if the jobs ask for dimensions that are not shared out. Raise if none of them is."""
    asked = {dimension for job in workload.jobs for dimension in job.size} & workload.node.keys()
    shared = set(engine.dimensions or asked)
    if asked and not asked & shared:
        raise InputError(
            f"it shares out {_name_list(shared)}, but the jobs ask these nodes only for {_name_list(asked)}. "
            "Name the nodes' dimensions with --node, and the trace's with --columns"
        )
    unshared = asked - shared
    if unshared:
        yield f"the jobs ask for {_name_list(unshared)}, which it does not share out"


def _leaves(engine: Engine, workload: Workload, in_use: Collection[str]) -> Sequence[str]:
    """Return the policy's leaves when the queues `in_use` have apps."""
    return engine.queues(_cluster(workload, in_use), 0).leaves


def _cluster(workload: Workload, in_use: Collection[str], *, nodes: int = 1) -> Cluster:
    """Return a cluster with an app in each queue of `in_use`.

    It has the workload's own nodes, or else one node that is as large as `nodes` equal ones.
    """
    capacity = {dimension: amount * nodes for dimension, amount in workload.node.items()}
    return Cluster(workload.cluster or [Node("n", capacity)], [App(queue, queue) for queue in in_use])


def _accepts(engine: Engine, workload: Workload, queues: Collection[str]) -> bool:
    try:
        _leaves(engine, workload, queues)
    except InputError:
        return False
    return True


def _last_part(queue: str) -> str:
    return queue.rpartition(".")[2]


def _name_list(names: Iterable[str]) -> str:
    """Join the first few names for a message."""
    ordered = sorted(names)
    more = f" and {len(ordered) - MAX_NAMES:,} more" if len(ordered) > MAX_NAMES else ""
    return ", ".join(ordered[:MAX_NAMES]) + more
