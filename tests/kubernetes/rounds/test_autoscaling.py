"""A pod that needs a new node is shown to an autoscaler, within its queue's limit."""

import pytest

from kube_objects import GPU, node
from kube_rounds import Rounds
from kube_workloads import borrowers, claimant, job, member

AFTER = 60


def limit(gpus):
    return f'limit = {{ "{GPU}" = {gpus} }}'


def full(*objects, **more):
    return Rounds([node(gpus=2)], *borrowers(2), *objects, **{"autoscale_after": AFTER, **more})


def exposed(rounds):
    return rounds.pods.keys() - rounds.gated - rounds.running - rounds.stopping


def test_by_default_a_pod_without_room_stays_gated():
    assert full(member("p"), autoscale_after=None).round().gated == {"p"}


def test_a_pod_without_room_is_ungated_after_its_wait_and_not_pinned():
    rounds = full(member("p", age=0))
    assert not exposed(rounds.round().round(after=AFTER - 1))
    assert exposed(rounds.round(after=1)) == {"p"} and "affinity" not in rounds.pods["p"]["spec"]
    assert list(rounds.events("NeedsNode")) == ["p"]


def test_a_pod_that_no_node_could_hold_is_ungated():
    assert exposed(full(member("large", gpus=8), member("picky", nodeSelector={"new": "yes"})).round()) == {
        "large",
        "picky",
    }


def test_a_pod_for_which_room_is_being_made_stays_gated():
    assert not exposed(full(claimant()).round())


def test_only_so_many_are_ungated_as_the_limit_leaves_room_for():
    rounds = full(*(member(f"p{age}", age=age) for age in (900, 800, 700)), in_a=limit(4))
    assert exposed(rounds.round().round(after=AFTER)) == {"p900", "p800"}


def test_a_limit_as_a_percentage_is_of_the_nodes_that_there_are():
    nodes = [node("n1", 2), node("n2", 2, taints=[{"key": "other", "effect": "NoSchedule"}])]
    rounds = Rounds(nodes, *borrowers(2), member("p1"), member("p2"), in_a='limit = "75%"', autoscale_after=0)
    assert exposed(rounds.round()) == {"p1"}


@pytest.mark.parametrize(("most", "expected"), [(4, set()), (5, {"j-0", "j-1", "j-2"})])
def test_a_gang_is_ungated_whole_or_not_at_all(most, expected):
    assert exposed(full(*job("j", 3, gang=3), in_a=limit(most)).round()) == expected


def test_a_gang_that_lacks_pods_stays_gated():
    assert not exposed(full(*job("j", 2, gang=3)).round())


def test_an_ungated_pod_keeps_its_part_of_the_limit():
    rounds = full(member("large", gpus=4), in_a=limit(7)).round()
    rounds.nodes.append(node("n2", 3))
    rounds.add(member("small1"), member("small2"))
    assert rounds.round().running == {"a1", "a2", "small1"}
    rounds.add(claimant(gpus=2))
    assert "claimant" in rounds.round().running and not rounds.warned
    assert "pods that await a new node" in rounds.events("Waiting")["small2"]
