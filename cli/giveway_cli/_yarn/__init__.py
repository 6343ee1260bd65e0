"""`giveway yarn`: the commands that are about Hadoop alone."""

import click

from ._check import check
from ._convert import convert
from ._snapshot import snapshot


@click.group(commands=[snapshot, check, convert])
def yarn() -> None:
    """Snapshot a YARN cluster; check or convert its configuration."""
