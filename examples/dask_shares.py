"""Shares the threads of a Dask cluster between queues, as a plugin of Dask's scheduler.

    client.register_plugin(Shares(engine))
    with dask.annotate(queue="root.web"):
        futures = client.map(work, items)

Each worker is a node, each thread a slot, and each task an app. Dask cannot stop a running task, so a long
one calls `give_way_if_asked` whenever it could start afresh. The plugin overwrites a task's own `workers=`.
"""

import time
from typing import Any

from distributed import Reschedule, Scheduler, SchedulerPlugin, get_client, get_worker
from tornado.ioloop import PeriodicCallback

from giveway import App, Cluster, Container, Engine, Node, Request, State

SLOT = {"slots": 1}


class Shares(SchedulerPlugin):
    """Keeps each task back until the engine starts it. One that names no known leaf is in `default`."""

    def __init__(self, engine: Engine, default: str = "root.default") -> None:
        self.engine, self.default, self.state = engine, default, State()
        self.leaves = engine.queues(Cluster(apps=[App("any", default)]), 0).leaves
        self.since: dict[Any, float] = {}  # when each task began to wait or to run

    async def start(self, scheduler: Scheduler) -> None:
        self.scheduler, self.timer = scheduler, PeriodicCallback(self.run_round, 100)
        self.timer.start()

    async def close(self) -> None:
        self.timer.stop()

    def transition(self, key: Any, start: str, finish: str, *args: Any, **kwargs: Any) -> None:
        self.since.pop(key, None)
        if (
            finish == "waiting"
        ):  # Dask parks a task in `no-worker` if the one worker that it may use is absent.
            self.scheduler.set_restrictions({key: "giveway-has-not-started-it"})
            self.scheduler.tasks[key].loose_restrictions = False

    def run_round(self) -> None:
        scheduler, now = self.scheduler, time.time()
        workers = scheduler.workers.values()
        tasks = {repr(task.key): task for each in workers for task in each.processing}
        tasks |= {repr(task.key): task for task in scheduler.unrunnable}
        nodes = [Node(w.address, {"slots": w.nthreads}, schedulable=w in scheduler.running) for w in workers]
        cluster = Cluster(nodes)
        for name, task in tasks.items():
            queue, since = str((task.annotations or {}).get("queue")), self.since.setdefault(task.key, now)
            requests = [] if task.processing_on else [Request(SLOT)]
            cluster.put(App(name, queue if queue in self.leaves else self.default, requests, submitted=since))
            if task.processing_on:
                cluster.put(Container(name, name, task.processing_on.address, SLOT, started=since))

        decision = self.engine.step(cluster, now, self.state, explain=False)
        self.state = decision.state
        due = [victim.container.id for victim in decision.victims if victim.phase == "kill"]
        scheduler.set_metadata(["giveway"], due)
        for start in decision.starts:
            key = tasks[start.app].key
            scheduler.set_restrictions({key: start.places[0].node})
            scheduler.transitions({key: "processing"}, stimulus_id=f"giveway-{now}")


def give_way_if_asked() -> None:
    """Within a task: if the engine wants its thread, end the task and have Dask run it again later."""
    if repr(get_worker().get_current_task()) in get_client().get_metadata(["giveway"], []):
        raise Reschedule
