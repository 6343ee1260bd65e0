"""The jar and `giveway yarn serve` together, in a real ResourceManager."""

import os
import signal
import time

import pytest
from live_cluster import (
    GIVEWAY,
    GRACE,
    HADOOP,
    INTERVAL,
    LEASTLOSS,
    MONITOR,
    POLICIES,
    PREEMPTED,
    C,
    F,
    is_alive,
    until,
)

from cli_support import answer

# A warning is heard only at the master's next heartbeat.
LEAST_WAIT_MS = 1000 * (GRACE - 1)


def idle(seconds=GRACE + 5 * INTERVAL):
    """Leave time for a kill that must not come."""
    time.sleep(seconds)


def serve_large_requests(cluster, free, start_preempting):
    """Return the kills, and how many of two requests for 6 GiB are served within a minute."""
    small = cluster.fill(launch=True)
    for gib, node in zip(free, cluster.nodes, strict=True):
        for container in small.on(node)[:gib]:
            small.do("release", container=container)
    until(lambda: list(cluster.do("nodes").values()) == [1024 * gib for gib in free])
    start_preempting()
    large = cluster.submit("b", gib=6, count=2)
    end = time.monotonic() + 60
    until(lambda: len(large.containers) == 2 or time.monotonic() > end)
    return small.kills, len(large.containers)


@pytest.mark.parametrize("free", [(0, 0, 0, 0), (0, 1, 2, 3)], ids=["full", "fragmented"])
def test_large_requests_fare_better_than_under_hadoops_own_preemption(cluster, free, capsys):
    kills, served = serve_large_requests(cluster, free, lambda: cluster.serve("--enforce"))
    cluster.reset()
    if cluster.scheduler == "capacity":
        site = {MONITOR: "true", POLICIES: HADOOP}
        hadoop = serve_large_requests(cluster, free, lambda: cluster.configure(site))
    else:
        with cluster.restarted({F + "preemption": "true"}):
            hadoop = serve_large_requests(cluster, free, lambda: None)
    with capsys.disabled():
        print(f"\n{cluster.scheduler} {free}: kills, served: giveway {kills, served}, Hadoop {hadoop}")

    assert served == 2 and kills <= 12
    if any(free):  # Hadoop may hit on the best nodes by chance
        assert kills <= hadoop[0] or hadoop[1] < 2
    else:
        assert kills < hadoop[0]


def test_observing_shows_what_enforcing_then_does(cluster, tmp_path):
    cluster.serve("--journal", tmp_path)
    small, large = cluster.fill(), cluster.submit("b", gib=4, count=2)
    cluster.until_logged("would kill")
    idle()
    assert (small.kills, small.warned, small.blacklist, large.containers) == (0, {}, [], {})
    report = answer("report", tmp_path)
    assert (report["kills"], report["observed"]["kills"]) == (0, 8)

    cluster.configure({})
    until(lambda: not is_alive(cluster.children[0]))
    cluster.serve("--journal", tmp_path, "--enforce")
    large.until_running(2)
    until(lambda: answer("report", tmp_path)["kills"] == 8 and small.blacklist == [])
    assert small.exits == [PREEMPTED] * 8
    assert small.first_loss - small.first_warning >= LEAST_WAIT_MS
    assert answer("simulate", tmp_path, "--workers", 1)


def test_the_claimant_gets_the_room_though_hadoop_would_give_it_back(cluster):
    shares = 'guarantee = "{}%"' if cluster.scheduler == "capacity" else "weight = {}"
    queues = f'[queues."root.a"]\n{shares.format(25)}\n[queues."root.b"]\n{shares.format(75)}\n'
    cluster.serve("--enforce", policy=LEASTLOSS + queues)
    small = cluster.fill()
    small.do("want", count=64)
    large = cluster.submit("b", gib=4, count=6).until_running(6)
    idle()
    assert (small.kills, len(large.containers), small.blacklist) == (24, 6, [])


def test_a_managed_app_survives_the_loss_of_workers(cluster, tmp_path):
    cluster.serve("--enforce")
    managed = cluster.submit("a", master=" ".join([*cluster.java, "Master", "7168", "4", f"{tmp_path}/done"]))
    managed.until_running(5)
    claimant = cluster.submit("b", gib=6, count=1).until_running(1)
    assert (managed.kills, len(managed.containers)) == (1, 4)
    claimant.do("end")
    managed.until_running(5)
    (tmp_path / "done").touch()
    until(lambda: managed.state == "FINISHED")
    assert (managed.outcome, managed.attempts) == (f"SUCCEEDED exits [{PREEMPTED}]", 1)


def test_the_victims_are_spared_when_the_claimant_withdraws(cluster):
    cluster.serve("--enforce", policy=f"grace = {2 * GRACE}\n{LEASTLOSS}")
    small, large = cluster.fill(), cluster.submit("b", gib=4, count=1)
    until(lambda: small.warned)
    large.do("want", count=0)
    idle(2 * GRACE + 5 * INTERVAL)
    assert (small.kills, small.blacklist) == (0, [])


def test_the_queues_change_when_the_resourcemanagers_do(cluster):
    cluster.write_queues(b=5)
    cluster.serve("--enforce")
    small, large = cluster.fill(), cluster.submit("b", gib=4, count=1)
    if cluster.scheduler == "capacity":  # the Fair Scheduler reads its file by itself
        cluster.write_queues(b=50)
    idle()
    assert small.warned == {}
    cluster.write_queues(b=50)
    cluster.do("refresh")
    large.until_running(1)
    assert (small.kills, len(cluster.children)) == (4, 1)


@pytest.mark.parametrize("blow", [signal.SIGSTOP, signal.SIGKILL], ids=["hung", "dead"])
def test_the_next_child_goes_on_with_the_claim(cluster, blow):
    cluster.serve("--enforce", site={"giveway.timeout-ms": 3000})
    small, large = cluster.fill(), cluster.submit("b", gib=4, count=1)
    until(lambda: small.warned)
    [child] = cluster.children
    os.kill(child, blow)
    large.until_running(1)
    until(lambda: small.exits)
    assert not is_alive(child) and len(cluster.children) > 1
    assert (small.kills, cluster.log.count("warning 4 containers")) == (4, 1)
    assert small.first_loss - small.first_warning >= LEAST_WAIT_MS


def test_it_refuses_to_enforce_beside_hadoops_own_preemption(cluster):
    if cluster.scheduler == "capacity":
        site = {POLICIES: f"{GIVEWAY},{HADOOP}", C + "lazy-preemption-enabled": "true"}
        cluster.serve("--enforce", site=site)
        cluster.until_logged(f"cannot enforce: {POLICIES}")
        cluster.until_logged(f"cannot enforce: {C}lazy-preemption-enabled")
    else:
        with cluster.restarted({F + "preemption": "true"}):
            cluster.serve("--enforce")
            cluster.until_logged(f"cannot enforce: {F}preemption")
    assert "observing; nothing is changed" in cluster.log


def test_after_a_failover_no_child_is_left_and_no_kill_comes_early(cluster):
    grace = 3 * GRACE
    cluster.serve("--enforce", policy=f"grace = {grace}\n{LEASTLOSS}")
    small = cluster.submit("a", gib=4, count=8, launch=True).until_running(8)
    until(lambda: len(list(cluster.folder.glob(f"local*/nmPrivate/{small.id}/*/*.pid"))) == 8)
    large = cluster.submit("b", gib=4, count=1)
    until(lambda: small.warned)
    [child], failed_at = cluster.children, time.time()
    cluster.fail_over()
    until(lambda: not is_alive(child))

    large.until_running(1)
    until(lambda: small.exits)
    assert small.exits == [PREEMPTED]
    assert cluster.log.count("warning 1 container") == 2
    assert small.first_loss / 1000 - failed_at >= grace
    assert list(map(is_alive, cluster.children)) == [False, True]
