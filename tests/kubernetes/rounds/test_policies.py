"""A queue's own grace, a pod's word that it is ready, and elastic apps."""

from kube_objects import node
from kube_rounds import GRACE, Rounds
from kube_workloads import borrowers, claimant, member, ray_pod

READY = {"giveway/ready": "true"}


def test_a_queues_own_grace_is_what_its_pods_are_told():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant(), in_a="grace = 600")
    assert rounds.round().warned == {"a1": 600}
    assert not rounds.round(after=599).evicted
    assert rounds.round(after=1).evicted == ["a1"]


def test_a_queues_own_grace_begins_when_the_warning_arrives():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant(), in_a="grace = 600")
    rounds.refuse = lambda method, path, _: 503 if path.endswith("/a1") else None
    rounds.round().refuse = lambda *_: None
    assert rounds.round(after=20).warned == {"a1": 620}


def test_a_refused_pod_is_left_alone_until_another_has_had_its_long_grace():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant(), in_a="grace = 600")
    rounds.refuse = lambda method, path, _: 403 if path.endswith("/a1/eviction") else None
    rounds.round().round(after=600).round(after=1)
    assert rounds.round(after=599).round(after=1).evicted == ["a2"]


def test_a_warned_pod_that_says_it_is_ready_is_not_waited_for():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant()).round()
    rounds.annotate("a1", READY)
    assert rounds.round(after=1).evicted == ["a1"]


def test_a_pod_that_is_always_ready_is_told_and_then_evicted_at_once():
    rounds = Rounds([node(gpus=1)], member("p", on="n1", annotations=READY), claimant(), b=100)
    assert rounds.round().warned == {"p": 0}
    assert rounds.round(after=1).evicted == ["p"]


def test_a_gang_is_waited_for_until_all_its_pods_are_ready():
    gang = [member(name, ("ReplicaSet", "r"), gang=2, on="n1") for name in ("g0", "g1")]
    rounds = Rounds([node(gpus=2)], *gang, claimant()).round()
    rounds.annotate("g0", READY)
    assert not rounds.round(after=1).evicted
    rounds.annotate("g1", READY)
    assert rounds.round(after=1).evicted == ["g0", "g1"]


def test_a_pod_that_is_spared_is_no_longer_ready():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant()).round()
    rounds.annotate("a1", READY)
    del rounds.pods["claimant"]
    rounds.round(after=1).add(claimant())
    assert rounds.round(after=9).warned == {"a1": 10 + GRACE}


def test_a_bad_word_is_ignored_with_an_event():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant())
    rounds.annotate("a1", {"giveway/ready": "soon"})
    assert rounds.round().warned == {"a1": GRACE}
    assert 'giveway/ready is ignored: expected "true" or "false"' in rounds.events("Ignored")["a1"]


def test_an_elastic_workload_shrinks_before_newer_work_is_lost():
    ray = ray_pod("head", "head", on="n1", age=9000), ray_pod("worker", "worker", on="n1", age=9000)
    rounds = Rounds([node(gpus=3)], *ray, member("newer", on="n1"), claimant())
    assert rounds.give_way().evicted == ["worker"]


def test_an_annotation_makes_any_app_elastic_down_to_its_gang():
    marks = {"annotations": {"giveway/elastic": "true"}, "gang": 2, "on": "n1", "age": 9000}
    pods = [member(f"e{index}", ("ReplicaSet", "e"), **marks) for index in range(3)]
    rounds = Rounds([node()], *pods, member("newer", on="n1"), claimant("b1"), claimant("b2"))
    assert sorted(name[0] for name in rounds.give_way().evicted) == ["e", "n"]
