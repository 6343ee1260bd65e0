"""`giveway kube`: the commands that are about Kubernetes."""

import click

from ._kube_release import release
from ._kube_run import run
from ._kube_snapshot import snapshot


@click.group(commands=[snapshot, run, release])
def kube() -> None:
    """Snapshot a Kubernetes cluster, or enforce a policy on it."""
