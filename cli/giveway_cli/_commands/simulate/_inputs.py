"""Reading the trace, the cluster and the policies of `giveway simulate`. Each error names its source."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from giveway import Engine, Node, Snapshot
from giveway_cli._commands.simulate import _journal
from giveway_cli._errors import BadInput, as_bad_input, reading
from giveway_cli._inputs.files import read_json, read_toml
from giveway_cli._streams import warn
from giveway_simulator import Workload, load_workload

Policies = dict[str, dict[str, Any]]
"""Plain policies, by the names that the user gave."""


def read_workload(
    trace: Path | None,
    *,
    columns: str | None,
    queue_by: str | None,
    node: Mapping[str, int],
    sizes: Sequence[int],
    cluster: Path | None,
) -> Workload:
    """Read the trace, or make a synthetic one, for the largest of the cluster sizes."""
    nodes = _read_nodes(cluster) if cluster else None
    with as_bad_input():
        return load_workload(
            trace,
            columns=columns,
            queue_by=queue_by,
            node=node or None,
            nodes=max(sizes, default=None),
            cluster=nodes,
        )


def read_journal(
    folder: Path, *, node: Mapping[str, int], sizes: Sequence[int], cluster: Path | None, skip_damaged: bool
) -> tuple[Workload, dict[str, Any]]:
    """Read a live host's journal. Return its workload, and its last policy."""
    past = _journal.read_history(folder, skip_damaged=skip_damaged)
    nodes = _read_nodes(cluster) if cluster else None
    workload = _journal.workload_of(folder, past, node=node, sizes=sizes, cluster=nodes)
    return workload, _journal.policy_of(folder, past)


def with_journal(policies: Policies, live: dict[str, Any], *, lends_queues: bool) -> Policies:
    """Return a journal's policy if no other is named. Those without queues or a grace get its own."""
    if not policies:
        return {_journal.POLICY_NAME: live}
    completed = {}
    for name, own in policies.items():
        with_queues = _with_queues_of(live, own) if lends_queues and not own.get("queues") else own
        completed[name] = {"grace": live["grace"], **with_queues}
    return completed


def read_policies(names: Sequence[str]) -> Policies:
    """Read the policies that `--policy` names."""
    return {name: _read_policy(name) for name in names}


def with_hadoop(policies: Policies, yarn_conf: Path | None, changes: Mapping[str, str]) -> Policies:
    """Put Hadoop's policy first, if there is one. Those without queues or a grace get its own."""
    if not yarn_conf:
        return policies
    from giveway_yarn import read_conf

    with reading("--vary") if changes else as_bad_input():
        conf = read_conf(yarn_conf, changes)
    for warning in conf.warnings:
        warnings.warn(warning, stacklevel=1)  # printed once, however many combinations there are
    hadoop = conf.policy
    hadoop_name = str(yarn_conf)
    if hadoop_name in policies:
        hadoop_name = f"--yarn-conf {yarn_conf}"
    completed = {hadoop_name: hadoop}
    for name, own in policies.items():
        with_queues = own if own.get("queues") else _with_queues_of(hadoop, own)
        completed[name] = {"grace": hadoop["grace"], **with_queues}
    return completed


def _read_nodes(path: Path) -> list[Node]:
    cluster = read_json(path, Snapshot.from_plain).cluster
    if not any(node.schedulable and node.capacity for node in cluster.nodes.values()):
        raise BadInput(f"{path}: nodes: there is none on which a job could start")
    if cluster.shared_partitions:
        warn(f"{path}: shared_partitions is ignored: in a replay, a job runs in one partition only")
    return list(cluster.nodes.values())


def _with_queues_of(source: Mapping[str, Any], policy: Mapping[str, Any]) -> dict[str, Any]:
    """Return `policy` with the queues and dimensions of `source`, less options of plugins that it lacks."""
    lacking = source["plugins"].keys() - policy["plugins"].keys()
    queues = {
        queue: {key: value for key, value in table.items() if key not in lacking}
        for queue, table in source["queues"].items()
    }
    return {"dimensions": source.get("dimensions"), **policy, "queues": queues}


def _read_policy(name: str) -> dict[str, Any]:
    path = Path(name)
    with reading(name):
        is_file = path.is_file() or path.suffix.lower() == ".toml" or len(path.parts) > 1
    if is_file:
        return read_toml(path, _validated)
    plugins = [plugin.strip() for plugin in name.split("+")]
    if not all(plugins) or len(set(plugins)) < len(plugins):
        raise BadInput(f"--policy {name!r}: give a file, or each plugin once, as in capacity+leastloss")
    with reading(f"--policy {name}"):
        return _validated({"plugins": {plugin: {} for plugin in plugins}})


def _validated(policy: dict[str, Any]) -> dict[str, Any]:
    Engine.from_plain(policy)
    return policy
