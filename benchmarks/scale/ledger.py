"""What it costs to load, hold and update a cluster. Each figure is taken in a fresh process."""

import gc
import json
import multiprocessing
import time
import timeit
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import TypeVar

import attrs

from giveway import App, Cluster, Container, Node, Request, Resource, Snapshot

T = TypeVar("T")
R = TypeVar("R")
UPDATES = 1_000


def in_fresh_process(measure: Callable[[T], R], subject: T) -> R:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measure, subject).result()


def loading_seconds(state_file: Path) -> tuple[float, float]:
    """Return the time of `json.loads`, and that of it and `Snapshot.from_plain` together."""
    text = state_file.read_bytes()
    started = time.process_time()
    plain = json.loads(text)
    parsed = time.process_time()
    _kept_until_timed = Snapshot.from_plain(plain)
    return parsed - started, time.process_time() - started


def held_bytes(state_file: Path) -> int:
    """Return what stays allocated for a loaded cluster once the parsed file is gone."""
    text = state_file.read_bytes()
    tracemalloc.start()
    _kept_until_measured = Snapshot.from_plain(json.loads(text))
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


def update_seconds(containers: int) -> dict[str, float]:
    """Return the time of a change and its undoing, by what is changed. The queues stay as many."""
    size, capacity = Resource(memory=4096, vcores=1), Resource(memory=131072, vcores=64)
    nodes = [Node(f"n{i}", capacity) for i in range(containers // 25)]
    apps = [App(f"app{i}", f"root.q{i % 10}", requests=[Request(size)]) for i in range(containers // 50)]
    running = [
        Container(f"c{i}", apps[i % len(apps)].id, nodes[i % len(nodes)].id, size) for i in range(containers)
    ]
    cluster = Cluster(nodes, apps, running)
    container, app, node = running[containers // 2], apps[len(apps) // 2], nodes[len(nodes) // 2]
    asking_more = attrs.evolve(app, requests=[Request(size, count=2)])
    drained = attrs.evolve(node, schedulable=False)

    def seconds(change: Callable[[], None], restored: Container | App | Node) -> float:
        def there_and_back() -> None:
            change()
            cluster.put(restored)

        return min(timeit.repeat(there_and_back, timer=time.process_time, number=UPDATES)) / UPDATES

    return {
        "container": seconds(lambda: cluster.remove(container), container),
        "app": seconds(lambda: cluster.put(asking_more), app),
        "node": seconds(lambda: cluster.put(drained), node),
    }
