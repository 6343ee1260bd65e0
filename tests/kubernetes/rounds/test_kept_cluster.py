"""The cluster that the controller keeps is the one that it would build anew, and leads to the same plan."""

import random

import pytest

import kube_hardware as hw
import kube_workloads as kinds
from giveway import InputError
from kube_objects import GPU, at, node
from kube_rounds import GRACE, Rounds, merge
from kube_seeded import PLUGINS, add_workloads

LEAVES = ["", '[queues."root.a.default"]\n[queues."root.a.**"]', 'limit = "60%"']
NODES = [f"n{number}" for number in range(6)]
UNSCHEDULABLE = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}


def contents(cluster):
    return dict(cluster.nodes), dict(cluster.apps), dict(cluster.containers)


def check(rounds):
    kept, anew = rounds.plan, rounds.plan_anew
    assert contents(kept.cluster) == contents(anew.cluster)
    assert contents(kept.asked.cluster) == contents(anew.asked.cluster)
    assert kept.asked.decision.to_plain() == anew.asked.decision.to_plain()
    assert repr(kept.actions) == repr(anew.actions)  # which shows the pods' versions too
    assert (kept.wake, kept.pod_counts, kept.kills) == (anew.wake, anew.pod_counts, anew.kills)
    assert (kept.record.engine, kept.record.budget_waits) == (anew.record.engine, anew.record.budget_waits)


def change_a_pod(rng, rounds):
    name = rng.choice(sorted(rounds.pods))
    pod = rounds.pods[name]
    annotations = {
        "giveway/checkpointed-at": at(rng.choice([-100, -20, 20]), rounds.now),
        "giveway/restart-seconds": rng.choice(["5", "5000", "soon"]),
        "giveway/gang": rng.choice(["0", "2"]),
        "giveway/ready": "true",
    }
    labels = {
        "giveway/queue": rng.choice(["root.a.x", "root.a.x.y"]),
        "giveway/group": "g",
        "topology": "rack",
    }
    match rng.randrange(10):
        case 0:
            del rounds.pods[name]
        case 1:
            rounds.stop(name)
        case 2 if "nodeName" in pod["spec"]:
            pod["status"]["phase"] = rng.choice(["Succeeded", "Failed"])
        case 3 if "giveway/node" in pod["metadata"]["annotations"]:
            pod["spec"].pop("nodeName", None)
            pod["status"] = {"phase": "Pending", **UNSCHEDULABLE}
        case 4 | 5:
            rounds.annotate(name, dict(rng.sample(sorted(annotations.items()), 2)))
        case 6 | 7:
            merge(pod["metadata"]["labels"], dict(rng.sample(sorted(labels.items()), 2)))
        case 8:
            pod["metadata"]["uid"] += "-again"
    pod["metadata"]["resourceVersion"] = str(rng.randrange(10**6))


def change_a_node(rng, rounds):
    name = rng.choice(NODES)
    rounds.nodes = [each for each in rounds.nodes if each["metadata"]["name"] != name]
    if rng.random() < 0.7:
        rounds.nodes.append(hw.host(name, rng.choice([2, 4]), rng.choice("ew"), pool=rng.choice("xy")))
        rounds.nodes[-1]["spec"]["unschedulable"] = rng.random() < 0.2


def change_a_workload(rng, rounds):
    if not rounds.workloads:
        return
    name = rng.choice(sorted(rounds.workloads))
    changes = [{"parallelism": rng.randint(1, 3)}, {"activeDeadlineSeconds": 900}, {"suspend": True}]
    if rng.random() < 0.2:
        del rounds.workloads[name]
    else:
        merge(rounds.workloads[name]["spec"], rng.choice(changes))


def change_something(rng, rounds, step):
    match rng.randrange(12):
        case 0:
            list(add_workloads(rng, rounds, rng.choice(["team-a", "team-b"]), 1, first=10 + step))
        case 1:
            change_a_node(rng, rounds)
        case 2 | 3:
            change_a_workload(rng, rounds)
        case 4:
            rounds.add(kinds.member(f"other{step % 3}", namespace="unmapped", on=rng.choice(NODES)))
        case 5:
            rounds.set_policy(b=rng.choice([50, 90]), plugins=rng.choice(PLUGINS), in_a=rng.choice(LEAVES))
        case 6:
            rounds.relist()
        case _:
            change_a_pod(rng, rounds)


def seeded_rounds(rng):
    nodes = [hw.host(name, rng.choice([2, 4]), rng.choice("ew"), pool=rng.choice("xy")) for name in NODES]
    rounds = Rounds(
        [*nodes, hw.host("c", 0, "e", pool="c")],
        in_a=rng.choice(LEAVES),
        partition_by=rng.choice([None, "pool"]),
        budget_seconds=rng.choice([None, GRACE]),
        autoscale_after=rng.choice([None, None, 0]),
    )
    rounds.budget({"budgeted": ""})
    list(add_workloads(rng, rounds, "team-a", 8))
    rounds.round()
    list(add_workloads(rng, rounds, "team-b", 3))
    # A write that fails leaves a gang partly admitted, or a victim not yet warned.
    rounds.refuse = lambda method, path, is_dry_run: 500 if not is_dry_run and rng.random() < 0.1 else None
    return rounds.observe() if rng.random() < 0.25 else rounds


@pytest.mark.parametrize("seed", range(6))
def test_after_any_changes_it_is_as_if_built_anew(seed):
    rng = random.Random(seed)
    rounds = seeded_rounds(rng)
    rounds.plans_twice = True
    for step in range(12):
        for _ in range(rng.choice([0, 1, 3, 8])):
            change_something(rng, rounds, step)
        check(rounds.round(after=rng.choice([-25, 1, 3, GRACE, GRACE])))
        if rng.random() < 0.7:
            rounds.exit()


def changed_app(rounds, name, after=1):
    """Run a round that must change an app, and return that."""
    before, rounds.plans_twice = contents(rounds.plan.cluster), True
    check(rounds.round(after=after))
    assert contents(rounds.plan.cluster) != before
    return rounds.plan.cluster.apps[name]


def test_a_queue_label_counts_once_the_pod_that_named_its_parent_has_gone():
    pods = [kinds.member(name, on="n1", labels={"giveway/queue": f"root.a.{name}"}) for name in ("x", "x.y")]
    rounds = Rounds([node()], *pods, in_a=LEAVES[1]).round()
    del rounds.pods["x"]
    assert changed_app(rounds, "team-a/pod/x.y").queue == "root.a.x.y"


def test_a_gang_follows_a_job_that_has_no_pod():
    jobs = [*kinds.job_of_jobset("s", "w", 0, 2, on="n1"), kinds.job_of_jobset("s", "w", 1, 2)[0]]
    rounds = Rounds([node()], kinds.jobset("s", {"w": (2, 2)}), *jobs).round()
    rounds.workloads["s-w-1"]["spec"]["parallelism"] = 1
    assert changed_app(rounds, "team-a/jobset/s").gang == 3


def test_an_app_follows_an_owner_that_is_not_its_workload():
    job, pod = kinds.job_of_jobset("s", "w", 0, 1, on="n1")
    job["metadata"]["ownerReferences"] = []
    rounds = Rounds([node()], job, pod).round()
    rounds.workloads["s-w-0"]["spec"]["activeDeadlineSeconds"] = 900
    assert changed_app(rounds, "team-a/jobset/s").duration == 900


@pytest.mark.parametrize(("age", "after"), [(10, -25), (-10, 5)])
def test_a_checkpoint_is_never_later_than_the_clock(age, after):
    pod = kinds.member("p", on="n1", annotations={"giveway/checkpointed-at": at(age)})
    rounds = Rounds([node()], pod).round()
    changed_app(rounds, "team-a/pod/p", after)
    assert rounds.plan.cluster.containers["team-a/p"].checkpointed == rounds.now


def test_a_grant_by_a_leader_whose_clock_was_ahead_counts_when_its_time_comes():
    grant = {"giveway/node": "n1", "giveway/placed-at": at(-10)}
    pod = kinds.member("p", annotations=grant, schedulingGates=[], status=UNSCHEDULABLE)
    rounds = Rounds([node()], pod).round()
    assert not changed_app(rounds, "team-a/pod/p", after=11).requests


def test_a_label_that_was_hidden_for_one_round_comes_back():
    waiting = kinds.claimant(gpus=9, annotations={"giveway/topology": hw.ZONE})
    rounds = Rounds([node()], kinds.member("p", on="n1", labels={"topology": "star"}), waiting).round()
    assert not rounds.plan.cluster.apps["team-a/pod/p"].labels
    del rounds.pods["claimant"]
    assert changed_app(rounds, "team-a/pod/p").labels == {"topology": "star"}


def test_a_round_touches_only_the_apps_that_have_changed():
    rounds = Rounds([node(gpus=4)], *kinds.job("j", 2, on="n1"), *kinds.borrowers(2)).round()
    cluster = rounds.plan.cluster
    before = dict(rounds.mapped_apps)
    rounds.relist()
    rounds.annotate("a1", {"giveway/restart-seconds": "7"})
    assert rounds.round(after=1).plan.cluster is cluster
    assert [name for name, app in rounds.mapped_apps.items() if app is not before[name]] == ["team-a/pod/a1"]
    assert cluster.apps["team-a/pod/a1"].restart == 7


def test_a_round_that_fails_loses_no_change(monkeypatch):
    rounds = Rounds([node(gpus=4)], *kinds.borrowers(2)).round()
    del rounds.pods["a1"]
    rounds.nodes = [node(gpus=3)]

    def refuse(*values):
        raise InputError("refused")

    with monkeypatch.context() as patch, pytest.raises(InputError):
        patch.setattr(type(rounds.plan.cluster), "put", refuse)
        rounds.round(after=1)
    cluster = rounds.round(after=1).plan.cluster
    assert (list(cluster.containers), cluster.free("n1")[GPU]) == (["team-a/a2"], 2)
