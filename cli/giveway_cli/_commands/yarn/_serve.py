"""`giveway yarn serve`: the child of giveway's jar in a ResourceManager."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from giveway_cli._commands._serving import journal_options, log_to_stderr, number_option, policy_reader
from giveway_cli._options import PATH
from giveway_cli._streams import printing


@click.command()
@click.option(
    "--policy",
    "policy_file",
    type=PATH,
    metavar="FILE",
    help="Plugins and settings to lay over Hadoop's configuration, read again as they change.",
)
@click.option(
    "--enforce", is_flag=True, help="Warn, kill and hold. Without this, only log what would be done."
)
@number_option("--evictions-per-hour", 10_000, 0, "The most containers that are killed in any hour.")
@journal_options
def serve(*, policy_file: Path | None, **options: Any) -> None:
    """Observe a ResourceManager, or enforce a policy in it.

    giveway's jar starts this command, and talks to it on standard input and output.
    """
    from giveway_cli._errors import BadInput, as_bad_input

    if not (find_spec("pydantic") and find_spec("prometheus_client")):
        raise BadInput('this needs the extra "yarn": in a clone of giveway, pip install ".[yarn]"')
    from giveway_yarn import live

    log_to_stderr()
    read_policy, answers = policy_reader(policy_file) if policy_file else dict, sys.stdout.buffer
    name = str(policy_file or "the policy")
    # What a plugin prints must not be taken for an answer.
    with as_bad_input(), redirect_stdout(sys.stderr):
        lines = live.serve(sys.stdin.buffer, read_policy, policy_name=name, **options)
        while answer := _next_round(lines):
            with printing():
                click.echo(answer.encode(), answers)


def _next_round(answers: Iterator[str]) -> str | None:
    """Run a round without the collector, which would walk the whole cluster several times."""
    from giveway_cli._inputs.gc import gc_paused

    with gc_paused():
        return next(answers, None)
