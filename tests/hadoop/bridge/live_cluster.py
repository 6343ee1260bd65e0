"""A real ResourceManager with four real NodeManagers of 8 GiB, on loopback. The queues a and b are equal."""

import json
import re
import select
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from java_support import HERE, QUICK, java, replace, write_properties

NODES = 4
GRACE = 3
INTERVAL = 0.3
PATIENCE = 120
PREEMPTED = -102

RM = "yarn.resourcemanager."
C = "yarn.scheduler.capacity."
F = "yarn.scheduler.fair."
P = RM + "monitor.capacity.preemption."
PACKAGE = "org.apache.hadoop.yarn.server.resourcemanager."
MONITOR, POLICIES = RM + "scheduler.monitor.enable", RM + "scheduler.monitor.policies"
GIVEWAY = "giveway.yarn.GivewayPolicy"
HADOOP = PACKAGE + "monitor.capacity.ProportionalCapacityPreemptionPolicy"
LEASTLOSS = "[plugins.leastloss]\n"

SITE = {
    RM + "cluster-id": "test",
    RM + "ha.enabled": "true",
    RM + "ha.automatic-failover.enabled": "false",
    RM + "ha.rm-ids": "rm0,rm1",
    RM + "recovery.enabled": "true",
    RM + "work-preserving-recovery.scheduling-wait-ms": 2000,
    RM + "nodemanagers.heartbeat-interval-ms": 200,
    RM + "connect.retry-interval.ms": 200,
    "yarn.client.application-client-protocol.poll-interval-ms": 50,
    "yarn.node-labels.enabled": "true",
    "yarn.scheduler.include-port-in-node-name": "true",
    "yarn.nodemanager.hostname": "localhost",
    "yarn.nodemanager.localizer.address": "localhost:0",
    "yarn.nodemanager.resource.memory-mb": 8192,
    # Too few for the containers, which only the Capacity Scheduler's default calculator overlooks.
    "yarn.nodemanager.resource.cpu-vcores": 4,
    "yarn.nodemanager.container-monitor.enabled": "false",
    "yarn.nodemanager.resource-monitor.interval-ms": 0,
    "yarn.nodemanager.disk-health-checker.enable": "false",
    "yarn.nodemanager.sleep-delay-before-sigkill.ms": 1000,
    "giveway.interval-ms": int(1000 * INTERVAL),
}
# Each scheduler's own preemption has these times too, and may take as much in a round as giveway.
BY_SCHEDULER = {
    "capacity": {
        RM + "scheduler.class": PACKAGE + "scheduler.capacity.CapacityScheduler",
        P + "max_wait_before_kill": 1000 * GRACE,
        P + "monitoring_interval": int(1000 * INTERVAL),
        P + "total_preemption_per_round": 1,
    },
    "fair": {
        RM + "scheduler.class": PACKAGE + "scheduler.fair.FairScheduler",
        F + "waitTimeBeforeKill": 1000 * GRACE,
        "yarn.nodemanager.resource.cpu-vcores": 8,
        "yarn.resource-types": "yarn.io/gpu",
        "yarn.nodemanager.resource-type.yarn.io/gpu": 2,
    },
}


def until(condition, seconds=PATIENCE):
    """Return the first true value of a function."""
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it did not happen in time"
        time.sleep(0.1)
    return value


def is_alive(pid):
    return Path(f"/proc/{pid}").exists()


class App:
    """Each attribute is read afresh from `LiveCluster.status`."""

    def __init__(self, cluster, name):
        self._cluster, self.id = cluster, name

    def __getattr__(self, field):
        return self.do("app")[field]

    def do(self, what, **fields):
        return self._cluster.do(what, app=self.id, **fields)

    def until_running(self, count):
        until(lambda: len(self.containers) == count)
        return self

    def on(self, node):
        return [name for name, place in self.containers.items() if place == node]


class LiveCluster:
    def __init__(self, scheduler, folder, class_path):
        self.scheduler, self.folder, self._apps, self._log_start = scheduler, folder, [], 0
        self._site = SITE | BY_SCHEDULER[scheduler] | _addresses()
        self._site |= {
            "hadoop.tmp.dir": folder / "tmp",
            RM + "fs.state-store.uri": (folder / "store").as_uri(),
            "yarn.node-labels.fs-store.root-dir": (folder / "labels").as_uri(),
            "yarn.node-attribute.fs-store.root-dir": (folder / "attributes").as_uri(),
            "yarn.nodemanager.remote-app-log-dir": folder / "remote",
        }
        self.write_site({})
        self.write_queues()
        self.java = [*java(folder, log_level="WARN"), *QUICK]
        command = [*self.java, "-Xmx1g", "-cp", f"{folder}:{class_path}", "LiveCluster", folder, str(NODES)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def close(self):
        self._process.stdin.close()
        try:
            self._process.wait(PATIENCE)
        finally:
            self._process.kill()

    def do(self, what, **fields):
        print(json.dumps({"do": what, **fields}), file=self._process.stdin, flush=True)
        assert select.select([self._process.stdout], [], [], 3 * PATIENCE)[0], "the cluster hangs"
        line = self._process.stdout.readline()
        assert line, "the ResourceManager has exited"
        return json.loads(line)

    @property
    def nodes(self):
        return list(self.do("nodes"))

    @property
    def log(self):
        """What has been logged during this test."""
        return (self.folder / "hadoop.log").read_bytes()[self._log_start :].decode()

    @property
    def children(self):
        """The ids of the processes that the jar has started during this test."""
        return [int(pid) for pid in re.findall(r"started .* as process (\d+)", self.log)]

    def until_logged(self, text):
        until(lambda: text in self.log)

    def submit(self, queue, gib=1, count=0, **more):
        name = self.do("submit", queue=f"root.{queue}", megabytes=1024 * gib, count=count, **more)
        self._apps.append(App(self, name))
        return self._apps[-1]

    def fill(self, **more):
        """Return an app of the queue a that has the whole cluster."""
        return self.submit("a", 1, 8 * NODES, **more).until_running(8 * NODES)

    def write_site(self, more):
        write_properties(self.folder / "yarn-site.xml", self._site | more)

    def write_queues(self, b=50):
        shares = {"a": 100 - b, "b": b}
        keys = {f"{C}root.{name}.capacity": share for name, share in shares.items()}
        keys |= {C + "root.queues": "a,b", C + "user-limit-factor": 100, C + "maximum-am-resource-percent": 1}
        keys |= {C + "per-node-heartbeat.multiple-assignments-enabled": "false"}  # as under Fair
        write_properties(self.folder / "capacity-scheduler.xml", keys)
        queues = "".join(
            f"<queue name='{name}'><weight>{share}</weight></queue>" for name, share in shares.items()
        )
        replace(
            self.folder / "fair-scheduler.xml",
            f"<allocations>{queues}<defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout>"
            "<defaultFairSharePreemptionThreshold>1</defaultFairSharePreemptionThreshold>"
            "<queueMaxAMShareDefault>-1</queueMaxAMShareDefault></allocations>",
        )

    def configure(self, site):
        self.write_site(site)
        self.do("refresh")

    def start_jar(self, command, site=()):
        self.configure({MONITOR: "true", POLICIES: GIVEWAY, "giveway.command": command, **dict(site)})

    def serve(self, *flags, policy=LEASTLOSS, site=()):
        """Load the jar with the real command."""
        (self.folder / "policy.toml").write_text(policy)
        program = Path(sys.executable).with_name("giveway")
        flags = " ".join(map(str, flags))
        self.start_jar(f"{program} yarn serve --policy {self.folder}/policy.toml {flags}", site)
        self.until_logged("a new policy is in force")

    def start_puppet(self, folder, site=()):
        self.start_jar(f"{sys.executable} -S {HERE}/puppet.py {folder}", site)

    def fail_over(self):
        self.do("failover")
        until(lambda: len(self.nodes) == NODES)

    @contextmanager
    def restarted(self, site):
        """Have a ResourceManager with keys that are read only at its start."""
        self.write_site(site)
        self.fail_over()
        try:
            yield
        finally:
            self.write_site({})
            self.fail_over()

    def reset(self):
        """Unload the jar, end every app, and wait until the cluster is empty."""
        self.write_queues()
        self.configure({})
        while self._apps:
            self._apps.pop().do("end")
        until(lambda: list(self.do("nodes").values()) == [8192] * NODES)
        until(lambda: not any(map(is_alive, self.children)))
        self._log_start = (self.folder / "hadoop.log").stat().st_size


def _addresses():
    """Return a free port of the loopback address for each service of each ResourceManager."""
    with ExitStack() as stack:
        return {
            f"{RM}{service}address.{name}": "localhost:{1}".format(
                *stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()
            )
            for name in ("rm0", "rm1")
            for service in ("", "scheduler.", "resource-tracker.", "admin.", "webapp.")
        }
