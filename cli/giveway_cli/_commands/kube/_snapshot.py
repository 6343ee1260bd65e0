"""`giveway kube snapshot`: a state file from a live Kubernetes cluster."""

import os
from pathlib import Path

import click

from giveway_cli._commands.kube._options import access_options, map_option, partition_option, using_kubernetes
from giveway_cli._options import PATH, json_option
from giveway_cli._streams import echo, echo_json, warn

NEVER_SHOWN = "A plan of this file is a first round, and knows nothing of disruption budgets."


@click.command()
@map_option
@partition_option
@click.option("--out", type=PATH, metavar="STATE", required=True, help="The state file to write.")
@click.option(
    "--policy", "policy_file", type=PATH, metavar="FILE", help="The queues among which a pod's label chooses."
)
@access_options
@json_option
def snapshot(
    *,
    namespaces: dict[str, str],
    partition_by: str | None,
    out: Path,
    policy_file: Path | None,
    kubeconfig: str | None,
    context: str | None,
    as_json: bool,
) -> None:
    """Write a live cluster's state to a file.

    The cluster is only read, and nothing need be installed in it.
    """
    from giveway import Engine
    from giveway_cli._inputs.files import read_toml, write_json
    from giveway_cli._text import counted, printable

    with using_kubernetes():
        from giveway_kubernetes import Access, take_snapshot

        engine = read_toml(policy_file, Engine.from_plain) if policy_file else None
        access = Access(kubeconfig=kubeconfig, context=context)
        capture = take_snapshot(access, namespaces, engine=engine, partition_by=partition_by)
    kubeconfigs = [Path(name) for name in (kubeconfig or "").split(os.pathsep) if os.path.isfile(name)]
    write_json(out, capture.snapshot.to_plain(), inputs=[policy_file, *kubeconfigs])

    for warning in capture.warnings:
        warn(warning)
    cluster = capture.snapshot.cluster
    counts = {"nodes": len(cluster.nodes), "apps": len(cluster.apps), "containers": len(cluster.containers)}
    if as_json:
        echo_json({**counts, "warnings": list(capture.warnings)})
    else:
        found = ", ".join(counted(count, name.removesuffix("s")) for name, count in counts.items())
        echo(printable(f"Wrote {out}: {found}."))
        echo(NEVER_SHOWN)
