"""What the `giveway slurm` commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

import click

from giveway_cli._commands._serving import number_option
from giveway_cli._options import F


def _as_mapping(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    queues: dict[str, str] = {}
    for pair in pairs:
        name, _, queue = pair.partition("=")
        if not name or not queue.startswith("root."):
            raise click.BadParameter(f"expected {option.metavar}, such as vision=root.lab, found {pair!r}")
        if queues.setdefault(name, queue) != queue:
            raise click.BadParameter(f"{name!r} is mapped twice")
    return queues


def map_options(command: F) -> F:
    """Add `--map` and `--map-user` to a command."""
    accounts = click.option(
        "--map",
        "accounts",
        metavar="ACCOUNT=QUEUE",
        multiple=True,
        callback=_as_mapping,
        help="Charge an account and those below it to a leaf of another name. Repeat it for each.",
    )
    users = click.option(
        "--map-user",
        "users",
        metavar="USER=QUEUE",
        multiple=True,
        callback=_as_mapping,
        help="Charge a user to a leaf, and ignore accounts. Repeat it for each.",
    )
    return accounts(users(command))


def seconds_option(command: F) -> F:
    """Add `--command-seconds` to a command."""
    return number_option("--command-seconds", 30, 1, "How long to wait for one of Slurm's commands.")(command)


@contextmanager
def using_slurm() -> Iterator[None]:
    """Check that the Slurm host is installed, and report its errors in the block as one line."""
    from giveway import InputError, PluginError
    from giveway_cli._errors import BadInput, Failure

    if find_spec("giveway_slurm") is None:
        raise BadInput('this needs the extra "slurm": in a clone of giveway, pip install ".[slurm]"')
    from giveway_slurm import SlurmError

    try:
        yield
    except (InputError, SlurmError) as error:
        raise BadInput(str(error)) from error
    except PluginError as error:
        raise Failure(str(error)) from error
