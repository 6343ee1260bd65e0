"""`giveway kube`: the commands that are about Kubernetes."""

import click

from giveway_cli._commands.kube._release import release
from giveway_cli._commands.kube._run import run
from giveway_cli._commands.kube._snapshot import snapshot


@click.group(commands=[snapshot, run, release])
def kube() -> None:
    """Snapshot a Kubernetes cluster, or enforce a policy on it."""
