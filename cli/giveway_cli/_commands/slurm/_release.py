"""`giveway slurm release`: remove every trace of the controller."""

from typing import Any

import click

from giveway_cli._commands.slurm._options import seconds_option, using_slurm
from giveway_cli._options import PATH
from giveway_cli._streams import echo, warn


@click.command()
@click.option(
    "--state",
    type=PATH,
    metavar="DIR",
    help="The controller's folder, to lift delays and remove its state too.",
)
@seconds_option
def release(**options: Any) -> None:
    """Delete giveway's reservations, and withdraw its warnings.

    Stop the controller first, or it makes them again.
    """
    from giveway_cli._errors import Failure
    from giveway_cli._text import counted, printable

    with using_slurm():
        import giveway_slurm

        outcomes = list(giveway_slurm.release(giveway_slurm.Options(**options)))
    for name, refusal in outcomes:
        if refusal:
            warn(f"{name}: {refusal}")
        else:
            echo(printable(f"Removed {name}."))
    if left := sum(refusal is not None for _, refusal in outcomes):
        raise Failure(f"{counted(left, 'trace')} of giveway could not be removed")
    echo("No reservation or warning of giveway's is left.")
