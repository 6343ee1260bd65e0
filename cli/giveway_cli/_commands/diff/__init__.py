"""`giveway diff`: two policies on one state."""

from pathlib import Path

import click

from giveway_cli._options import PATH, json_option, set_option
from giveway_cli._streams import echo_json


@click.command()
@click.argument("state_file", metavar="STATE", type=PATH)
@click.option("--policy", "policy_files", type=PATH, metavar="FILE", multiple=True, help="A policy, in TOML.")
@click.option(
    "--yarn-conf", "yarn_confs", type=PATH, metavar="DIR", multiple=True, help="Hadoop's configuration."
)
@set_option
@click.option("--all", "show_all", is_flag=True, help="Show every change.")
@json_option
def diff(
    *,
    state_file: Path,
    policy_files: tuple[Path, ...],
    yarn_confs: tuple[Path, ...],
    changes: dict[str, str],
    show_all: bool,
    as_json: bool,
) -> None:
    """Compare two policies on one state: the shares, victims and waiters that change.

    Give two policies, or one with --set. A --yarn-conf comes before a --policy; --set changes the later.
    """
    sources = [*((None, folder) for folder in yarn_confs), *((file, None) for file in policy_files)]
    if len(sources) != 2 and not (len(sources) == 1 and changes):
        raise click.UsageError("Give two of --policy FILE and --yarn-conf DIR, or one with --set KEY=VALUE.")
    from giveway import Snapshot, explain
    from giveway_cli._errors import running
    from giveway_cli._inputs.files import read_json
    from giveway_cli._inputs.policy import load_policy, warn_of_remarks

    before, after = load_policy(*sources[0]), load_policy(*sources[-1], changes)
    snapshot = read_json(state_file, Snapshot.from_plain)
    with running(state_file):
        differences = explain.diff(
            before.engine.decide(snapshot.cluster, snapshot.now),
            after.engine.decide(snapshot.cluster, snapshot.now),
        )
        warn_of_remarks([before, after], snapshot)
    if as_json:
        echo_json(differences.to_plain(before.name_setting, after.name_setting))
    else:
        from giveway_cli._commands.diff._view import show_diff

        show_diff(differences, snapshot, show_all=show_all)
