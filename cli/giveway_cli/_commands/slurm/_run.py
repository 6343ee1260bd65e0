"""`giveway slurm run`: the controller."""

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
from giveway_cli._commands.slurm._options import map_options, seconds_option, using_slurm
from giveway_cli._options import PATH


@click.command()
@policy_option
@map_options
@click.option(
    "--enforce", is_flag=True, help="Warn, reserve and requeue. Without this, only log what would be done."
)
@click.option("--state", type=PATH, metavar="DIR", help="Where to keep its state and its lock, to enforce.")
@click.option(
    "--spare-no-requeue",
    is_flag=True,
    help="Spare the jobs that cannot be requeued, in place of cancelling them. Any user can then opt out.",
)
@number_option("--evictions-per-round", 20, 1, "The most jobs that one round evicts, counted once a node.")
@number_option("--evictions-per-hour", 200, 0, "The same for any hour.")
@seconds_option
@listen_option
@journal_options
def run(*, policy_file: Path, **options: Any) -> None:
    """Observe a cluster under a policy, or enforce it.

    It uses the squeue, scontrol, sacctmgr and scancel on PATH, and runs until SIGTERM or Ctrl-C.
    """
    stop = begin_serving()
    with using_slurm():
        import giveway_slurm

        giveway_slurm.run(
            giveway_slurm.Options(**options), policy_reader(policy_file), stop, policy_name=str(policy_file)
        )
