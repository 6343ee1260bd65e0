"""Write a journal of a million events for a cluster of 100,000 containers, and time `giveway report` on it.

python benchmarks/journal.py

Times are of the CPU. The exit status is 1 if the report is wrong, or if it takes a minute or 500 MB.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import attrs

from giveway import App, Cluster, Container, Engine, Node, Reason, Victim
from giveway_controller import Journal

NODES, QUEUES, APPS, PER_APP = 4000, 200, 10_000, 10
ROUNDS, REPLACED_APPS, KILLED_APPS = 200, 200, 20  # the last two are of each round
EVENTS, MAX_SECONDS, MAX_MB = 1_000_000, 60, 500
START, STEP = 1_800_000_000, 240
SIZE = {"memory": 4096, "vcores": 1}
REASON = Reason("over-share", "its queue uses more than its share, and another is short of its guarantee")


def app_with_containers(number, now):
    app = App(f"app-{number}", f"root.q{number % QUEUES}", submitted=now - number % 90, restart=30)
    names = range(number * PER_APP, (number + 1) * PER_APP)
    return [app, *(Container(f"c-{name}", app.id, f"n{name % NODES}", SIZE, started=now) for name in names)]


def write(folder):
    """Write the journal, and return the seconds of each kind of round."""
    queues = {f"root.q{number}": {} for number in range(QUEUES)}
    engine = Engine({"capacity": {}, "fifo": {}}, queues=queues)
    cluster = Cluster([Node(f"n{number}", {"memory": 131072, "vcores": 32}) for number in range(NODES)])
    calm = engine.decide(cluster, START)  # the engine's own time is in rounds.py
    cluster.put(*(value for number in range(APPS) for value in app_with_containers(number, START)))

    def timed(journal, now, cluster, killing=()):
        began = time.process_time()
        journal.write(now, cluster, engine, None, calm, enforcing=True, killing=killing)
        for victim in killing:
            journal.confirm(victim.container.id, killed=True)
        assert journal.fault is None, journal.fault
        return time.process_time() - began

    journal, busy = Journal(folder), []
    first = timed(journal, START, cluster)
    for turn in range(ROUNDS):
        now, oldest = START + (turn + 1) * STEP, turn * REPLACED_APPS
        for number in range(oldest, oldest + REPLACED_APPS):
            cluster.remove(cluster.apps[f"app-{number}"])
            cluster.put(*app_with_containers(number + APPS, now))
        killing = [
            Victim(container, "kill", now, f"app-{oldest + APPS + 99}", "fifo", REASON)
            for number in range(oldest + REPLACED_APPS, oldest + REPLACED_APPS + KILLED_APPS)
            for container in cluster.containers_of(f"app-{number}")
        ]
        busy.append(timed(journal, now, cluster, killing))
    quiet = timed(journal, now, cluster)
    parts = cluster.nodes.values(), cluster.apps.values(), cluster.containers.values()
    anew = Cluster(*([attrs.evolve(value) for value in values] for values in parts))
    rebuilt = timed(journal, now, anew)
    journal.close()
    return {
        "the first round": first,
        f"a round in which {REPLACED_APPS * PER_APP:,} containers are replaced": median(busy),
        "a round with no change": quiet,
        "the same, of a cluster that is built anew": rebuilt,
        "the first round after a restart": timed(Journal(folder), now, anew),
    }


def main():
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak memory begins at its parent's, so the writing has a process of its own.
        with ProcessPoolExecutor(1) as pool:
            for what, seconds in pool.submit(write, folder).result().items():
                print(f"writing {what}: {seconds:.3f} s")
        events = size = 0
        for path in Path(folder).glob("*.jsonl"):
            size += path.stat().st_size
            with path.open("rb") as file:
                events += sum(1 for _ in file)
        command = [sys.executable, "-c", "import giveway_cli; giveway_cli.main()", "report", folder]
        with subprocess.Popen([*command, "--json", "--out", folder], stdout=subprocess.PIPE) as process:
            report = json.load(process.stdout)
            usage = os.wait4(process.pid, 0)[2]
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    print(f"reporting {events:,} events, of {size / 1e6:.0f} MB: {seconds:.1f} s and {megabytes:.0f} MB")
    counts = report["kills"], sum(row["arrived"] for row in report["queues"])
    is_right = counts == (ROUNDS * KILLED_APPS * PER_APP, ROUNDS * REPLACED_APPS)
    return 0 if is_right and events >= EVENTS and seconds < MAX_SECONDS and megabytes < MAX_MB else 1


if __name__ == "__main__":
    sys.exit(main())
