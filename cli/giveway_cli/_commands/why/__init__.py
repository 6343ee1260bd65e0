"""`giveway why`: one app or container."""

from pathlib import Path

import click

from giveway_cli._options import PATH, engine_state_option, json_option, policy_options, set_option
from giveway_cli._streams import echo_json, warn


@click.command()
@click.argument("subject", metavar="APP-OR-CONTAINER")
@click.argument("state_file", metavar="STATE", type=PATH)
@policy_options
@set_option
@engine_state_option
@json_option
def why(
    *,
    subject: str,
    state_file: Path,
    policy_file: Path | None,
    yarn_conf: Path | None,
    changes: dict[str, str],
    engine_state: Path | None,
    as_json: bool,
) -> None:
    """Say why an app waits or gives way, and what would change that.

    Each change that is offered has been tried, by running the round again with it.
    """
    from giveway import Snapshot, State, explain
    from giveway_cli._errors import running
    from giveway_cli._inputs.files import read_json
    from giveway_cli._inputs.policy import load_policy, warn_of_remarks

    policy = load_policy(policy_file, yarn_conf, changes)
    snapshot = read_json(state_file, Snapshot.from_plain)
    state = read_json(engine_state, State.from_plain) if engine_state else None
    with running(state_file):
        explanation = explain.why(
            policy.engine,
            snapshot.cluster,
            snapshot.now,
            subject,
            state,
            name_change=policy.name_change,
            # Trying a change as --set would make it proves the flag that is printed.
            engine_for=lambda tried: policy.engine_with({change.key: change.text for change in tried}),
        )
        warn_of_remarks([policy], snapshot, state)
    for caveat in policy.caveats(snapshot.cluster):
        warn(caveat)
    if as_json:
        echo_json(explanation.to_plain(policy.name_setting))
    else:
        from giveway_cli._commands.why._view import show_why

        show_why(explanation, policy)
