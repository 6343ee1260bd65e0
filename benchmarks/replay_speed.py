"""Jobs replayed per CPU second, beside another version of giveway and AccaSim's FIFO, and how that grows.

python benchmarks/replay_speed.py lcg-head.swf --philly philly-jobs.csv --baseline PYTHON --accasim PYTHON
python benchmarks/replay_speed.py --growth

Each replay runs in a process of its own, one after another. Reading the trace counts, as it does for AccaSim.
"""

import argparse
import hashlib
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from giveway_simulator import Job, Scenario, load_workload, replay

NODES, CORES = 125, 8
CLUSTERS = {
    "LCG": ("newest", {"nodes": NODES, "node": {"cpu": CORES}}),
    "Philly": ("leastloss", {"nodes": 80, "node": {"gpu": 8}, "queue_by": "cluster"}),
}


def scenario(selector: str, queues: dict, nodes: int, node: dict) -> Scenario:
    policy = {"plugins": {"capacity": {}, selector: {}}, "queues": queues, "grace": 30}
    return Scenario(name=selector, policy=policy, nodes=nodes, node=node, checkpoint=1800, restart=120)


def trace_replay(name: str, path: str) -> tuple[list[Job], Scenario]:
    selector, options = CLUSTERS[name]
    workload = load_workload(path, **options)
    return list(workload.jobs), scenario(selector, workload.queues("work"), workload.nodes, workload.node)


def made_up_replay(name: str, times: str) -> tuple[list[Job], Scenario]:
    """Return a backlog that arrives all at once, or gangs on a cluster that grows with them."""
    rng, scale = random.Random(1), int(times)
    if name == "backlog":
        count, gap, sizes, nodes = 1000 * scale, 0, [1, 1, 1, 2, 4, 8, 16], 8
    else:
        count, gap, sizes, nodes = 300, 400, [80 * scale, 80 * scale, 160 * scale], 120 * scale
    jobs = [
        Job(
            id=str(number),
            submitted=number * gap,
            duration=rng.uniform(600, 7200),
            size={"gpu": rng.choice(sizes)},
            queue="root." + rng.choice("aabcd"),
        )
        for number in range(count)
    ]
    return jobs, scenario("leastloss", {f"root.{leaf}": {} for leaf in "abcd"}, nodes, {"gpu": 8})


def measure_here(name: str, argument: str) -> dict:
    """Replay in this process. It uses only names that every release has."""
    for selector in "newest", "leastloss":  # imports the plugins
        replay([], scenario(selector, {}, 1, {"gpu": 1}))
    started = time.process_time()
    run = replay(*(trace_replay if name in CLUSTERS else made_up_replay)(name, argument))
    seconds = time.process_time() - started
    stays = repr([(stay.job, stay.node, stay.start, stay.end) for stay in run.stays])
    return {"jobs": run.finished, "seconds": seconds, "stays": hashlib.sha256(stays.encode()).hexdigest()[:8]}


def measure(*command: object) -> dict:
    finished = subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return json.loads(finished.stdout.splitlines()[-1])


def compare(name: str, trace: Path, versions: dict[str, Path], accasim: Path | None) -> None:
    results = {who: measure(python, __file__, "--one", name, trace) for who, python in versions.items()}
    if accasim:
        results["AccaSim"] = measure(
            accasim, Path(__file__).with_name("accasim_fifo.py"), trace, NODES, CORES
        )
    speeds = {who: result["jobs"] / result["seconds"] for who, result in results.items()}
    for who, result in results.items():
        line = (
            f"{name}, {who}: {result['jobs']} jobs in {result['seconds']:.1f} s, {speeds[who]:.0f} a second"
        )
        if who != "giveway":
            line += f"; giveway is {speeds['giveway'] / speeds[who]:.2f} times as fast"
        if who == "baseline":
            line += (
                f", with {'the same' if result['stays'] == results['giveway']['stays'] else 'other'} stays"
            )
        print(line, flush=True)


def show_growth(name: str, versions: dict[str, Path]) -> None:
    for who, python in versions.items():
        small, large = (measure(python, __file__, "--one", name, times)["seconds"] for times in (1, 10))
        print(
            f"{name}, {who}: {small:.2f} s, and {large / small:.1f} times that for ten times as much",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trace", type=Path, nargs="?", help="the LCG trace")
    parser.add_argument("--philly", type=Path, metavar="TRACE")
    parser.add_argument("--growth", action="store_true", help="ten times the backlog, and the gangs' size")
    parser.add_argument("--baseline", type=Path, metavar="PYTHON", help="one that has another giveway")
    parser.add_argument("--accasim", type=Path, metavar="PYTHON", help="Python 3.9 with AccaSim")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(measure_here(*options.one)))
        return
    if not (options.trace or options.philly or options.growth):
        parser.error("give a trace, --philly or --growth")
    versions = {"giveway": Path(sys.executable)} | (
        {"baseline": options.baseline} if options.baseline else {}
    )
    if options.trace:
        compare("LCG", options.trace, versions, options.accasim)
    if options.philly:
        compare("Philly", options.philly, versions, None)
    for name in ("backlog", "gangs") if options.growth else ():
        show_growth(name, versions)


if __name__ == "__main__":
    main()
