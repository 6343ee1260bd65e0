"""`giveway kube`: the commands that are about Kubernetes."""

import click

from ._kube_snapshot import snapshot


@click.group(commands=[snapshot])
def kube() -> None:
    """Snapshot a Kubernetes cluster, or enforce a policy on it."""
