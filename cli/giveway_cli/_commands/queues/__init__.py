"""`giveway queues`: the tree as it is in force."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from giveway_cli._options import PATH, json_option, policy_options, set_option
from giveway_cli._streams import echo_json

if TYPE_CHECKING:
    from giveway.plugin import QueueTree


@click.command()
@policy_options
@set_option
@click.option(
    "--state", "state_file", type=PATH, metavar="STATE", required=True, help="The cluster, as JSON."
)
@json_option
def queues(
    *,
    policy_file: Path | None,
    yarn_conf: Path | None,
    changes: dict[str, str],
    state_file: Path,
    as_json: bool,
) -> None:
    """Show each queue's guarantee and limit on a cluster.

    Percentages and weights are worked out as amounts of the nodes in STATE.
    """
    from giveway import Snapshot
    from giveway_cli._errors import running
    from giveway_cli._inputs.files import read_json
    from giveway_cli._inputs.policy import load_policy, warn_of_remarks

    policy = load_policy(policy_file, yarn_conf, changes)
    snapshot = read_json(state_file, Snapshot.from_plain)
    with running(state_file):
        tree = policy.engine.queues(snapshot.cluster, snapshot.now)
        warn_of_remarks([policy], snapshot)

    if as_json:
        partitions = sorted({"", *snapshot.cluster.partitions})
        rows = [_plain_queue(tree, name, partition) for partition in partitions for name in tree]
        echo_json({"queues": rows})
    else:
        from giveway_cli._commands.queues._view import show_queues

        show_queues(snapshot.cluster, tree)


def _plain_queue(tree: "QueueTree", name: str, partition: str) -> dict[str, Any]:
    queue, quota = tree[name], tree.quota(name, partition)
    return {
        "queue": name,
        "partition": partition,
        "guarantee": dict(quota.guarantee),
        "limit": dict(quota.limit),
        "steady": None if quota.steady is None else dict(quota.steady),
        "weight": float(queue.weight),
        "preemptable": queue.preemptable,
    }
