"""`giveway yarn`: the commands that are about Hadoop alone."""

import click

from ._yarn_check import check
from ._yarn_convert import convert
from ._yarn_snapshot import snapshot


@click.group(commands=[snapshot, check, convert])
def yarn() -> None:
    """Snapshot a YARN cluster; check or convert its configuration."""
