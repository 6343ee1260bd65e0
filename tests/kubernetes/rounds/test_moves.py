"""A small pod moves to make room for a large one, if its replacement is sure to come and to fit."""

import pytest

from kube_hardware import ZONE, places
from kube_objects import affinity, node, term
from kube_rounds import GRACE, Rounds
from kube_workloads import claimant, job, member

OWNER = "ReplicaSet", "r"
IGNORE = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}


def scattered(*objects, second=None):
    """Both teams are within their guarantees, and the claimant needs all of the node that a pod is on."""
    nodes = [node("n1", 4, {ZONE: "east"}), second or node("n2", 4, {ZONE: "west"})]
    fixed = member("fixed", on="n2", gpus=2)
    return Rounds(nodes, fixed, *objects, claimant(gpus=4), plugins="move_within = 3600")


def test_a_pod_that_was_pinned_moves_and_its_replacement_gets_the_held_room():
    rounds = scattered(member("small", OWNER, nodeSelector={"new": "yes"}))
    del rounds.pods["claimant"]
    rounds.nodes[0]["metadata"]["labels"]["new"] = "yes"
    assert places(rounds.round())["small"] == "n1"
    rounds.nodes[1]["metadata"]["labels"]["new"] = "yes"
    rounds.add(claimant(gpus=4))
    assert "it moves to n2" in rounds.round().events("GivingWay")["small"]

    rounds.round(after=GRACE).add(member("rival", gpus=2, age=9000))
    assert rounds.exit().round(after=1).gated == {"rival"}
    rounds.add(member("again", OWNER, nodeSelector={"new": "yes"}))
    assert places(rounds.round(after=1)) == {"fixed": "n2", "again": "n2", "claimant": "n1"}


def test_a_job_moves_by_its_suspension_and_its_room_is_held_while_it_has_no_pod():
    made, pod = job("j", 1, on="n1")
    rounds = scattered(made, pod).round().round(after=GRACE)
    assert rounds.suspended == {"j"}
    rounds.stop("j-0").exit().add(member("rival", gpus=2, age=9000))
    assert not rounds.round(after=1).suspended and rounds.gated == {"rival"}
    rounds.add(member("j-again", ("Job", "j")))
    assert places(rounds.round(after=1)) == {"fixed": "n2", "j-again": "n2", "claimant": "n1"}


@pytest.mark.parametrize(
    "pod",
    [
        member("bare", on="n1"),
        member("step", ("Workflow", "flow"), on="n1"),
        member("picky", OWNER, on="n1", nodeSelector={ZONE: "east"}),
        member(
            "tied", OWNER, on="n1", affinity=affinity(term("metadata.name", "In", "n1", of="matchFields"))
        ),
    ],
    ids=lambda pod: pod["metadata"]["name"],
)
def test_a_pod_stays_if_nothing_replaces_it_or_it_fits_nowhere_else(pod):
    assert not scattered(pod).round().warned


def test_a_pod_stays_off_a_node_whose_taint_it_does_not_tolerate():
    tainted = node("n2", 4, taints=[{"key": "other", "effect": "NoSchedule"}])
    assert not scattered(member("small", OWNER, on="n1"), second=tainted).round().warned


@pytest.mark.parametrize(
    ("spec", "moves"),
    [
        ({"backoffLimit": 0}, False),
        ({"backoffLimit": 0, "podFailurePolicy": {"rules": [IGNORE]}}, True),
        ({"podFailurePolicy": {"rules": [IGNORE | {"action": "FailJob"}]}}, False),
    ],
)
def test_a_pod_stays_if_its_eviction_could_fail_its_job(spec, moves):
    made, pod = job("j", 1, on="n1")
    made["spec"] |= spec
    assert bool(scattered(made, pod).round().warned) == moves


def test_a_disruption_budget_keeps_a_pod_from_moving():
    rounds = scattered(member("small", OWNER, on="n1", labels={"app": "kept"}))
    rounds.budget({"app": "kept"})
    assert not rounds.round().warned
