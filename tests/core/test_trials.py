"""What a selector sees: the candidates of a claim, and what is taken."""

import pytest

from core_support import GPU, NO, QUEUES, busy, change, owes, seen_round
from giveway import App, Container, Engine, Node, Request
from giveway.plugin import Pick


def serve(cluster, selector):
    return Engine({"owes": owes(selector=selector)}, queues=QUEUES).decide(cluster, 0)


@pytest.mark.parametrize("bystanders", [0, 100], ids=["most are candidates", "few are"])
def test_candidates_are_the_running_containers_of_the_sources_and_room_comes_first(bystanders):
    cluster, seen = busy(), []
    change(cluster, "c0", reserved=True)
    change(cluster, "c1", stopping=-1000, size=GPU * 2)
    cluster.put(Node("roomy", GPU), Node("far", GPU, partition="big"), App("bystander", "root.a"))
    cluster.put(Container("c4", "hog", "far", GPU))
    cluster.put(*(Container(f"b{n}", "bystander", "n1", {}) for n in range(bystanders)))
    serve(cluster, lambda round, claim: seen.append(round.candidates(Request(GPU))) or ())

    [candidates] = seen
    found = [(node, sorted(each.id for each in containers)) for node, containers in candidates.items()]
    assert found == [("roomy", []), ("n1", ["c2", "c3"])]
    assert (len(candidates), "far" in candidates, candidates.get("far")) == (2, False, None)


def test_a_trials_totals_follow_what_is_picked_meanwhile():
    totals = []

    def select(round, claim):
        trial = round.trial()
        trial.add(round.cluster.containers["c0"])
        totals.append(trial.taken.queue_usage("root.b").used)
        yield Pick([round.cluster.containers["c1"]], NO)
        totals.append(trial.taken.queue_usage("root.b").used)

    serve(busy(), select)
    assert totals == [GPU, GPU * 2]


def test_a_master_takes_along_what_still_runs_of_its_app():
    cluster = busy()
    change(cluster, "c2", master=True)
    change(cluster, "c1", stopping=50)
    cluster.put(Container("place", "hog", "n1", GPU, reserved=True))
    taken, containers = seen_round(cluster).taken, cluster.containers
    assert [each.id for each in taken.dying_with([containers["c2"]])] == ["c2", "c0", "c3"]
    assert [each.id for each in taken.dying_with([containers["c3"]])] == ["c3"]
