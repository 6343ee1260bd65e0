"""A made-up trace, for trying the simulator without one."""

import math
import random

from giveway import InputError
from giveway_simulator._traces import Record, Trace

_SEED = 0
_DAYS = 14
_BURSTS = 420
# Each team's share of the bursts, and how often its jobs ask for each number of GPUs.
_TEAMS = {
    "vision": (4, {1: 8, 2: 4, 4: 3, 8: 1}),
    "language": (2, {1: 4, 2: 2, 4: 3, 8: 3, 16: 1}),
    "speech": (2, {1: 10, 2: 3, 4: 1}),
    "ranking": (2, {1: 6, 2: 4, 4: 2}),
    "robotics": (1, {1: 4, 2: 2, 8: 1}),
}


def synthetic_trace(columns: str | None, queue_by: str | None) -> Trace:
    """Make two weeks of GPU jobs. They come in bursts of alike jobs, as when someone sweeps a parameter."""
    grouping = (queue_by or "team").lower()
    if columns:
        raise InputError("needs a trace whose columns it names", "--columns")
    if grouping not in ("team", "user"):
        raise InputError(f"the synthetic trace has team and user, not {queue_by!r}", "--queue-by")
    rng = random.Random(_SEED)
    records: list[Record] = []
    for team in rng.choices(list(_TEAMS), [share for share, _ in _TEAMS.values()], k=_BURSTS):
        sizes = _TEAMS[team][1]
        (gpus,) = rng.choices(list(sizes), list(sizes.values()))
        user = f"{team}-{rng.randint(1, 4)}"
        owner = team if grouping == "team" else user
        time = rng.uniform(0, _DAYS * 86400)
        typical = rng.lognormvariate(math.log(2 * 3600), 0.9)
        for _ in range(1 + int(rng.expovariate(math.sqrt(gpus) / 9))):
            time += rng.expovariate(1 / 120)
            duration = min(60 + round(typical * rng.lognormvariate(0, 0.5)), 2 * 86400)
            records.append(
                Record(f"job-{len(records) + 1}", round(time), duration, (gpus,), (owner,), user=user)
            )
    return Trace(records=records, dimensions=["gpu"], groupings=[grouping], queues_are_chosen=bool(queue_by))
