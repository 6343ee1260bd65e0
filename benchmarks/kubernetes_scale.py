"""The controller on a real API server with 500 full nodes and 5,000 pods: first sync, warnings and memory.

It needs Linux, the extra `kubernetes`, trustme, and the programs of `tox -e kubernetes` on PATH.
"""

import argparse
import os
import re
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

TESTS = Path(__file__).parents[1] / "tests/kubernetes"
sys.path += [str(TESTS), str(TESTS / "live")]

from control_plane import DEPLOY, ControlPlane, until  # noqa: E402
from controller_process import COMMAND  # noqa: E402
from kube_world import PODS, World, seconds  # noqa: E402

NODES, PODS_PER_NODE, PODS_PER_JOB = 500, 10, 5
JOBS = NODES * PODS_PER_NODE // PODS_PER_JOB
STARTS, REQUESTS = 3, 10
TEMPLATE = yaml.safe_load((DEPLOY / "example-job.yaml").read_text())["spec"]["template"]


def pod(job, index, **spec):
    """A pod of the example Job. Its owner does not exist, which nothing that runs here minds."""
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": job, "uid": job, "controller": True}
    metadata = {"name": f"{job}-{index}", "ownerReferences": [owner]}
    return {"metadata": metadata, "spec": TEMPLATE["spec"] | spec}


def fill(world):
    def fill_node(number):
        client = world.plane.client("admin")
        for index in range(number * PODS_PER_NODE, (number + 1) * PODS_PER_NODE):
            body = pod(f"job{index % JOBS}", index, nodeName=f"n{number}", schedulingGates=[])
            body["metadata"]["annotations"] = {"giveway/restart-seconds": str(index % JOBS * 7 % 600)}
            client("POST", PODS.format("team-a"), body)

    for number in range(NODES):
        world.node(f"n{number}", PODS_PER_NODE)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill_node, range(NODES)))


def logged_at(controller, pattern, count=1):
    def times():
        found = re.findall(rf"^(\S+) INFO {pattern}", controller.log, re.MULTILINE)
        return len(found) >= count and found

    return seconds(until(times, 600)[count - 1])


def cpu_seconds(controller):
    fields = Path(f"/proc/{controller.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def first_sync(world):
    began = time.time()
    controller = world.enforce()
    return controller, (logged_at(controller, "in step with") - began, cpu_seconds(controller))


def request_to_warning(world, controller, job, members, gpus):
    """Elapsed and CPU seconds from the creation of the last member to the warning of the last victim."""
    time.sleep(3)  # rounds are at least a second apart, and that wait is not what is measured
    [container] = TEMPLATE["spec"]["containers"]
    for index in range(members):
        body = pod(job, index, containers=[container | {"resources": {"limits": {"nvidia.com/gpu": gpus}}}])
        body["metadata"]["annotations"] = {"giveway/gang": str(members)}
        began, used = time.time(), cpu_seconds(controller)
        world.admin("POST", PODS.format("team-b"), body)
    warned = logged_at(controller, f"warned .* for team-b/job/{job}:", members * gpus)
    used = cpu_seconds(controller) - used
    world.admin("DELETE", PODS.format("team-b"))
    until(lambda: controller.log.count(" spared ") == controller.log.count(" warned "))
    return warned - began, used


def report(name, samples):
    for clock, each in zip(("elapsed", "CPU"), zip(*samples, strict=True), strict=True):
        print(f"{name}, {clock}: median {statistics.median(each):.2f} s, {min(each):.2f} to {max(each):.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", metavar="PYTHON", help="measure the giveway of this Python first")
    baseline = parser.parse_args().baseline
    with tempfile.TemporaryDirectory() as folder, ControlPlane(Path(folder)) as plane:
        for program in "kube-scheduler", "kube-controller-manager":
            plane.kill(program)
        world = World(plane, Path(folder))
        world.policy(grace=600)
        fill(world)
        time.sleep(10)
        print(f"{NODES} nodes, {NODES * PODS_PER_NODE} pods, {JOBS} jobs; {os.cpu_count()} cores")
        try:
            for python in filter(None, [baseline, sys.executable]):
                print(f"\n{python}")
                COMMAND[0] = python
                measure(world)
        finally:
            for controller in world.controllers:
                controller.kill()


def measure(world):
    syncs = []
    for _ in range(STARTS):
        for earlier in world.controllers:
            earlier.process.terminate()
            earlier.process.wait()
        controller, took = first_sync(world)
        syncs.append(took)
    report("process start to first sync", syncs)
    used = cpu_seconds(controller)

    for name, members, gpus in ("one pod of 1 GPU", 1, 1), ("a gang of 8 pods of 8 GPUs", 8, 8):
        jobs = [f"claim{members}x{number}" for number in range(REQUESTS)]
        report(
            f"request to warning, {name}",
            [request_to_warning(world, controller, job, members, gpus) for job in jobs],
        )

    rounds = controller.metric("giveway_round_seconds_count")
    print(f"a round: mean {controller.metric('giveway_round_seconds_sum') / rounds:.3f} s, of {rounds:.0f}")
    print(f"all CPU time since the first sync, by round: {(cpu_seconds(controller) - used) / rounds:.3f} s")
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{controller.process.pid}/status").read_text())[1]
    print(f"peak resident memory: {int(peak) / 1024:.0f} MiB")
    print(f"load average over the last minute: {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
