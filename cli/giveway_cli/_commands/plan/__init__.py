"""`giveway plan`: one round."""

import time
from pathlib import Path

import click

from giveway_cli._inputs.gc import gc_paused
from giveway_cli._options import PATH, engine_state_option, json_option, policy_options, set_option
from giveway_cli._streams import echo_json, warn


@click.command()
@click.argument("state_file", metavar="STATE", type=PATH)
@policy_options
@set_option
@engine_state_option
@click.option(
    "--save-engine-state",
    type=PATH,
    metavar="FILE",
    help="Save this round's warnings and timers, for the next. May be the file of --engine-state.",
)
@click.option("--place", is_flag=True, help="First start what fits on free room, and show that too.")
@click.option("--all", "show_all", is_flag=True, help="Show every queue, victim and waiting app.")
@click.option("--timings", is_flag=True, help="Add the CPU seconds of loading and of deciding.")
@json_option
@gc_paused()
def plan(
    *,
    state_file: Path,
    policy_file: Path | None,
    yarn_conf: Path | None,
    changes: dict[str, str],
    engine_state: Path | None,
    save_engine_state: Path | None,
    place: bool,
    show_all: bool,
    timings: bool,
    as_json: bool,
) -> None:
    """Say which containers must give way, and why.

    Runs one round on STATE, a cluster at one moment as JSON. Nothing is killed.
    """
    started = time.process_time()
    from giveway import Snapshot, State
    from giveway_cli._commands.plan._starts import plain_starts
    from giveway_cli._errors import running
    from giveway_cli._inputs.files import read_json, write_json
    from giveway_cli._inputs.policy import load_policy, warn_of_remarks

    policy = load_policy(policy_file, yarn_conf, changes)
    snapshot = read_json(state_file, Snapshot.from_plain)
    state = read_json(engine_state, State.from_plain) if engine_state else None

    loaded = time.process_time()
    with running(state_file):
        run_round = policy.engine.step if place else policy.engine.decide
        decision = run_round(snapshot.cluster, snapshot.now, state)
        spent = {"load": round(loaded - started, 6), "decide": round(time.process_time() - loaded, 6)}
        tree = None if as_json else policy.engine.queues(snapshot.cluster, snapshot.now, state)
        warn_of_remarks([policy], snapshot, state)

    for caveat in policy.caveats(snapshot.cluster):
        warn(caveat)
    if save_engine_state:
        write_json(save_engine_state, decision.state.to_plain(), inputs=[state_file, policy_file])

    if tree is None:
        answer = decision.to_plain(name_setting=policy.name_setting)
        if place:
            answer["starts"] = plain_starts(policy, decision.starts)
        echo_json({**answer, "timings": spent} if timings else answer)
    else:
        from giveway_cli._commands.plan._view import show_plan

        show_plan(
            snapshot,
            policy,
            tree,
            decision,
            placed=place,
            timings=spent if timings else None,
            show_all=show_all,
        )
