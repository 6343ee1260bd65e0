"""A Slurm cluster as a state file."""

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from giveway import Engine, Snapshot
from giveway_slurm._client.reader import Reader
from giveway_slurm._mapping.cluster import ClusterMapping
from giveway_slurm._mapping.policy import idle_plugins
from giveway_slurm._mapping.queues import Queues
from giveway_slurm._mapping.remarks import bars_to_enforcing, remarks_on
from giveway_slurm._mapping.shares import policy_from_shares
from giveway_slurm._options import Options


@attrs.frozen
class Capture:
    """A cluster at one moment, and warnings of what was left out of it or does not suit the policy.

    `policy` is the plain form of a policy made from Slurm's shares, or None if it has no accounting.
    """

    snapshot: Snapshot
    warnings: tuple[str, ...]
    policy: Mapping[str, Any] | None


def take_snapshot(options: Options, *, engine: Engine | None = None) -> Capture:
    """Read the cluster that Slurm's commands reach. This needs no privilege, and changes nothing.

    With an `engine`, each job is charged to one of its leaves. Without, each account is a queue.
    """
    queues = Queues(options, engine)
    view, now = Reader(options.command_seconds).view(), time.time()
    mapping = ClusterMapping(view, queues, now)
    cluster = mapping.cluster
    open_nodes = sum(node.schedulable for node in cluster.nodes.values())
    for name, shape in mapping.shapes.items():
        if len(shape.nodes) < open_nodes:  # a file cannot hold `fits`
            app = cluster.apps[name]
            request = attrs.evolve(app.requests[0], nodes=sorted(shape.nodes), strict=True)
            cluster.put(attrs.evolve(app, requests=[request]))

    warnings = [*remarks_on(view, mapping), *_obstacles(mapping)]
    warnings += (f"no policy could be enforced: {bar}" for bar in bars_to_enforcing(view.config, options))
    if view.config.hides_jobs:
        warnings.append("with PrivateData=jobs, only an Operator or an Administrator sees all jobs")
    if engine is not None:
        warnings += [*idle_plugins(engine), *map(str, engine.remarks(cluster, now))]
        if not engine.dimensions:
            warnings.append(
                "the policy lists no dimensions, so a plan of this file would share out all of them"
            )
    return Capture(Snapshot(cluster, now), tuple(warnings), policy_from_shares(view))


def _obstacles(mapping: ClusterMapping) -> Iterator[str]:
    jobs = defaultdict[str, list[str]](list)
    for job, obstacle in mapping.obstacles.items():
        jobs[obstacle].append(job)
    for obstacle, (first, *rest) in jobs.items():
        yield f"job {first} claims no room, as {obstacle}" + (
            f" (and {len(rest)} more like it)" if rest else ""
        )
