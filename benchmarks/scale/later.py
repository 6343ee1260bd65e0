"""A later round of a long-lived host: the same engine, cluster and state, and no reasons to wait."""

import gc
import json
import random
import time
from pathlib import Path
from statistics import median

import attrs

from giveway import Cluster, Engine, Snapshot
from giveway_yarn import read_conf

ROUNDS = 7
REPLACED = 0.01  # of the containers, between two rounds


def later_seconds(folder: Path) -> tuple[float, int]:
    """Return the median time of the rounds after the first, a second apart, and the last one's victims."""
    snapshot = Snapshot.from_plain(json.loads((folder / "state.json").read_bytes()))
    engine, cluster = Engine.from_plain(read_conf(folder / "conf").policy), snapshot.cluster
    rng, times = random.Random(0), []
    gc.disable()  # as in `giveway plan`, and Hadoop's time has no collection either
    decision = engine.decide(cluster, snapshot.now, explain=False)
    for now in (snapshot.now + second for second in range(1, ROUNDS + 1)):
        replace_some(cluster, now, rng)
        started = time.process_time()
        decision = engine.decide(cluster, now, decision.state, explain=False)
        times.append(time.process_time() - started)
    return median(times), len(decision.victims)


def replace_some(cluster: Cluster, now: float, rng: random.Random) -> None:
    """End some workers, and start as many new ones in their places."""
    workers = [each for each in cluster.containers.values() if not each.master and not each.reserved]
    ended = rng.sample(workers, round(REPLACED * len(cluster.containers)))
    cluster.remove(*ended)
    cluster.put(*(attrs.evolve(each, id=f"{each.id}+", started=now) for each in ended))
