"""The sentences that head a sweep's table, its JSON and its report."""

from collections import Counter
from collections.abc import Iterator, Sequence

from giveway_cli._text import amounts, counted, seconds
from giveway_simulator import FittedPolicy, Result, Workload

ENOUGH_KILLS = 30
MAX_NAMES = 3


def notes_on(
    workload: Workload,
    fitted: Sequence[FittedPolicy],
    results: Sequence[Result],
    *,
    checkpoint: float,
    restart: float,
    rack_size: int,
) -> list[str]:
    """Say what was replayed, what was left out, and whether the figures are enough to judge by."""
    queues = counted(len(fitted[0].leaves), "queue")
    jobs = counted(max(result.jobs for result in results), "job")
    racks = f", {rack_size:,} to a rack" if rack_size else ""
    saving = f"a checkpoint every {seconds(checkpoint)} s" if checkpoint else "no checkpoints"
    graces = [seconds(grace) for grace in sorted({each.policy["grace"] for each in fitted})]
    grace = _some(graces, "or") if len(graces) <= MAX_NAMES else f"{graces[0]} to {graces[-1]}"
    own = " (some queues have their own)" if any(map(_graces_of_queues, fitted)) else ""
    notes = [
        f"{jobs} in {queues}, on {_nodes(workload)}{racks}, with {saving}, {seconds(restart)} s to "
        f"restart, {grace} s of grace{own} and {counted(len(results[0].seeds), 'seed')}.",
        *(f"Dropped {counted(count, 'row')}: {why}." for why, count in workload.dropped.items()),
        *ignored_needs(workload),
    ]
    for nodes in dict.fromkeys(result.nodes for result in results):
        notes += _left_out([result for result in results if result.nodes == nodes])
    smallest = min(result.nodes for result in results)
    if smallest > 1 and max(result.mean.kills for result in results) < ENOUGH_KILLS:
        how = "" if workload.cluster else f": --nodes {smallest * 3 // 4}"
        notes.append(f"There are too few kills to judge by. Try a smaller cluster{how}.")
    return notes


def notes_on_jobs(
    fitted: Sequence[FittedPolicy], *, elastic: float, saving: float, save_time: float
) -> Iterator[str]:
    """Say which jobs are taken to be elastic or to save on a warning, and if no grace leaves time to save."""
    if elastic:
        yield f"{100 * elastic:g}% of the jobs are elastic, unless they are too small to divide."
    if saving:
        yield f"{100 * saving:g}% of the jobs save their work within {seconds(save_time)} s of a warning."
        longest = max(max(each.policy["grace"], *_graces_of_queues(each), 0) for each in fitted)
        if longest < save_time:
            yield f"No grace is that long: the longest is {seconds(longest)} s."


def _graces_of_queues(fitted: FittedPolicy) -> list[float]:
    return [table["grace"] for table in fitted.policy["queues"].values() if "grace" in table]


def ignored_needs(workload: Workload) -> Iterator[str]:
    """Yield a sentence for each node label, and one for the partitions, that jobs need and no node has."""
    nodes = [node for node in workload.cluster if node.schedulable]
    labels = {label for node in nodes for label in node.labels}
    partitions = {"", *(node.partition for node in nodes)}
    hint = "" if workload.cluster else " Describe the nodes with --cluster."
    needed = Counter(label for job in workload.jobs for label in job.needs if label not in labels)
    for label, count in sorted(needed.items()):
        yield f"No node has the label {label!r}, so that need of {counted(count, 'job')} is ignored.{hint}"
    named = Counter(job.partition for job in workload.jobs if job.partition not in partitions)
    if named:
        names, jobs = _some([repr(name) for name in sorted(named)], "or"), counted(named.total(), "job")
        yield f"No node is in the partition {names}, so that need of {jobs} is ignored.{hint}"


def _nodes(workload: Workload) -> str:
    if not workload.cluster:
        return f"nodes of {amounts(workload.node)}"
    nodes = [node for node in workload.cluster if node.schedulable]
    total = {name: sum(node.capacity[name] for node in nodes) for name in workload.node}
    partitions = len({node.partition for node in nodes})
    usable = "nodes" if len(nodes) == len(workload.cluster) else counted(len(nodes), "schedulable node")
    return f"{usable} with {amounts(total)} in all" + (
        f" in {partitions:,} partitions" if partitions > 1 else ""
    )


def _left_out(results: Sequence[Result]) -> Iterator[str]:
    """Say which jobs the figures of one size of cluster leave out."""
    nodes = counted(results[0].nodes, "node")
    if never_fit := results[0].never_fit:
        yield f"{counted(never_fit, 'job')} can never fit on {nodes}."
    unfinished = {each.policy: count for each in results if (count := each.jobs - int(each.least.finished))}
    if unfinished:
        jobs = counted(max(unfinished.values()), "job")
        jobs = f"Up to {jobs}" if len(set(unfinished.values())) > 1 else jobs
        yield f"{jobs} never finished on {nodes} under {_some(list(unfinished), 'and')}."
    if waitless := [each.policy for each in results if each.jobs and not each.most.entitled]:
        names = _some(waitless, "and")
        yield f"No job arrived within its guarantee on {nodes} under {names}: there are no waits."


def _some(names: Sequence[str], joiner: str) -> str:
    """Join the first few names, and count the rest."""
    *first, last = (
        names if len(names) <= MAX_NAMES else [*names[:MAX_NAMES], f"{len(names) - MAX_NAMES:,} more"]
    )
    return f"{', '.join(first)} {joiner} {last}" if first else last
