"""Reading the trace and the policies of `giveway simulate`. Each error names its source."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from giveway import Engine
from giveway_cli._commands.simulate._defaults import GRACE
from giveway_cli._errors import BadInput, as_bad_input, reading
from giveway_cli._inputs.files import read_toml
from giveway_cli._inputs.policy import read_hadoop
from giveway_cli._streams import warn
from giveway_simulator import FittedPolicy, Workload, fit_policy, load_workload

Policies = dict[str, dict[str, Any]]
"""Plain policies, by the names that the user gave."""


def read_workload(
    trace: Path | None,
    *,
    columns: str | None,
    queue_by: str | None,
    node: Mapping[str, int],
    sizes: Sequence[int],
) -> Workload:
    """Read the trace, or make a synthetic one, for the largest of the cluster sizes."""
    with as_bad_input():
        return load_workload(
            trace, columns=columns, queue_by=queue_by, node=node or None, nodes=max(sizes, default=None)
        )


def read_policies(names: Sequence[str], yarn_conf: Path | None) -> Policies:
    """Read the policies. Hadoop's comes first, and those without queues or a grace get its own."""
    policies = {name: _read_policy(name) for name in names}
    if not yarn_conf:
        return policies
    hadoop = read_hadoop(yarn_conf).policy
    hadoop_name = str(yarn_conf)
    if hadoop_name in policies:
        hadoop_name = f"--yarn-conf {yarn_conf}"
    completed = {hadoop_name: hadoop}
    for name, own in policies.items():
        with_queues = own if own.get("queues") else _with_queues_of(hadoop, own)
        completed[name] = {"grace": hadoop["grace"], **with_queues}
    return completed


def fit_all(
    policies: Policies, workload: Workload, sizes: Sequence[int], guarantees: str | None, grace: float | None
) -> list[FittedPolicy]:
    """Fit each policy to each size of cluster, and print the warnings."""
    fitted = []
    queues = workload.queues("equal" if guarantees == "equal" else "work")
    for nodes in sizes:
        for name, own in policies.items():
            policy = {**own, "queues": own.get("queues") or queues}
            policy["grace"] = own.get("grace", GRACE) if grace is None else grace
            with reading(name):
                fitted.append(fit_policy(name, policy, workload, nodes=nodes))
    for warning in dict.fromkeys(f"{one.name}: {text}" for one in fitted for text in one.warnings):
        warn(warning)
    if guarantees and all(policy.get("queues") for policy in policies.values()):
        warn("--guarantees changes nothing, since every policy has its own queues")
    return fitted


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
