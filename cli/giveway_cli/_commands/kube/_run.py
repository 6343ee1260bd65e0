"""`giveway kube run`: the controller."""

from pathlib import Path
from typing import Any

import click

from giveway_cli._commands._serving import (
    begin_serving,
    journal_options,
    listen_option,
    number_option,
    policy_option,
    policy_reader,
)
from giveway_cli._commands.kube._options import access_options, map_option, partition_option, using_kubernetes


@click.command()
@policy_option
@map_option
@partition_option
@click.option(
    "--enforce", is_flag=True, help="Admit, warn and evict. Without this, only log what would be done."
)
@access_options
@click.option(
    "--home",
    default="giveway",
    show_default=True,
    metavar="NAMESPACE",
    help="Where its Lease and its state are.",
)
@listen_option
@number_option(
    "--evictions-per-round", 20, 1, "The most pods that one round evicts, unless a gang is larger."
)
@number_option("--evictions-per-hour", 200, 0, "The most pods that are evicted in any hour.")
@number_option("--exit-seconds", 600, 1, "The most of its termination grace period that an evicted pod gets.")
@number_option("--lease-seconds", 15, 3, "How long a standby waits for a leader that has gone silent.")
@click.option(
    "--nominate/--no-nominate",
    default=True,
    help="Whether to hold freed room against unmapped pods, by nominatedNodeName.",
)
@click.option(
    "--suspend/--no-suspend",
    default=True,
    help="Whether to suspend and resume a Job or JobSet that goes whole, in place of evicting its pods.",
)
@number_option(
    "--budget-seconds", None, 0, "The longest that disruption budgets keep a pod from room that it is owed."
)
@number_option(
    "--autoscale-after",
    None,
    0,
    "Ungate a pod that has had no room for so many seconds, so that an autoscaler sees it.",
)
@journal_options
def run(*, policy_file: Path, kubeconfig: str | None, context: str | None, **options: Any) -> None:
    """Observe a cluster under a policy, or enforce it.

    Only the pods of mapped namespaces are ever touched. It runs until SIGTERM or Ctrl-C.
    """
    stop = begin_serving()
    with using_kubernetes():
        import giveway_kubernetes

        access = giveway_kubernetes.Access(kubeconfig=kubeconfig, context=context)
        giveway_kubernetes.run(
            access,
            giveway_kubernetes.Options(**options),
            policy_reader(policy_file),
            stop,
            policy_name=str(policy_file),
        )
