"""The journal of an installed controller that is killed twice, against what the API server saw."""

from control_plane import until
from helm_release import JOURNAL

from cli_support import answer
from giveway_controller import read_journal
from kube_objects import GPU, asking

WITH_PORT = [
    asking({}, image="none", resources={"limits": {GPU: 1}}, ports=[{"containerPort": 80, "hostPort": 80}])
]


OPTIONS = ["--lease-seconds=3", "--evictions-per-round=1"]


def patched_jobs(world):
    """The Jobs that the controller changed. It does so only to suspend and to resume them."""
    changed = (write["objectRef"] for write in world.writes() if "dryRun" not in write["requestURI"])
    return [each["name"] for each in changed if each["resource"] == "jobs"]


def test_the_report_counts_what_the_api_server_saw_although_the_controller_is_killed_twice(release):
    world, journal, start = release.world, release.journal, release.start
    world.policy(grace=2, b=90)
    world.node(gpus=8)
    world.fill("team-a", *(f"a{number}" for number in range(6)))
    world.job("team-a", "pair", 2, gang=2)
    release.install(policy=world.policy_file.read_text(), enforce=True, journal=JOURNAL, extraArgs=OPTIONS)
    first = start()
    until(lambda: len(world.running("team-a")) == 8)
    pair = [name for name in world.running("team-a") if name.startswith("pair-")]

    world.submit("team-b", "port", containers=WITH_PORT)
    world.job("team-b", "three", 3, gang=3)
    world.submit("team-b", "b1")
    world.submit("team-b", "b2")
    until(world.warned)
    first.kill()
    second = start()
    until(world.evicted)
    second.kill()
    third = start()
    until(lambda: len(world.running("team-b")) == 6)
    until(lambda: third.metric("giveway_queue_usage", queue="root.b", dimension=GPU) == 6)
    assert third.metric("giveway_queue_evictions_total") >= third.log.count(" evicted team-a/")
    assert third.metric("giveway_journal_sound") == 1
    third.process.terminate()
    assert third.process.wait(60) == 0

    assert len(world.evicted()) >= 4 and set(patched_jobs(world)) == {"pair"}
    kills = [line for line in read_journal(journal) if line["event"] == "kill"]
    assert sorted(kill["id"].removeprefix("team-a/") for kill in kills) == sorted([*world.evicted(), *pair])
    assert answer("report", journal)["kills"] == len(world.evicted()) + len(pair)
    for number in {kill["round"] for kill in kills}:
        again = answer("report", journal, "--round", number)
        assert again["same"] and again["again"]
    [replay] = answer("simulate", journal, "--workers", 1)["policies"]
    assert replay["finished"] >= 10
