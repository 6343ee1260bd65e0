"""`giveway place`: offer nodes, as their heartbeats do."""

from pathlib import Path

import click

from giveway_cli._options import PATH, json_option, policy_options
from giveway_cli._streams import echo_json


@click.command()
@click.argument("state_file", metavar="STATE", type=PATH)
@policy_options
@click.option(
    "--nodes",
    metavar="ID,ID,...",
    help="The nodes to offer, in turn; one may come again. By default each once, as listed in STATE.",
)
@click.option("--all", "show_all", is_flag=True, help="Show every offer.")
@json_option
def place(
    *,
    state_file: Path,
    policy_file: Path | None,
    yarn_conf: Path | None,
    nodes: str | None,
    show_all: bool,
    as_json: bool,
) -> None:
    """Say which containers would start on free room.

    Offers nodes of STATE in turn, and each sees what the earlier ones placed. Nothing is started.
    """
    from giveway import Snapshot
    from giveway_cli._commands.place._offers import offer_in_turn
    from giveway_cli._errors import running
    from giveway_cli._inputs.files import read_json
    from giveway_cli._inputs.policy import load_policy, warn_of_remarks

    policy = load_policy(policy_file, yarn_conf)
    snapshot = read_json(state_file, Snapshot.from_plain)
    if nodes is None:
        offered = list(snapshot.cluster.nodes)
    else:
        offered = [name.strip() for name in nodes.split(",") if name.strip()]
    with running(state_file):
        offers = offer_in_turn(policy.engine, snapshot.cluster, snapshot.now, offered)
        warn_of_remarks([policy], snapshot)

    if as_json:
        echo_json({"placed": [[placed.to_plain(policy) for placed in offer.placed] for offer in offers]})
    else:
        from giveway_cli._commands.place._view import show_offers

        show_offers(snapshot.cluster, offers, show_all=show_all)
