"""A trace small enough to work out on paper.

One node of 8 GPUs, of which the queues a and b are guaranteed 4 each. b fills it at 0 s and 10 s. a asks for
its half at 100 s, so b2 is warned then and killed at 130 s. It starts again when a1 ends, at 330 s.
"""

import csv
import signal

JOBS = [("b1", 0, 1000, 4, "b"), ("b2", 10, 1000, 4, "b"), ("a1", 100, 200, 4, "a")]
CLUSTER = ("--nodes", 1, "--node", "gpu=8", "--queue-by", "team")
COSTS = ("--checkpoint", 0, "--restart", 20)
NEWEST = ("--policy", "capacity+newest", "--guarantees", "equal")


def write_trace(path, jobs=JOBS, unit="gpu"):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "submitted", "duration", unit, "team"), *jobs])
    return path


def heed_ctrl_c():
    """For `preexec_fn`: tests that run in a shell's background would pass on that SIGINT is ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def read_runs(folder):
    with (folder / "runs.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
