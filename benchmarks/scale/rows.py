"""What is compared with what, and the bar for each ratio."""

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import NamedTuple

from . import tenfold
from .bench import Bench
from .catalogue import FIVE_TIMES, GROWTHS
from .later import later_seconds
from .ledger import held_bytes, in_fresh_process, loading_seconds, update_seconds
from .ours import Entitlement, Plan


class Row(NamedTuple):
    """A figure of ours, which may be at most `bar` times the `base`. That is None if it was not taken."""

    figure: float
    base: float | None
    base_name: str
    bar: float
    victims: str = ""
    unit: str = "s"
    detail: str = ""


class Subject(NamedTuple):
    """A policy on a cluster, whose name lacks the extent."""

    cluster: str
    leastloss_under: Entitlement | None = None

    def plan(self, bench: Bench, extent: str) -> Plan:
        return bench.ours(self.at(extent), self.leastloss_under)

    def at(self, extent: str) -> str:
        return self.cluster.replace("-", f"-{extent}-", 1)


Measure = Callable[[Bench, str], Iterator[Row]]

TIMES_HADOOP = {
    "fair-busy": 1 / 8,
    "fair-hard": 1 / 25,
    "fair-calm": 3,
    "capacity-calm": 3,
    "capacity-busy": 4,
    "capacity-all": 5,
}
LATER_TIMES_HADOOP = {
    "fair-busy": 1 / 15,
    "fair-hard": 1 / 40,
    "fair-calm": 1,
    "capacity-calm": 1,
    "capacity-busy": 2,
    "capacity-all": 3,
}
FAIR, CAPACITY = Entitlement("fair"), Entitlement("capacity")
# Only Fair has a hard cluster; `capacity` divides it by the same weights.
LEASTLOSS = {
    "leastloss-fair-busy": Subject("fair-busy", FAIR),
    "leastloss-fair-hard": Subject("fair-hard", FAIR),
    "leastloss-capacity-busy": Subject("capacity-busy", CAPACITY),
    "leastloss-capacity-hard": Subject("fair-hard", CAPACITY),
}
OWN_CAPACITY = Entitlement("capacity", with_own_defaults=True)
OWN_DEFAULTS = {
    "leastloss-fair": Subject("fair-busy", Entitlement("fair", with_own_defaults=True)),
    "leastloss-capacity": Subject("capacity-busy", OWN_CAPACITY),
    # In this cluster, the apps of a leaf differ in priority.
    "leastloss-priorities": Subject("capacity-all", OWN_CAPACITY),
    "leastloss-intra-queue": Subject(
        "capacity-all", OWN_CAPACITY._replace(turned_on=("intra_queue", "balance"))
    ),
}
POLICIES = {
    "capacity": Subject("capacity"),
    "fair": Subject("fair"),
    "leastloss-capacity": Subject("capacity", CAPACITY),
    "leastloss-fair": Subject("fair", FAIR),
}
TIMES_FAIR_SEARCH = 1 / 3
TIMES_A_FIFTH = 7
TIMES_A_TENTH = 15
TENTH = {"small": 20, "large": 60}
TIMES_JSON = 5
TIMES_FEW_CONTAINERS = 1.5  # the same, but for noise and the processor's caches
MOST_BYTES = 60e6
UPDATED = {"small": 5_000, "large": 500_000}


def _victims(*answers: dict[str, list[object]]) -> str:
    return " / ".join(f"{len(answer['victims']):,}" for answer in answers)


def _beside_hadoop(subject: Subject, bar: float, bench: Bench, extent: str) -> Iterator[Row]:
    plan, warm = subject.plan(bench, extent), bench.hadoop(subject.at(extent))
    victims = _victims(plan.answer, warm.answer) if warm else _victims(plan.answer)
    yield Row(plan.decide, warm.seconds if warm else None, "Hadoop", bar, victims)


def _later(subject: Subject, bar: float, bench: Bench, extent: str) -> Iterator[Row]:
    cluster = subject.at(extent)
    seconds, victims = in_fresh_process(later_seconds, bench.folder(cluster))
    warm = bench.hadoop(cluster)
    yield Row(seconds, warm.seconds if warm else None, "Hadoop", bar, f"{victims:,}")


def _tenfold(job: str, axis: str, bench: Bench, extent: str) -> Iterator[Row]:
    for policy in tenfold.POLICIES[job]:
        before, after = (
            median(tenfold.seconds(job, policy, tenfold.AXES[axis](size)) for _ in range(repeats))
            for size, repeats in ((TENTH[extent], 5), (10 * TENTH[extent], bench.repeats))
        )
        yield Row(after, before, "a tenth", TIMES_A_TENTH, detail=policy)


def _beside_fair_search(subject: Subject, bench: Bench, extent: str) -> Iterator[Row]:
    plan, warm = subject.plan(bench, extent), bench.hadoop(f"fair-{extent}-busy")
    search = warm.search if warm else None
    yield Row(plan.decide, search, "Hadoop's Fair search", TIMES_FAIR_SEARCH, _victims(plan.answer))


def _larger(subject: Subject, bench: Bench, extent: str) -> Iterator[Row]:
    before, after = (subject.plan(bench, each) for each in (extent, FIVE_TIMES[extent]))
    yield Row(after.decide, before.decide, extent, TIMES_A_FIFTH, _victims(after.answer, before.answer))
    if not subject.leastloss_under and (warm := bench.hadoop(subject.at(FIVE_TIMES[extent]))):
        victims = _victims(after.answer, warm.answer)
        yield Row(after.decide, warm.seconds, "Hadoop", TIMES_HADOOP[subject.cluster], victims)


def _grown(policy: Subject, growth: str, bench: Bench, extent: str) -> Iterator[Row]:
    before, after = (
        policy._replace(cluster=f"{policy.cluster}-{growth}-x{factor}").plan(bench, extent)
        for factor in (1, 5)
    )
    yield Row(after.decide, before.decide, "a fifth", TIMES_A_FIFTH, _victims(after.answer, before.answer))


def _update(bench: Bench, extent: str) -> Iterator[Row]:
    few, many = (in_fresh_process(update_seconds, containers) for containers in (1_000, UPDATED[extent]))
    for changed in few:
        yield Row(many[changed], few[changed], "1,000 containers", TIMES_FEW_CONTAINERS, detail=changed)


def _load(bench: Bench, extent: str) -> Iterator[Row]:
    cluster = f"capacity-{extent}-busy"
    state_file = bench.folder(cluster) / "state.json"
    samples = [in_fresh_process(loading_seconds, state_file) for _ in range(bench.repeats)]
    parsing, loading = map(median, zip(*samples, strict=True))
    yield Row(loading, parsing, "json.loads", TIMES_JSON, detail="library")
    # The command's figure also has its imports, Hadoop's files and the search for repeated keys.
    yield Row(bench.ours(cluster, None).load, parsing, "json.loads", TIMES_JSON, detail="command")


def _memory(bench: Bench, extent: str) -> Iterator[Row]:
    held = in_fresh_process(held_bytes, bench.folder(f"capacity-{extent}-busy") / "state.json")
    yield Row(held, MOST_BYTES, "allowed", 1, unit="B")


_SUBJECTS = {name: Subject(name) for name in TIMES_HADOOP} | LEASTLOSS
ROWS: dict[str, Measure] = {
    **{f"round/{name}": partial(_beside_hadoop, Subject(name), bar) for name, bar in TIMES_HADOOP.items()},
    **{f"round/{name}": partial(_beside_fair_search, subject) for name, subject in LEASTLOSS.items()},
    **{f"later/{name}": partial(_later, Subject(name), bar) for name, bar in LATER_TIMES_HADOOP.items()},
    **{f"defaults/{name}": partial(_beside_fair_search, subject) for name, subject in OWN_DEFAULTS.items()},
    **{f"huge/{name}": partial(_larger, subject) for name, subject in _SUBJECTS.items()},
    **{
        f"{growth}/{name}": partial(_grown, policy, growth)
        for growth in GROWTHS
        for name, policy in POLICIES.items()
    },
    **{f"{job}/{axis}": partial(_tenfold, job, axis) for job in tenfold.JOBS for axis in tenfold.AXES},
    "ledger/update": _update,
    "ledger/load": _load,
    "ledger/memory": _memory,
}
