"""Jobs replayed per CPU second, beside AccaSim's FIFO, and for a tenth of the trace.

python benchmarks/replay_speed.py lcg-head.swf --accasim PYTHON_3_9_WITH_ACCASIM
"""

import argparse
import json
import subprocess
import time
from pathlib import Path

from giveway_simulator import Scenario, load_workload, replay

NODES, CORES = 125, 8


def ours(trace: Path, fraction: float) -> tuple[int, float]:
    """Reading the trace counts, as it does for AccaSim."""
    started = time.process_time()
    workload = load_workload(trace, nodes=NODES, node={"cpu": CORES})
    reading = (time.process_time() - started) * fraction
    policy = {"plugins": {"capacity": {}, "newest": {}}, "queues": workload.queues("work"), "grace": 30}
    scenario = Scenario(name="", policy=policy, nodes=NODES, node=workload.node, checkpoint=1800, restart=120)
    started = time.process_time()
    run = replay(workload.jobs[: round(len(workload.jobs) * fraction)], scenario)
    return run.finished, reading + time.process_time() - started


def accasim(trace: Path, python: Path) -> tuple[int, float]:
    command = [python, Path(__file__).with_name("accasim_fifo.py"), trace, str(NODES), str(CORES)]
    answer = json.loads(subprocess.run(command, capture_output=True, check=True).stdout.splitlines()[-1])
    return answer["jobs"], answer["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path)
    parser.add_argument("--accasim", type=Path, metavar="PYTHON")
    options = parser.parse_args()
    ours(options.trace, 0.01)  # imports the plugins
    results = {"giveway, a tenth": ours(options.trace, 0.1), "giveway": ours(options.trace, 1)}
    if options.accasim:
        results["AccaSim"] = accasim(options.trace, options.accasim)
    for name, (jobs, seconds) in results.items():
        print(f"{name}: {jobs} jobs in {seconds:.1f} s, {jobs / seconds:.0f} a second")


if __name__ == "__main__":
    main()
