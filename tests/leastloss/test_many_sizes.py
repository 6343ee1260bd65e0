"""Requests of many sizes share a search, and each still gets the cheapest victims."""

import random
from itertools import combinations

import pytest

from giveway import App, Cluster, Container, Engine, Node, Request
from giveway.plugin import Claim, Source, hookimpl

NOW = 10_000


class OwesAll:
    @hookimpl
    def giveway_claims(self, round):
        wants = [want for app in round.cluster.asking_by_leaf["root.owed"] for want in round.all_wants(app)]
        return [Claim("all", wants, [Source(["hog"])])]


def cluster_of(rng, dimensions, unit):
    def size(least, most, unit=1):
        return {name: unit * rng.randint(least // unit, most // unit) for name in dimensions}

    nodes, containers = [], []
    for n in range(30):
        here = [
            Container(f"c{n}-{i}", "hog", f"n{n}", size(100, 400, unit), started=rng.uniform(0, NOW))
            for i in range(4)
        ]
        idle = size(0, 150)
        nodes.append(Node(f"n{n}", {name: idle[name] + sum(c.size[name] for c in here) for name in idle}))
        containers += here
    waiting = [App(f"w{i:02}", "root.owed", [Request(size(160, 900))]) for i in range(30)]
    return Cluster(nodes, [App("hog", "root.hog"), *waiting], containers)


def cheapest_in_turn(cluster):
    """Try every set of victims on every node, for one app after another."""
    total, claimants = cluster.partitions[""], {}
    free = {node: dict(cluster.free(node)) for node in cluster.nodes}
    loss = {
        c.id: max(c.size[name] / total[name] for name in total) * (NOW - c.started)
        for c in cluster.containers.values()
    }
    for app in sorted(cluster.asking):
        size, options = cluster.apps[app].requests[0].size, []
        for node in cluster.nodes:
            left = [each for each in cluster.containers_on(node) if each.id not in claimants]
            for victims in (each for count in range(len(left) + 1) for each in combinations(left, count)):
                room = {d: free[node].get(d, 0) + sum(c.size[d] for c in victims) - size[d] for d in total}
                if min(room.values()) >= 0:
                    options.append((sum(loss[c.id] for c in victims), node, victims, room))
        if options:
            _, node, victims, room = min(options, key=lambda option: option[:2])
            free[node] = room
            claimants |= {victim.id: app for victim in victims}
    return claimants


@pytest.mark.parametrize("unit", [1, 100])
@pytest.mark.parametrize("dimensions", [["memory"], ["cpu", "memory"]])
@pytest.mark.parametrize("seed", range(3))
def test_each_size_gets_the_cheapest_victims_that_are_left(seed, dimensions, unit):
    cluster = cluster_of(random.Random(seed), dimensions, unit)
    queues = {"root.hog": {}, "root.owed": {}}
    decision = Engine({"all": OwesAll(), "leastloss": {}}, queues=queues, grace=0).decide(cluster, NOW)
    assert {victim.container.id: victim.claimant for victim in decision.victims} == cheapest_in_turn(cluster)
