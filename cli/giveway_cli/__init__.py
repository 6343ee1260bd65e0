"""The `giveway` command.

Each command is a package or a module of its name; the other modules here are what several share. A command
imports only click, so that `--help` is quick. It imports the core, a host or its view when it runs.
"""

import click

from ._diff import diff
from ._kube import kube
from ._new_plugin import new_plugin
from ._place import place
from ._plan import plan
from ._plugins import plugins
from ._queues import queues
from ._simulate import simulate
from ._why import why
from ._yarn import yarn

__all__ = ["main"]


@click.group(
    commands=[plan, why, diff, place, queues, simulate, plugins, new_plugin, yarn, kube],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="giveway", message="giveway %(version)s")
def main() -> None:
    """Decide who has to give way on a shared cluster, and say why.

    The exit status is 0 with an answer, 2 for bad input, and 1 if a plugin fails in a round.
    """
