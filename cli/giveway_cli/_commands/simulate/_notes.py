"""The sentences that head a sweep's table, its JSON and its report."""

from collections.abc import Iterator, Sequence

from giveway_cli._text import amounts, counted, seconds
from giveway_simulator import FittedPolicy, Result, Workload

ENOUGH_KILLS = 30


def notes_on(
    workload: Workload,
    fitted: Sequence[FittedPolicy],
    results: Sequence[Result],
    *,
    checkpoint: float,
    restart: float,
) -> list[str]:
    """Say what was replayed, what was left out, and whether the figures are enough to judge by."""
    queues = counted(len(fitted[0].leaves), "queue")
    jobs = counted(max(result.jobs for result in results), "job")
    saving = f"a checkpoint every {seconds(checkpoint)} s" if checkpoint else "no checkpoints"
    graces = " or ".join(map(seconds, sorted({each.policy["grace"] for each in fitted})))
    return [
        f"{jobs} in {queues}, on nodes of {amounts(workload.node)}, with {saving}, {seconds(restart)} s to "
        f"restart, {graces} s of grace and {counted(len(results[0].seeds), 'seed')}.",
        *(f"Dropped {counted(count, 'row')}: {why}." for why, count in workload.dropped.items()),
        *dict.fromkeys(_warnings(results)),
    ]


def _warnings(results: Sequence[Result]) -> Iterator[str]:
    for result in results:
        nodes = counted(result.nodes, "node")
        if result.never_fit:
            yield f"{counted(result.never_fit, 'job')} can never fit on {nodes} under {result.policy}."
        if unfinished := result.jobs - int(result.least.finished):
            yield f"{counted(unfinished, 'job')} never finished on {nodes} under {result.policy}."
        if result.jobs and not result.most.entitled:
            yield f"No job arrived within its guarantee on {nodes} under {result.policy}: there are no waits."
    smallest = min(result.nodes for result in results)
    if smallest > 1 and max(result.mean.kills for result in results) < ENOUGH_KILLS:
        yield f"There are too few kills to judge by. Try a smaller cluster: --nodes {smallest * 3 // 4}."
