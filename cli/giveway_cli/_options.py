"""Options that several commands share."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., None])

# Whoever opens a path reports its faults, in one line and without the usage.
PATH = click.Path(path_type=Path, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")


def policy_options(command: F) -> F:
    """The two sources of a policy; `load_policy` takes both values."""
    own = click.option("--policy", "policy_file", type=PATH, metavar="FILE", help="The policy, in TOML.")
    hadoop = click.option(
        "--yarn-conf", type=PATH, metavar="DIR", help="Hadoop's configuration, in place of --policy."
    )
    return own(hadoop(command))


def echo_json(answer: object) -> None:
    click.echo(json.dumps(answer, indent=2))
