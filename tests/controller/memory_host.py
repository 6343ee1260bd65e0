"""A whole host in memory, and a clock that moves only when the loop sleeps."""

import threading
import time
from contextlib import contextmanager, nullcontext
from unittest import mock

import attrs
from prometheus_client import CollectorRegistry

from giveway import App, Cluster, Container, Engine, Node, Request
from giveway_controller.live import Action, Caps, HostError, Plan, Record, run

START = 1_800_000_000
GRACE = 10
GPU = {"gpu": 1}


def policy(b=50):
    queues = {"root.a": {"guarantee": f"{100 - b}%"}, "root.b": {"guarantee": f"{b}%"}}
    return {
        "grace": GRACE,
        "dimensions": ["gpu"],
        "plugins": {"capacity": {}, "leastloss": {}},
        "queues": queues,
    }


class MemoryHost:
    """Queue A holds all of a node with four GPUs. `calls` has each save, kill and message, in order."""

    def __init__(self, *, gang=False, per_round=20, per_hour=200):
        self.cluster = Cluster([Node("n1", {"gpu": 4, "slots": 9})])
        for number in range(1, 5):
            app = App("a", "root.a", gang=4) if gang else App(f"a{number}", "root.a", restart=1000 * number)
            self.cluster.put(app, Container(f"a{number}", app.id, "n1", GPU, started=START - 100))
        self.policy, self.stored, self.calls = policy(), "{}", []
        self.is_held = self.is_live = self.can_save = True
        self.kill = self.remove
        self.registry = None
        self._caps = {"per_round": per_round, "per_hour": per_hour}
        self._now, self._pretended = START, set()

    def ask(self, name, count=1):
        self.cluster.put(App(name, "root.b", [Request(GPU, count)], submitted=self._now))

    def remove(self, name, confirm):
        self.cluster.remove(self.cluster.containers[name])
        self.calls.append(("kill", name))
        confirm(name, True)

    @property
    def killed(self):
        return [name for kind, name in self.calls if kind == "kill"]

    def metric(self, name, **labels):
        return self.registry.get_sample_value(f"giveway_{name}", labels)

    def pause(self, seconds):
        self._now += seconds

    def run(self, script, *, enforce=True, **options):
        """Run the loop beside a generator, which yields the seconds to let pass, until that ends."""
        stop, due, real_sleep = threading.Event(), self._now, time.sleep
        thread = threading.current_thread()

        def sleep(seconds):
            nonlocal due
            if threading.current_thread() is not thread:
                return real_sleep(seconds)
            self._now += 0.25
            if self._now >= due:
                wait = next(script, None)
                due = self._now + (wait or 0)
                if wait is None:
                    stop.set()

        self.registry = CollectorRegistry()
        with mock.patch.multiple(time, sleep=sleep, time=lambda: self._now, monotonic=lambda: self._now):
            options = {"listen": ("127.0.0.1", 0), "registry": self.registry, **options}
            run(self, lambda: self.policy, stop, enforce=enforce, **options)

    # What the loop calls

    def adopt(self, policy):
        self._engine = Engine.from_plain(policy)
        return []

    def connect(self):
        return nullcontext("memory")

    def check(self):
        pass

    def lock(self, identity):
        return nullcontext(lambda: self.is_held)

    def load(self, identity):
        return Record.from_json(self.stored)

    def save(self, record):
        if not self.can_save:
            raise HostError("the store is full")
        self.stored = record.to_json()
        self.calls.append(("save", None))

    @contextmanager
    def watch(self, changed):
        yield lambda: self.is_live

    def observe(self):
        return self._copy() if self.is_live else None

    def _copy(self, without=()):
        containers = [each for each in self.cluster.containers.values() if each.id not in without]
        return Cluster(self.cluster.nodes.values(), self.cluster.apps.values(), containers)

    def plan(self, seen, last, now):
        record = (last or Record()).model_copy(deep=True)
        record.prune(seen.containers, now)
        shown, state = self._copy(without=self._pretended), record.state()
        caps = Caps(cluster=shown, record=record, now=now, uid_of=str, **self._caps)
        decision = self._engine.step(shown, now, state, rule=caps.rule)
        record.engine = decision.state.to_plain()
        due = {}
        for victim in decision.victims:
            if victim.phase == "kill":
                due.setdefault(victim.container.app, []).append(victim)
        batches = caps.first(due.values(), len)
        record.evictions |= {victim.container.id: now for batch in batches for victim in batch}
        actions = [
            *(
                Action("kill", ("kill", [each.container.id for each in batch]), kills=batch)
                for batch in batches
            ),
            *(Action("start", ("start", start.app)) for start in decision.starts),
            *(Action("tell", ("tell", each.app), topic=each.app) for each in decision.waiting),
        ]
        return Plan(
            record=record,
            actions=actions,
            cluster=seen,
            shown=shown,
            engine=self._engine,
            state=state,
            decision=decision,
            call="step",
            wake=decision.wake,
        )

    def apply(self, action, record, confirm):
        match action:
            case "kill", names:
                for name in names:
                    try:
                        self.kill(name, confirm)
                    except PermissionError:
                        record.pass_over(name, self._now, 600)
                        del record.evictions[name]
                        confirm(name, False)
                        raise HostError(f"{name} may not be killed") from None
            case "start", name:
                app = attrs.evolve(self.cluster.apps[name], requests=())
                self.cluster.put(app, Container(name, name, "n1", GPU, started=self._now))
            case _:
                self.calls.append(action)

    def pretend(self, action, record, now):
        if action[0] == "kill":
            self._pretended.update(action[1])
        return ["would {} {}".format(*action)]

    def was_killed(self, container, started):
        return container in self.killed
