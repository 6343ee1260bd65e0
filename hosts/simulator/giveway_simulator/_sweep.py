"""Replay a workload under each policy, size and seed, here or on any executor."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, as_completed
from itertools import islice
from typing import NamedTuple

import attrs

from giveway import InputError
from giveway_simulator._model import SAVE_TIME, Estimates, Job, Scenario
from giveway_simulator._replay.loop import replay
from giveway_simulator._results.best import with_best_marked
from giveway_simulator._results.details import Details, details_of
from giveway_simulator._results.summary import Figures, Result, figures_of
from giveway_simulator._workload.fit_policy import FittedPolicy
from giveway_simulator._workload.load import Workload


class _Outcome(NamedTuple):
    jobs: int
    never_fit: int
    figures: Figures
    details: Details | None


@attrs.frozen(eq=False, repr=False)
class _Task:
    """One replay. It is a single opaque value, since Dask would search a list of jobs item by item."""

    jobs: Sequence[Job]
    scenario: Scenario
    keep_details: bool


def sweep(
    workload: Workload,
    policies: Sequence[FittedPolicy],
    *,
    checkpoint: float,
    restart: float,
    seeds: int = 1,
    keep_details: bool = False,
    executor: Executor | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    rack_size: int = 0,
    estimates: Estimates = "trace",
    elastic: float = 0,
    saving: float = 0,
    save_time: float = SAVE_TIME,
) -> list[Result]:
    """Return a result for each policy, over the seeds 0 to `seeds` - 1. No executor changes it.

    `checkpoint`, `restart`, `rack_size`, `estimates`, `elastic`, `saving` and `save_time` are as in a
    `Scenario`, and the nodes are the workload's `cluster` if it has one. `keep_details` keeps what
    `write_report` and `write_runs` need. `progress` is told how many of the replays have ended.

    Raises:
        InputError: If a policy kills for ever.
        PluginError: If a plugin is at fault.
    """
    if seeds < 1:
        raise InputError(f"expected 1 or more, found {seeds}", "seeds")
    tasks = []
    moved: dict[object, Sequence[Job]] = {}  # most policies of a sweep have the same leaves
    for fitted in policies:
        leaves = tuple(fitted.leaves.items())
        if leaves not in moved:
            moved[leaves] = _in_leaves(workload.jobs, fitted)
        jobs = moved[leaves]
        scenario = Scenario(
            name=fitted.name,
            policy=fitted.policy,
            nodes=fitted.nodes,
            node=dict(workload.node),
            checkpoint=checkpoint,
            restart=restart,
            cluster=workload.cluster,
            rack_size=rack_size,
            estimates=estimates,
            elastic=elastic,
            saving=saving,
            save_time=save_time,
        )
        tasks += [_Task(jobs, attrs.evolve(scenario, seed=seed), keep_details) for seed in range(seeds)]

    ended = {}
    progress(0, len(tasks))
    for task, outcome in _run_tasks(tasks, executor):
        ended[task] = outcome
        progress(len(ended), len(tasks))
    outcomes = (ended[task] for task in tasks)
    return with_best_marked([_result(fitted, list(islice(outcomes, seeds))) for fitted in policies])


def _in_leaves(jobs: Sequence[Job], fitted: FittedPolicy) -> Sequence[Job]:
    """Return the jobs, each moved to the policy's leaf for its queue."""
    if all(queue == leaf for queue, leaf in fitted.leaves.items()):
        return jobs
    return [attrs.evolve(job, queue=fitted.leaves[job.queue]) for job in jobs]


def _run_tasks(tasks: Sequence[_Task], executor: Executor | None) -> Iterator[tuple[_Task, _Outcome]]:
    """Replay the tasks, and yield each with its outcome as it ends."""
    if executor is None:
        for task in tasks:
            yield task, _replay(task)
        return
    futures = {executor.submit(_replay, task): task for task in tasks}
    try:
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()


def _replay(task: _Task) -> _Outcome:
    try:
        replayed = replay(task.jobs, task.scenario)
    except InputError as error:
        scenario = task.scenario
        size = "" if scenario.cluster else f"--nodes {scenario.nodes} and "
        raise InputError(str(error), f"with {size}seed {scenario.seed}") from None
    details = details_of(replayed, task.jobs) if task.keep_details else None
    return _Outcome(replayed.jobs, replayed.never_fit, figures_of(replayed), details)


def _result(fitted: FittedPolicy, outcomes: Sequence[_Outcome]) -> Result:
    return Result(
        policy=fitted.name,
        nodes=fitted.nodes,
        jobs=outcomes[0].jobs,
        never_fit=outcomes[0].never_fit,
        seeds=[outcome.figures for outcome in outcomes],
        details=[outcome.details for outcome in outcomes if outcome.details],
    )
