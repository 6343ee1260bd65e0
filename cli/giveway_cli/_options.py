"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

F = TypeVar("F", bound=Callable[..., None])

# click does not check paths. The code that opens one reports a fault in one line, without the usage.
PATH = click.Path(path_type=Path, readable=False)

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object and nothing else.")
engine_state_option = click.option(
    "--engine-state", type=PATH, metavar="FILE", help="Go on from this saved round. Only read."
)


def _as_changes(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    changes = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not key.strip() or not equals:
            raise click.BadParameter(f"expected KEY=VALUE, found {pair!r}")
        changes[key.strip()] = text
    return changes


set_option = click.option(
    "--set",
    "changes",
    metavar="KEY=VALUE",
    multiple=True,
    callback=_as_changes,
    help="Change a setting for this run, as the policy file or Hadoop's files would have it.",
)


def policy_options(command: F) -> F:
    """Add `--policy` and `--yarn-conf` to a command. `load_policy` takes both values."""
    own = click.option("--policy", "policy_file", type=PATH, metavar="FILE", help="The policy, in TOML.")
    hadoop = click.option(
        "--yarn-conf", type=PATH, metavar="DIR", help="Hadoop's folder or one file, in place of --policy."
    )
    return own(hadoop(command))
