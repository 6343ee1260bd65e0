"""A Job or a JobSet that goes whole is suspended, and resumed once its pods have gone."""

import pytest

from kube_objects import at, node
from kube_rounds import GRACE, PATIENCE, Rounds
from kube_workloads import claimant, job, job_of_jobset, jobset, member, owned_by, training_job

PODS = ["j-0", "j-1"]


def due(*objects, gpus=2, **options):
    """Return a full node at the deadline of the victims, but before that round."""
    rounds = Rounds([node(gpus=gpus)], *objects, claimant(), **options).round()
    rounds.now += GRACE
    return rounds


@pytest.fixture
def pair():
    return due(*job("j", 2, gang=2, on="n1", labels={"app": "j"}))


def test_a_gang_is_suspended_until_its_pods_have_exited(pair):
    assert pair.round().suspended == {"j"}
    assert pair.events("GaveWay").keys() == set(PODS) and "suspended" in pair.events("GaveWay", "Job")["j"]
    assert pair.round(after=1).stop(*PODS).round(after=20).suspended == {"j"}
    assert not pair.exit().round(after=1).suspended and pair.running == {"claimant"}
    assert not pair.evicted and not pair.workloads["j"]["metadata"]["annotations"]


def test_a_job_that_is_no_gang_is_suspended_only_if_all_its_pods_go():
    pods = job("j", 2, on="n1")
    assert len(due(*pods).round().evicted) == 1
    rounds = due(*pods, claimant("second"), b=100).round()
    assert rounds.suspended == {"j"} and not rounds.evicted


def test_a_jobset_is_suspended_and_not_its_jobs():
    jobs = [*job_of_jobset("set", "w", 0, 1, on="n1"), *job_of_jobset("set", "w", 1, 1, on="n1")]
    rounds = due(jobset("set", {"w": (2, 1)}), *jobs).round()
    assert rounds.suspended == {"set"} and not rounds.evicted


def test_a_group_goes_together_by_suspension_and_eviction():
    group = {"labels": {"giveway/group": "g"}, "gang": 3, "on": "n1"}
    objects = *job("j", 2, **group), member("bare", **group)
    rounds = due(*objects, gpus=3).round()
    assert (rounds.suspended, rounds.evicted) == ({"j"}, ["bare"])

    refused = due(*objects, gpus=3)
    refused.refuse = lambda method, path, _: 403 if path.endswith("/eviction") else None
    assert not refused.round().suspended


@pytest.mark.parametrize(
    "cause", ["budget", "slow exit", "owner", "managedBy", "Kueue", "no right", "unseen", "option"]
)
def test_pods_are_evicted_where_a_suspension_will_not_do(cause):
    made, *pods = job("j", 2, gang=2, on="n1", labels={"app": "j"}, terminationGracePeriodSeconds=30)
    if cause == "owner":
        made["metadata"]["ownerReferences"] = owned_by("Workflow", "flow")
    if cause == "managedBy":
        made["spec"]["managedBy"] = "example.com/other"
    if cause == "Kueue":
        made["metadata"]["labels"] = {"kueue.x-k8s.io/queue-name": "main"}
    options = {"exit_seconds": 29 if cause == "slow exit" else 30, "suspend": cause != "option"}
    rounds = due(*pods, *([] if cause == "unseen" else [made]), **options)
    if cause == "budget":
        rounds.budget({"app": "j"}, allowed=2)
    if cause == "no right":
        rounds.refuse = lambda method, path, _: 403 if "/jobs/" in path else None
    assert rounds.round().evicted == PODS and not rounds.suspended


def test_the_job_of_a_cron_job_is_suspended(pair):
    pair.workloads["j"]["metadata"]["ownerReferences"] = owned_by("CronJob", "nightly")
    assert pair.round().suspended == {"j"}


def test_a_suspension_that_fails_for_a_moment_is_tried_again(pair):
    pair.refuse = lambda method, path, _: 409 if "/jobs/" in path else None
    assert not pair.round().suspended and not pair.evicted
    pair.refuse = lambda *_: None
    assert pair.round(after=1).suspended == {"j"}


def test_pods_that_their_controller_does_not_delete_are_evicted(pair):
    assert not pair.round().round(after=PATIENCE / 2 - 1).evicted
    assert pair.round(after=1).evicted == PODS
    assert not pair.exit().round(after=1).suspended


def test_a_job_is_resumed_although_a_pod_never_exits(pair):
    assert pair.round().stop(*PODS, seconds=30).round(after=30 + PATIENCE - 1).suspended
    assert not pair.round(after=1).suspended


def test_a_job_is_resumed_although_the_record_is_lost(pair):
    pair.round().stop(*PODS).exit().saved = "{}"
    assert not pair.round(after=1).suspended


def test_suspended_pods_count_against_the_hourly_cap():
    rounds = (
        due(*job("j", 2, gang=2, on="n1"), evictions_per_hour=2).round().stop(*PODS).exit().round(after=1)
    )
    rounds.add(member("next", on="n1"), claimant("second"))
    rounds.set_policy(b=100)
    assert "(eviction-cap)" in rounds.round(after=1).events("Waiting")["second"]


def test_a_job_that_its_tenant_suspended_is_left_so(pair):
    pair.set_suspend("j", True, by="kubectl")
    assert pair.round().stop(*PODS).exit().round(after=3600).suspended == {"j"}


def test_a_job_that_its_tenant_suspended_again_is_left_so(pair):
    pair.round().set_suspend("j", False, by="kubectl")
    pair.set_suspend("j", True, by="kubectl")
    assert pair.stop(*PODS).exit().round(after=1).suspended == {"j"}
    assert not pair.workloads["j"]["metadata"]["annotations"]


def test_a_copy_of_our_note_does_not_make_a_suspension_ours():
    [made] = job("j", 0)
    made["metadata"]["annotations"] = {"giveway/suspended-at": at(600)}
    rounds = Rounds([node()], made)
    rounds.set_suspend("j", True, by="kubectl-create")
    assert rounds.round().suspended == {"j"}


def test_a_gated_pod_of_a_suspended_job_is_not_admitted():
    rounds = Rounds([node()], *job("j", 1))
    rounds.set_suspend("j", True, by="kubectl")
    assert rounds.round().gated == {"j-0"} and "is suspended" in rounds.events("Waiting")["j-0"]


@pytest.mark.parametrize("way", ["resumes it", "renews the note"])
def test_a_tenant_cannot_put_off_an_eviction_by_changing_its_job(pair, way):
    for _ in range(3):
        assert not pair.round().evicted
        pair.now += PATIENCE / 6
        if way == "resumes it":
            pair.set_suspend("j", False, by="kubectl")
        else:
            pair.workloads["j"]["metadata"]["annotations"]["giveway/suspended-at"] = at(0, pair.now)
    assert pair.round().evicted == PODS


def test_a_kind_that_is_never_suspended_is_not_written_to():
    made = training_job("PyTorchJob", "t", {"Worker": 1})
    made["metadata"]["annotations"] = {"giveway/suspended-at": "whenever"}
    assert Rounds([node()], made).round().workloads["t"] == made
