"""A pick that counts on the room of another pick's victim, which goes later than its own.

On a node of four GPUs, `slow` has three and `quick` one. `first` is served from `slow`, and `second` from
what that leaves over and from `quick`.
"""

import attrs

from giveway import App, Cluster, Container, Node, Request
from pairing_support import PAIRINGS, gpus, killed_apps, pairings, run_of

QUEUES = {
    "root.slow": {"guarantee": "0%", "weight": 0},
    "root.quick": {"guarantee": "0%", "weight": 0},
    "root.owed": {"guarantee": gpus(4)},
}


def started(plugins, grace, *, is_ready=False):
    apps = [
        App("slow", "root.slow"),
        App("quick", "root.quick"),
        App("first", "root.owed", [Request(gpus(2))]),
    ]
    containers = [Container("slow", "slow", "n1", gpus(3)), Container("quick", "quick", "n1", gpus(1))]
    queues = QUEUES | {"root.slow": QUEUES["root.slow"] | {"grace": grace}}
    run = run_of(plugins, queues, Cluster([Node("n1", gpus(4))], apps, containers))
    run.step(0)
    run.cluster.put(App("second", "root.owed", [Request(gpus(2))], submitted=1))
    run.cluster.put(attrs.evolve(run.cluster.containers["quick"], ready=is_ready))
    return run


@pairings(PAIRINGS)
def test_its_victim_waits_for_the_longer_grace(plugins):
    for is_ready in False, True:
        run = started(plugins, 600, is_ready=is_ready).until(700, every=20)
        assert [time for time, _ in run.kills] == [600, 600]
        assert run.running("first") == run.running("second") == 1


@pairings(PAIRINGS)
def test_its_hold_outlasts_a_slow_exit(plugins):
    run = started(plugins, 15)
    run.step(1)
    run.cluster.put(attrs.evolve(run.cluster.containers["slow"], stopping=600))
    assert killed_apps(run.until(590, every=20)) == {"quick": 1}
