"""Tenants cannot defeat a guarantee, and no pod waits without being told why."""

import random

import pytest

from kube_objects import GATE, NOW, at, node
from kube_rounds import GRACE, Rounds
from kube_workloads import borrowers, claimant, job, member

KEPT = {"app": "kept"}
WAIT = 300


def squatted(*others, gpus=2, **options):
    """A team that is guaranteed nothing fills the node, under a budget that allows no eviction."""
    pods = [member(f"s{number}", on="n1", cost=1000 * number, labels=KEPT) for number in (1, 2)]
    rounds = Rounds([node(gpus=gpus)], *pods, *others, claimant(), b=100, **options)
    rounds.budget(KEPT)
    return rounds


def test_by_default_a_budget_holds_for_ever_and_the_claimant_is_told():
    rounds = squatted().round().round(after=10**6)
    assert not rounds.warned and "disruption budget team-a/budget" in rounds.events("Waiting")["claimant"]


def test_a_borrowers_budget_holds_only_for_the_stated_time():
    rounds = squatted(budget_seconds=WAIT).round()
    assert rounds.plan.wake == NOW + WAIT
    assert not rounds.round(after=WAIT - 1).warned
    assert rounds.round(after=1).warned == {"s1": WAIT + GRACE}
    assert rounds.round(after=GRACE).deleted == ["s1"]
    assert "DisruptionTarget" in str(rounds.pods["s1"]["status"])
    assert rounds.exit().round(after=1).running == {"s2", "claimant"}

    rounds.add(claimant("next"))
    assert not rounds.round(after=1).round(after=WAIT - 1).warned


def test_a_budget_holds_while_another_pod_can_go_instead():
    rounds = squatted(member("dear", on="n1", cost=80_000), gpus=3, budget_seconds=0)
    assert rounds.round().give_way().evicted == ["dear"] and not rounds.deleted


def test_a_budget_holds_for_a_team_within_its_guarantee():
    rounds = squatted(budget_seconds=0)
    rounds.set_policy(b=0)
    assert not rounds.round().give_way().warned and rounds.gated == {"claimant"}


def test_lifting_a_budget_for_a_moment_does_not_restart_its_time():
    rounds = squatted(budget_seconds=WAIT).round()
    rounds.budgets.clear()
    assert rounds.round(after=WAIT - 10).warned
    rounds.budget(KEPT, name="another")
    assert not rounds.round(after=5).warned
    assert rounds.round(after=5).round(after=GRACE).deleted == ["s1"]


def test_a_job_whose_budget_no_longer_holds_is_suspended():
    rounds = Rounds(
        [node(gpus=1)], *job("j", 1, on="n1", labels=KEPT), claimant(), b=100, budget_seconds=WAIT
    )
    rounds.budget(KEPT)
    assert rounds.round().round(after=WAIT).round(after=GRACE).suspended == {"j"}


def test_without_the_right_to_delete_a_pod_is_passed_over_unmarked():
    rounds = squatted(budget_seconds=WAIT)
    rounds.refuse = lambda method, *_: 403 if method == "DELETE" else None
    assert "403" in rounds.round().round(after=WAIT).round(after=GRACE).events("PassedOver")["s1"]
    assert "DisruptionTarget" not in str(rounds.pods["s1"])


def test_a_pod_cannot_shed_its_warning_by_changing_its_workload():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant()).round()
    rounds.pods["a1"]["metadata"]["labels"] = {"ray.io/cluster": "new", "ray.io/node-type": "worker"}
    assert rounds.round(after=GRACE).evicted == ["a1"]


def test_a_gated_pod_of_a_namespace_that_is_not_mapped_is_told_and_counted():
    rounds = Rounds([node()], *job("j", 2, namespace="team-c")).round()
    assert "no --map for team-c" in rounds.events("Unmapped")["j-0"]
    assert rounds.events("Unmapped", "Job")["j"].startswith("pod j-0 and 1 more: ")
    assert rounds.plan.pod_counts == {("", "unmapped"): 2} and rounds.gated == {"j-0", "j-1"}
    assert "team-c" in rounds.plan.remarks[0]


def test_a_pod_with_another_gate_is_told_so():
    rounds = Rounds([node()], member("p", schedulingGates=[GATE, {"name": "own"}])).round()
    assert "also has the gate own" in rounds.events("Waiting")["p"]


def test_a_pod_that_kube_scheduler_turns_down_is_told_so():
    status = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}
    grant = {"giveway/node": "n1", "giveway/placed-at": at(90)}
    rounds = Rounds([node()], member("p", annotations=grant, schedulingGates=[], status=status)).round()
    assert "kube-scheduler will not bind it" in rounds.events("Waiting")["p"]


def test_an_ordered_stateful_set_with_a_gang_is_told_why_it_never_starts():
    rounds = Rounds([node()], member("db-0", ("StatefulSet", "db"), gang=3)).round()
    assert "podManagementPolicy is Parallel" in rounds.events("Waiting")["db-0"]
    assert "podManagementPolicy is Parallel" in rounds.events("Waiting", "StatefulSet")["db"]


def test_a_job_that_is_smaller_than_its_gang_is_told_so():
    rounds = Rounds([node()], *job("j", 2, gang=3)).round()
    assert "team-a/job/j runs only 2 at a time" in rounds.events("Waiting", "Job")["j"]


def test_an_event_names_the_settings_that_decide_a_wait():
    rounds = Rounds([node(gpus=2)], *borrowers(2), member("more")).round()
    assert 'queues."root.a".guarantee' in rounds.events("Waiting")["more"]


def test_a_workload_is_told_what_its_pods_go_through():
    replicas = [member(f"r{index}", ("ReplicaSet", "r"), gang=2, on="n1") for index in range(2)]
    rounds = Rounds([node(gpus=2)], *replicas, claimant()).round()
    assert rounds.events("GivingWay", "ReplicaSet")["r"].startswith(
        "pod r0 and 1 more: it will be evicted at "
    )
    del rounds.pods["claimant"]
    assert list(rounds.round(after=1).events("Spared", "ReplicaSet")) == ["r"]
    rounds.add(claimant())
    assert list(rounds.give_way().events("GaveWay", "ReplicaSet")) == ["r"]


@pytest.mark.parametrize("seed", range(30))
def test_every_pod_that_stays_gated_is_told_why_and_so_is_its_job(seed):
    draw = random.Random(seed)
    limit = draw.choice(["", 'limit = "75%"'])
    rounds = Rounds([node("n1", 4), node("n2", 2)], in_a=limit)
    for number in range(6):
        pods, namespace = draw.randint(1, 3), draw.choice(["team-a", "team-a", "team-b", "team-c"])
        gang, gpus = draw.choice([None, pods, pods + 1]), draw.choice([1, 1, 2, 5])
        rounds.add(*job(f"j{number}", pods, gang=gang, gpus=gpus, namespace=namespace))
        rounds.forget_events()
        rounds.round(after=GRACE / 2)
        gated = {name for name in rounds.gated if name[:2] not in rounds.suspended}
        assert gated <= {*rounds.events("Waiting"), *rounds.events("Unmapped")}
        assert {name[:2] for name in gated} <= {
            *rounds.events("Waiting", "Job"),
            *rounds.events("Unmapped", "Job"),
        }
