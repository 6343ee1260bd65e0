"""`giveway simulate`: replay a trace under several policies."""

from pathlib import Path

import click

from giveway_cli._commands.simulate._defaults import ASSUMED, CHECKPOINT, GRACE, POLICIES, RESTART
from giveway_cli._commands.simulate._values import MAX_SEEDS, as_amounts, as_seconds, as_sizes
from giveway_cli._options import PATH, json_option
from giveway_cli._streams import echo_json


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
    "--grace",
    metavar="SECONDS",
    callback=as_seconds,
    help=f"From warning to kill.  [default: the policy's, or {GRACE}]",
)
@click.option(
    "--seeds",
    type=click.IntRange(1, MAX_SEEDS),
    metavar="N",
    help="Replays of each policy; all but the first shift each submission by 0 to 60 s.",
)
@click.option("--out", type=PATH, metavar="DIR", help="Write report.html and runs.csv into this folder.")
@click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes.  [default: all cores]")
@click.option("--dask", metavar="ADDRESS", help="Replay on the Dask cluster with this scheduler.")
@json_option
def simulate(
    *,
    trace: Path | None,
    columns: str | None,
    queue_by: str | None,
    sizes: list[int],
    node: dict[str, int],
    policies: tuple[str, ...],
    yarn_conf: Path | None,
    guarantees: str | None,
    checkpoint: float | None,
    restart: float | None,
    grace: float | None,
    seeds: int | None,
    out: Path | None,
    workers: int | None,
    dask: str | None,
    as_json: bool,
) -> None:
    """Replay a job trace under several policies, and compare what they lose.

    TRACE is CSV, SWF, sacct's output or Hadoop's SLS JSON, perhaps gzipped; without it, a synthetic one is
    made. Whatever is not given is assumed, and printed with the flag that changes it.
    """
    from giveway_cli._commands.simulate._executors import executor_for
    from giveway_cli._commands.simulate._folder import check_folder, write_folder
    from giveway_cli._commands.simulate._inputs import fit_all, read_policies, read_workload
    from giveway_cli._commands.simulate._json import as_plain
    from giveway_cli._commands.simulate._notes import notes_on
    from giveway_cli._commands.simulate._view import show_results
    from giveway_cli._output.progress import progress_bar
    from giveway_simulator import Assumption, sweep

    if dask is not None and workers:
        raise click.UsageError("Give either --workers N or --dask ADDRESS.")
    if out:
        check_folder(out, input_file=trace)
    by_default = not policies and not yarn_conf
    plain = read_policies(POLICIES if by_default else policies, yarn_conf)
    workload = read_workload(trace, columns=columns, queue_by=queue_by, node=node, sizes=sizes)
    fitted = fit_all(plain, workload, sizes or [workload.nodes], guarantees, grace)

    is_assumed = {
        "--policy": by_default,
        "--guarantees": not guarantees and not all(policy.get("queues") for policy in plain.values()),
        "--grace": grace is None and not all("grace" in policy for policy in plain.values()),
        "--checkpoint": checkpoint is None,
        "--restart": restart is None,
        "--seeds": seeds is None,
    }
    assumed = list(workload.assumptions)
    assumed += [Assumption(sentence=ASSUMED[flag], flag=flag) for flag in ASSUMED if is_assumed[flag]]
    checkpoint = CHECKPOINT if checkpoint is None else checkpoint
    restart = RESTART if restart is None else restart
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
        )

    notes = notes_on(workload, fitted, results, checkpoint=checkpoint, restart=restart)
    if out:
        title = trace.name if trace else "a synthetic trace"
        write_folder(out, results, title=title, unit=workload.unit, notes=notes, assumed=assumed)
    if as_json:
        echo_json(as_plain(workload, results, notes=notes, assumed=assumed))
    else:
        show_results(results, unit=workload.unit, notes=notes, assumed=assumed, out=out)
