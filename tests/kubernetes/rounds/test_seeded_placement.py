"""On seeded clusters with pools and rules between pods, no start breaks a rule and no eviction is in vain."""

import random
import re
from collections import Counter
from itertools import permutations

import pytest

import kube_hardware as hw
from kube_hardware import HOST, ZONE, host, labelled, places
from kube_objects import GPU
from kube_rounds import Rounds

APPS = ["web", "db", "cache"]
PLUGINS = ["", "[plugins.topology]", "[plugins.backfill]\nafter = 0"]


def rule_for(rng, app):
    other, key = {"app": rng.choice([app, *APPS])}, rng.choice([HOST, ZONE])
    return rng.choice(
        [
            {},
            {"port": 80},
            {"affinity": hw.apart(other, key, namespaceSelector={})},
            {"affinity": hw.near(other, key, namespaceSelector={})},
            {"affinity": hw.prefers("pool", rng.choice("xy"))},
            {"nodeSelector": {"pool": rng.choice("xy")}},
            {
                "topologySpreadConstraints": hw.spread(
                    {"app": app}, key, rng.choice(["DoNotSchedule", "ScheduleAnyway"])
                )
            },
        ]
    )


def jobs(rng, namespace, count):
    for number in range(count):
        job, app, size = f"{namespace}-{number}", rng.choice(APPS), rng.randint(1, 3)
        more = {"annotations": {"giveway/gang": str(rng.choice([0, size]))}, "gpus": rng.randint(1, 2)}
        rule = rule_for(rng, app)
        for index in range(size):
            own = rule if index or rng.random() < 0.8 else rule_for(rng, app)
            yield labelled(f"{job}-{index}", namespace, {"app": app}, job=job, **more, **own)


def check(rounds, started):
    nodes = {node["metadata"]["name"]: node for node in rounds.nodes}
    pods = {name: pod for name, pod in rounds.pods.items() if "nodeName" in pod["spec"]}
    labels = {name: nodes[pod["spec"]["nodeName"]]["metadata"]["labels"] for name, pod in pods.items()}
    used, ports = Counter(), Counter()
    for pod in pods.values():
        [container] = pod["spec"]["containers"]
        used[pod["spec"]["nodeName"]] += int(container["resources"]["requests"][GPU])
        ports[pod["spec"]["nodeName"]] += len(container["ports"])
    assert all(
        used[name] <= int(node["status"]["allocatable"][GPU]) and ports[name] <= 1
        for name, node in nodes.items()
    )

    def terms(name, kind):
        return pods[name]["spec"].get("affinity", {}).get(kind, {}).get(hw.REQUIRED, ())

    def matches(term, name):
        return term["labelSelector"]["matchLabels"] == pods[name]["metadata"]["labels"]

    def is_near(term, name, other):
        return (
            matches(term, other) and labels[name][term["topologyKey"]] == labels[other][term["topologyKey"]]
        )

    for name, other in permutations(pods, 2):
        assert not any(is_near(term, name, other) for term in terms(name, "podAntiAffinity"))
    for name in started:
        assert pods[name]["spec"].get("nodeSelector", {}).items() <= labels[name].items()
        assert all(any(is_near(term, name, other) for other in pods) for term in terms(name, "podAffinity"))
        gang = int(pods[name]["metadata"]["annotations"]["giveway/gang"])
        assert sum(other.startswith(name[:-1]) for other in pods) >= gang


@pytest.mark.parametrize("seed", [*range(12), 178, 206, 398])
def test_starts_obey_the_rules_and_evictions_are_followed_by_their_claimants(seed):
    rng = random.Random(seed)
    nodes = [
        host(f"n{index}", rng.choice([2, 4]), rng.choice("ew"), pool=rng.choice("xy")) for index in range(5)
    ]
    options = {
        "partition_by": rng.choice([None, "pool"]),
        "plugins": rng.choice(PLUGINS),
        "b": rng.choice([50, 90]),
    }
    rounds = Rounds(nodes, *jobs(rng, "team-a", 9), **options)
    claimants = set()
    for step in range(12):
        if step == 3:
            rounds.add(*jobs(rng, "team-b", 3))
        before = rounds.running
        rounds.round(after=30)
        check(rounds, rounds.running - before)
        claimants |= {re.search(r"for \S+/job/(\S+):", note)[1] for note in rounds.events("GaveWay").values()}
        rounds.exit()
    assert not rounds.warned
    assert claimants <= {name.rpartition("-")[0] for name in [*places(rounds), *rounds.evicted]}
