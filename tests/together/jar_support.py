"""Plays the jar's side of `giveway yarn serve`: it sends what has changed, and carries out the kills."""

import base64
import copy
import json

from giveway_yarn.live import serve

C = "yarn.scheduler.capacity."
P = "yarn.resourcemanager.monitor.capacity.preemption."
POLICIES = "yarn.resourcemanager.scheduler.monitor.policies"
START = 1_800_000_000
GRACE = 15
TIMEOUT = "<defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout>"
KINDS = "nodes", "apps", "containers"


def capacity(b=50, **more):
    queues = {"queues": "a,b", "a.capacity": 100 - b, "b.capacity": b, "a.user-limit-factor": 10}
    properties = {f"{C}root.{key}": str(value) for key, value in queues.items()}
    properties |= {POLICIES: "giveway.yarn.GivewayPolicy", P + "total_preemption_per_round": "1"}
    return {"scheduler": "capacity", "properties": properties | more}


def fair(inside=TIMEOUT, **properties):
    threshold = "<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>"
    file = f"<allocations><queue name='a'/><queue name='b'/>{threshold}{inside}</allocations>"
    return {
        "scheduler": "fair",
        "properties": properties,
        "allocations": base64.b64encode(file.encode()).decode(),
    }


def gib(count):
    return {"memory-mb": 1024 * count}


class Jar:
    """The app `a` fills two nodes of 8 GiB. Its containers have 1 GiB each, and those on n2 are the newer."""

    def __init__(self, conf=None, policy=None, *, max_kills=200, **options):
        self.conf = conf or capacity()
        self.policy = {"plugins": {"leastloss": {}}} if policy is None else policy
        self.now, self.max_kills, self.shared = START, max_kills, []
        self.nodes = {name: {"id": name, "capacity": {**gib(8), "vcores": 8}} for name in ("n1", "n2")}
        self.apps, self.containers = {"a": {"id": "a", "queue": "root.a"}}, {}
        for number in range(16):
            self.start(f"a{number}", "a", f"n{1 + number // 8}", 1, age=1000 - number)
        self.record, self.killed = None, []
        self.restart(**{"enforce": True, **options})

    def restart(self, **options):
        """Begin with a new child, and return its first answer."""
        self.forget()
        self._questions = []
        self._answers = serve(iter(self._questions.pop, None), self._read_policy, **options)
        return self.round(0)

    def forget(self):
        """Let the next question be a first one."""
        self._round, self._sent = 0, {}

    def close(self):
        self._answers.close()

    def start(self, name, app, node, size, age=0, **more):
        started = 1000 * (self.now - age)
        self.containers[name] = {"id": name, "app": app, "node": node, "size": gib(size), "started": started}
        self.containers[name] |= more

    def ask(self, app="b", size=4, count=1, request=(), **more):
        requests = [{"id": "1/0", "size": gib(size), "count": count, **dict(request)}] * bool(count)
        self.apps[app] = {
            "id": app,
            "queue": "root.b",
            "submitted": 1000 * START,
            "requests": requests,
            **more,
        }

    def reap(self):
        """Let the killed containers exit."""
        self.containers = {name: each for name, each in self.containers.items() if not each.get("stopping")}

    def round(self, after=3, *, can_kill=True):
        self.now += after
        self._questions.append(json.dumps(self.question()).encode())
        answer = json.loads(next(self._answers))
        assert (answer["version"], answer["round"]) == (1, self._round)
        assert max(len(answer["kill"]), len(answer["holds"])) <= self.max_kills
        self.record, self.killed = answer.pop("record"), answer["kill"] if can_kill else []
        for name in self.killed:
            self.containers[name]["stopping"] = True
        return {name: answer[name] for name in ("warn", "kill", "holds")}

    def until_kill(self):
        assert self.round()["warn"]
        return self.round(GRACE + 1)

    def question(self):
        self._round += 1
        sent, question = self._sent, {"version": 1, "round": self._round, "now": 1000 * self.now}
        question |= {"max_kills": self.max_kills, "killed": self.killed, "shared_partitions": self.shared}
        if not sent:
            question["record"] = self.record
        if self.conf != sent.get("conf"):
            question["conf"] = self.conf
        for kind in KINDS:
            before, now = sent.get(kind, {}), getattr(self, kind)
            question[kind] = [value for name, value in now.items() if value != before.get(name)]
            question[f"gone_{kind}"] = sorted(before.keys() - now.keys())
        self._sent = copy.deepcopy({name: getattr(self, name) for name in ("conf", *KINDS)})
        return question

    def _read_policy(self):
        if isinstance(self.policy, Exception):
            raise self.policy
        return self.policy
