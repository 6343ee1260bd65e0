"""What must hold for every pairing of entitlement, selector and guards, with own defaults and mixed sizes."""

import itertools
from collections import Counter

import attrs
import pytest

from clusters import kill_times, random_cluster, start_times
from giveway import Cluster, Engine, Node
from giveway.testing import Run, cluster_of, job

pytestmark = pytest.mark.thorough

GUARDS = {"min-runtime": {"seconds": 40}, "budget": {"kills": 3, "period": 100}, "protect": {}}
PAIRINGS = [
    *itertools.product(["capacity", "fair"], ["fifo", "leastloss", "newest"]),
    ("fair", None),
]
SEEDS = range(24)


def world(seed, entitlement, selector, guards):
    queues, nodes, apps, containers = random_cluster(seed, gangs=True)
    apps[0] = attrs.evolve(apps[0], labels={"protected": "yes"})
    plugins = {entitlement: {}, **({selector: {}} if selector else {}), **guards}
    return Run(Engine(plugins, queues=queues), Cluster(nodes, apps, containers))


def is_for_its_own_queue(victim, cluster, decision):
    """Tell whether a victim makes room for another app of its queue, which then loses nothing."""
    app = cluster.app_of(victim.container)
    owed = {
        row.app for row in decision.owed if row.app != app.id and cluster.apps[row.app].queue == app.queue
    }
    if victim.claimant is None:  # fifo frees room for all who are owed, and names none
        return bool(owed)
    return victim.claimant in owed


def check_round(run, now, guards):
    """Run one round, and hold its kills against the cluster as it was when they were ordered."""
    cluster, before = run.cluster, len(run.kills)
    decision = run.step(now)
    killed = [container for _, container in run.kills[before:]]
    for app, count in Counter(container.app for container in killed).items():
        assert not 0 < run.running(app) - count < cluster.apps[app].gang, "a gang is left half dead"

    tree = run.engine.queues(cluster, now)
    due = {share.queue: share.due for share in decision.shares}
    for victim in decision.victims:
        queue = cluster.app_of(victim.container).queue
        if "fair" in run.engine.to_plain()["plugins"]:
            is_above_share = not cluster.queue_usage(queue).used.fits(due[queue])
            assert is_above_share or is_for_its_own_queue(victim, cluster, decision)
        else:
            assert any(
                cluster.queue_usage(queue).used[name] > most
                for name, most in tree.quota(queue).guarantee.items()
            )

    if guards:
        assert all(now - container.started >= 40 and container.app != "app0" for container in killed)
        recent = Counter(cluster.app_of(container).queue for time, container in run.kills if time > now - 100)
        assert max(recent.values(), default=0) <= 3
    return killed


@pytest.mark.parametrize("guards", [{}, GUARDS], ids=["unguarded", "guarded"])
@pytest.mark.parametrize(("entitlement", "selector"), PAIRINGS)
def test_no_guard_gang_or_guarantee_is_broken_and_the_killing_stops(entitlement, selector, guards):
    kills = 0
    for seed in SEEDS:
        run, now = world(seed, entitlement, selector, guards), 0
        for _ in range(40):
            killed = check_round(run, now, guards)
            if not killed and run.decision.wake is None and not run.decision.starts:
                break
            now = now if killed or run.decision.wake is None else run.decision.wake
        else:
            assert selector == "fifo", f"seed {seed} never comes to rest"
        kills += len(run.kills)
    assert kills >= 8


@pytest.mark.parametrize(("entitlement", "selector"), PAIRINGS)
def test_a_queue_that_holds_one_rigid_gang_gives_way(entitlement, selector):
    cluster = cluster_of(8, job("a", runs=8, gang=8), job("b", asks=2))
    plugins = {entitlement: {}, **({selector: {}} if selector else {})}
    run = Run(Engine(plugins, queues={"root.a": {}, "root.b": {}}), cluster).until(300, every=15)
    assert kill_times(run) == [15] * 8
    assert start_times(run, "b") == [15] * 2


@pytest.mark.parametrize(("entitlement", "selector"), PAIRINGS)
def test_under_a_parent_at_its_limit_only_a_sibling_gives_way(entitlement, selector):
    queues = {
        "root.p": {"guarantee": "40%", "limit": "40%"},
        "root.p.x": {},
        "root.p.y": {},
        "root.q": {"guarantee": "10%"},
    }
    cluster = cluster_of(10, job("x", "p.x", runs=4), job("y", "p.y", asks=4), job("q", runs=3))
    plugins = {entitlement: {}, **({selector: {}} if selector else {})}
    run = Run(Engine(plugins, queues=queues), cluster).until(300, every=15)
    assert [container.app for _, container in run.kills] == ["x", "x"]
    assert run.running("y") == 2


@pytest.mark.parametrize(("entitlement", "selector"), PAIRINGS)
def test_idle_room_on_a_cordoned_node_does_not_stand_in_for_a_share(entitlement, selector):
    cluster = cluster_of(8, job("a", runs=8), job("b", asks=8))
    cluster.put(Node("drained", {"slots": 8}, schedulable=False))
    plugins = {entitlement: {}, **({selector: {}} if selector else {})}
    run = Run(Engine(plugins, queues={"root.a": {}, "root.b": {}}), cluster).until(300, every=15)
    assert (run.running("b"), len(run.kills)) == (4, 4)


@pytest.mark.parametrize(("entitlement", "selector"), PAIRINGS)
def test_idle_room_that_a_claim_counts_on_is_not_lent_out(entitlement, selector):
    cluster = cluster_of(8, job("z", runs=5, asks=1), job("a", asks=2, size={"slots": 4}))
    plugins = {entitlement: {}, **({selector: {}} if selector else {})}
    queues = {"root.a": {}, "root.z": {"weight": 0}}
    run = Run(Engine(plugins, queues=queues, grace=30), cluster).until(600, every=30)
    assert run.running("a") == 2
    assert max(kill_times(run)) <= 60
