"""`giveway simulate`: replay a trace under several policies."""

import atexit
import os
import signal
from pathlib import Path
from typing import Literal

import click

from giveway_cli._commands.simulate._defaults import ASSUMED, CHECKPOINT, GRACE, POLICIES, RESTART, SAVE_TIME
from giveway_cli._commands.simulate._values import (
    MAX_COMBINATIONS,
    MAX_NODES,
    MAX_SEEDS,
    as_amounts,
    as_part,
    as_seconds,
    as_sizes,
    as_varied,
)
from giveway_cli._options import PATH, json_option
from giveway_cli._signals import ending_at_once
from giveway_cli._streams import echo_json, warn


@click.command()
@click.argument("trace", type=PATH, required=False)
@click.option("--columns", metavar="MAPPING", help="Which columns of the trace hold what.")
@click.option("--queue-by", metavar="COLUMN", help="The column that names a job's queue.")
@click.option(
    "--nodes",
    "sizes",
    metavar="N,...",
    multiple=True,
    callback=as_sizes,
    help="How many nodes; several sizes are each replayed.",
)
@click.option(
    "--node",
    metavar="NAME=N,...",
    multiple=True,
    callback=as_amounts,
    help="What one node has, such as gpu=8. Figures are in the first dimension.",
)
@click.option(
    "--cluster", type=PATH, metavar="STATE", help="Take the nodes from a state file, in place of --nodes."
)
@click.option(
    "--rack-size", type=click.IntRange(1, MAX_NODES), metavar="N", help="Put the nodes in racks of so many."
)
@click.option(
    "--estimates",
    type=click.Choice(["trace", "exact", "none"]),
    default="trace",
    help="The run time that a job declares to plugins: the trace's (the default), the true one, or none.",
)
@click.option(
    "--policy",
    "policies",
    metavar="FILE|A+B",
    multiple=True,
    help="A policy file, or plugin names joined by +. Give it once for each policy.",
)
@click.option(
    "--yarn-conf", type=PATH, metavar="DIR", help="Hadoop's configuration: a policy, with its queues."
)
@click.option(
    "--vary",
    "varied",
    metavar="KEY=V1,V2",
    multiple=True,
    callback=as_varied,
    help="Replay each policy with each value of a setting, named as for plan's --set. "
    f"Several multiply, up to {MAX_COMBINATIONS:,} combinations.",
)
@click.option(
    "--guarantees",
    type=click.Choice(["work", "equal"]),
    help="For a policy without queues: by share of the work (the default), or equal.",
)
@click.option(
    "--checkpoint",
    metavar="SECONDS",
    callback=as_seconds,
    help=f"Between checkpoints; 0 is never.  [default: {CHECKPOINT}]",
)
@click.option(
    "--restart",
    metavar="SECONDS",
    callback=as_seconds,
    help=f"To get going again after a kill.  [default: {RESTART}]",
)
@click.option(
    "--elastic",
    metavar="PART",
    callback=as_part,
    help="The part of the jobs, from 0 to 1, that can run with half of their size.  [default: 0]",
)
@click.option(
    "--saving",
    metavar="PART",
    callback=as_part,
    help="The part of the jobs, from 0 to 1, that save their work when warned.  [default: 0]",
)
@click.option(
    "--save-time",
    metavar="SECONDS",
    callback=as_seconds,
    help=f"From a warning until such a job has saved.  [default: {SAVE_TIME}]",
)
@click.option(
    "--grace",
    metavar="SECONDS",
    callback=as_seconds,
    help=f"From warning to kill, in queues with no grace of their own.  [default: the policy's, or {GRACE}]",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, MAX_SEEDS),
    metavar="N",
    help="Replays of each policy; all but the first shift each submission by 0 to 60 s.",
)
@click.option(
    "--out", type=PATH, metavar="DIR", help="Write report.html, runs.csv and the best policies here."
)
@click.option("--skip-damaged", is_flag=True, help="Pass over the lines of a journal that cannot be read.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes.  [default: all cores]")
@click.option("--dask", metavar="ADDRESS", help="Replay on the Dask cluster with this scheduler.")
@json_option
@ending_at_once()
def simulate(
    *,
    trace: Path | None,
    columns: str | None,
    queue_by: str | None,
    sizes: list[int],
    node: dict[str, int],
    cluster: Path | None,
    rack_size: int | None,
    estimates: Literal["trace", "exact", "none"],
    policies: tuple[str, ...],
    yarn_conf: Path | None,
    varied: dict[str, list[str]],
    guarantees: str | None,
    checkpoint: float | None,
    restart: float | None,
    elastic: float,
    saving: float,
    save_time: float | None,
    grace: float | None,
    seeds: int | None,
    out: Path | None,
    skip_damaged: bool,
    workers: int | None,
    dask: str | None,
    as_json: bool,
) -> None:
    """Replay a job trace under several policies, and compare what they lose.

    TRACE is CSV, SWF, sacct's output or Hadoop's SLS JSON, perhaps gzipped, or the folder of a live host's
    journal; without it, a synthetic one is made. Whatever is not given is assumed, and printed with the flag
    that changes it.
    """
    from giveway_cli._commands.simulate._choices import make_choices
    from giveway_cli._commands.simulate._executors import executor_for
    from giveway_cli._commands.simulate._folder import check_folder, name_policy_files, write_folder
    from giveway_cli._commands.simulate._inputs import (
        read_journal,
        read_policies,
        read_workload,
        with_journal,
    )
    from giveway_cli._commands.simulate._json import as_plain
    from giveway_cli._commands.simulate._notes import ignored_needs, notes_on, notes_on_jobs
    from giveway_cli._commands.simulate._view import show_results
    from giveway_cli._output.progress import progress_bar
    from giveway_simulator import Assumption, sweep

    if dask is not None and workers:
        raise click.UsageError("Give either --workers N or --dask ADDRESS.")
    if cluster and sizes:
        raise click.UsageError("Give either --nodes N or --cluster STATE.")
    if grace is not None and "grace" in varied:
        raise click.UsageError("Give either --grace SECONDS or --vary grace=V1,V2.")
    if save_time is not None and not saving:
        warn("--save-time changes nothing, since no job saves on a warning; say how many do with --saving")
    if out:
        check_folder(out, inputs=[trace, cluster, *map(Path, policies)])
    is_journal = trace is not None and os.path.isdir(trace)
    if skip_damaged and not is_journal:
        raise click.UsageError("Give --skip-damaged only with the folder of a journal.")
    by_default = not policies and not yarn_conf and not is_journal
    plain = read_policies(POLICIES if by_default else policies)
    if trace and is_journal:
        if columns or queue_by:
            raise click.UsageError("A journal has no columns. Give it without --columns and --queue-by.")
        workload, live = read_journal(
            trace, node=node, sizes=sizes, cluster=cluster, skip_damaged=skip_damaged
        )
        plain = plain if yarn_conf else with_journal(plain, live, lends_queues=not guarantees)
    else:
        workload = read_workload(
            trace, columns=columns, queue_by=queue_by, node=node, sizes=sizes, cluster=cluster
        )
    choices = make_choices(
        plain,
        workload,
        yarn_conf=yarn_conf,
        varied=varied,
        sizes=sizes or [workload.nodes],
        guarantees=guarantees,
        grace=grace,
    )
    fitted = [choice.fitted for choice in choices]
    for sentence in ignored_needs(workload):
        warn(sentence)

    has_queues = yarn_conf or all(policy.get("queues") for policy in plain.values())
    has_grace = yarn_conf or "grace" in varied or all("grace" in policy for policy in plain.values())
    is_assumed = {
        "--policy": by_default,
        "--guarantees": not guarantees and not has_queues,
        "--grace": grace is None and not has_grace,
        "--checkpoint": checkpoint is None,
        "--restart": restart is None,
        "--save-time": saving and save_time is None,
        "--seeds": seeds is None,
    }
    assumed = list(workload.assumptions)
    assumed += [Assumption(sentence=ASSUMED[flag], flag=flag) for flag in ASSUMED if is_assumed[flag]]
    checkpoint = CHECKPOINT if checkpoint is None else checkpoint
    restart = RESTART if restart is None else restart
    save_time = SAVE_TIME if save_time is None else save_time
    seeds = seeds or 1

    with (
        executor_for(len(fitted) * seeds, workers, dask) as executor,
        progress_bar("Replaying") as progress,
    ):
        results = sweep(
            workload,
            fitted,
            checkpoint=checkpoint,
            restart=restart,
            seeds=seeds,
            keep_details=out is not None,
            executor=executor,
            progress=progress,
            rack_size=rack_size or 0,
            estimates=estimates,
            elastic=elastic,
            saving=saving,
            save_time=save_time,
        )

    notes = notes_on(
        workload, fitted, results, checkpoint=checkpoint, restart=restart, rack_size=rack_size or 0
    )
    notes[1:1] = notes_on_jobs(fitted, elastic=elastic, saving=saving, save_time=save_time)
    has_choice = varied or len({each.name for each in fitted}) > 1
    files = name_policy_files(results) if has_choice else {}
    if out:
        title = trace.name if trace else "a synthetic trace"
        write_folder(
            out, results, fitted, files, title=title, unit=workload.unit, notes=notes, assumed=assumed
        )
    if as_json:
        echo_json(as_plain(workload, choices, results, files, notes=notes, assumed=assumed))
    else:
        show_results(choices, results, files, unit=workload.unit, notes=notes, assumed=assumed, out=out)
    # Python calls the latest first, so Ctrl-C gets no traceback from the libraries' own last steps.
    atexit.register(signal.signal, signal.SIGINT, signal.SIG_DFL)
