"""`giveway yarn`: the commands that are about Hadoop alone."""

import click

from giveway_cli._commands.yarn._check import check
from giveway_cli._commands.yarn._convert import convert
from giveway_cli._commands.yarn._serve import serve
from giveway_cli._commands.yarn._snapshot import snapshot


@click.group(commands=[snapshot, check, convert, serve])
def yarn() -> None:
    """Snapshot or govern a YARN cluster; check or convert its configuration."""
