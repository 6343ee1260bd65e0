"""`giveway slurm snapshot`: a state file from a live Slurm cluster."""

from pathlib import Path
from typing import Any

import click

from giveway_cli._commands.slurm._options import map_options, seconds_option, using_slurm
from giveway_cli._options import PATH, json_option
from giveway_cli._streams import echo, echo_json, warn


@click.command()
@click.option("--out", type=PATH, metavar="STATE", required=True, help="The state file to write.")
@click.option("--policy", "policy_file", type=PATH, metavar="FILE", help="The queues to charge the jobs to.")
@click.option(
    "--derive-policy",
    "derived",
    type=PATH,
    metavar="FILE",
    help="Write a new policy file from Slurm's shares.",
)
@map_options
@seconds_option
@json_option
def snapshot(
    *, out: Path, policy_file: Path | None, derived: Path | None, as_json: bool, **options: Any
) -> None:
    """Write a live cluster's state to a file.

    The cluster is only read, which needs no privilege.
    """
    from giveway import Engine
    from giveway_cli._errors import BadInput, writing
    from giveway_cli._inputs.files import read_toml, write_json
    from giveway_cli._output.policy_toml import as_toml
    from giveway_cli._text import counted, printable

    if derived and (policy_file or options["accounts"] or options["users"]):
        raise click.UsageError(
            "--derive-policy makes its own queues, so it takes no --policy, --map or --map-user"
        )
    if derived and (derived.exists() or derived.resolve() == out.resolve()):
        raise BadInput(f"{derived}: a derived policy needs a new file of its own")
    with using_slurm():
        from giveway_slurm import Options, take_snapshot

        engine = read_toml(policy_file, Engine.from_plain) if policy_file else None
        capture = take_snapshot(Options(**options), engine=engine)
    if derived and capture.policy is None:
        raise BadInput("--derive-policy: this cluster has no slurmdbd, and so no shares")
    write_json(out, capture.snapshot.to_plain(), inputs=[policy_file])
    if derived and capture.policy:
        with writing(derived):
            derived.write_text(as_toml(capture.policy), "utf-8")

    for warning in capture.warnings:
        warn(warning)
    cluster = capture.snapshot.cluster
    counts = {"nodes": len(cluster.nodes), "apps": len(cluster.apps), "containers": len(cluster.containers)}
    if as_json:
        echo_json({**counts, "warnings": list(capture.warnings)})
        return
    found = ", ".join(counted(count, name.removesuffix("s")) for name, count in counts.items())
    echo(printable(f"Wrote {out}: {found}."))
    if derived:
        echo(printable(f"Wrote {derived}, with a queue for each account."))
    elif capture.policy and not policy_file:
        echo("For a policy made from Slurm's own shares, add --derive-policy FILE.")
