"""`giveway slurm`: the commands that are about Slurm."""

import click

from giveway_cli._commands.slurm._release import release
from giveway_cli._commands.slurm._run import run
from giveway_cli._commands.slurm._snapshot import snapshot


@click.group(commands=[snapshot, run, release])
def slurm() -> None:
    """Snapshot a Slurm cluster, or enforce a policy on it."""
