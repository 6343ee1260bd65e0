"""The `giveway` command.

Each command is a package or a module in `_commands`; the other modules are what several share. A command
imports the core, a host or its view only when it runs, so that `--help` is quick.
"""

from giveway_cli._signals import ending_at_once

with ending_at_once():  # click is not there yet to catch a Ctrl-C
    import click

    from giveway_cli._commands.diff import diff
    from giveway_cli._commands.kube import kube
    from giveway_cli._commands.new_plugin import new_plugin
    from giveway_cli._commands.place import place
    from giveway_cli._commands.plan import plan
    from giveway_cli._commands.plugins import plugins
    from giveway_cli._commands.queues import queues
    from giveway_cli._commands.report import report
    from giveway_cli._commands.simulate import simulate
    from giveway_cli._commands.slurm import slurm
    from giveway_cli._commands.why import why
    from giveway_cli._commands.yarn import yarn
    from giveway_cli._group import MainGroup

__all__ = ["main"]


@click.group(
    cls=MainGroup,
    commands=[plan, why, diff, place, queues, simulate, report, plugins, new_plugin, yarn, kube, slurm],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="giveway", message="giveway %(version)s")
def main() -> None:
    """Decide who has to give way on a shared cluster, and say why.

    The exit status is 0 with an answer, 2 for bad input, and 1 if a plugin fails in a round.
    """
