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
engine_state_option = click.option(
    "--engine-state", type=PATH, metavar="FILE", help="Go on from this saved round. Only read."
)


def _as_changes(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if bad := [pair for pair in pairs if not pair.partition("=")[0].strip() or "=" not in pair]:
        raise click.BadParameter(f"expected KEY=VALUE, found {bad[0]!r}")
    return {key.strip(): text for key, _, text in (pair.partition("=") for pair in pairs)}


set_option = click.option(
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_as_changes,
    help="Change a setting for this run, as the policy file or Hadoop's files would have it.",
)


def policy_options(command: F) -> F:
    """The two sources of a policy; `load_policy` takes both values."""
    own = click.option("--policy", "policy_file", type=PATH, metavar="FILE", help="The policy, in TOML.")
    hadoop = click.option(
        "--yarn-conf", type=PATH, metavar="DIR", help="Hadoop's folder or one file, in place of --policy."
    )
    return own(hadoop(command))


def echo_json(answer: object) -> None:
    click.echo(json.dumps(answer, indent=2))
