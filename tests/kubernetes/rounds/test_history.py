"""What the journal holds of the controller's rounds, whether it enforces or observes."""

import random

import attrs
import pytest

import kube_hardware as hw
from giveway_controller import Journal, decide_again, read_journal, summarize
from kube_objects import affinity, at, node, term
from kube_rounds import GRACE, PATIENCE, Rounds
from kube_workloads import borrowers, claimant, job, member

UNSCHEDULABLE = {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}


@pytest.fixture
def journalled(tmp_path):
    journal = Journal(tmp_path)

    def attach(rounds):
        rounds.journal, rounds.options = journal, attrs.evolve(rounds.options, journal=tmp_path)
        return rounds

    yield attach
    journal.close()


def lines(journal, event):
    return [line for line in read_journal(journal) if line["event"] == event]


def killed(journal):
    return sorted(line["id"].partition("/")[2] for line in lines(journal, "kill"))


def assert_each_round_is_decided_alike(journal):
    rounds = lines(journal, "round")
    assert rounds and all(decide_again(journal, line["round"]).is_same for line in rounds)


@pytest.mark.parametrize("is_observed", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_rounds_with_pools_and_rules_between_pods_can_be_decided_again(
    journalled, tmp_path, seed, is_observed
):
    rng = random.Random(seed)
    nodes = [hw.host(f"n{index}", 2, rng.choice("ew"), pool=rng.choice("xy")) for index in range(4)]

    def pods(namespace, count):
        for number in range(count):
            app = {"app": rng.choice(["web", "db"])}
            apart = {"affinity": hw.apart(app, hw.HOST, namespaceSelector={})}
            rule = rng.choice([{}, {"port": 80}, {"nodeSelector": {"pool": rng.choice("xy")}}, apart])
            yield hw.labelled(f"{namespace}-{number}", namespace, app, **rule)

    rounds = journalled(Rounds(nodes, *pods("team-a", 14), b=90, partition_by="pool")).round()
    rounds.add(*pods("team-b", 5))
    if is_observed:
        rounds.observe()
    for _ in range(5):
        rounds.round(after=GRACE).exit()
    assert killed(tmp_path) and (is_observed or killed(tmp_path) == sorted(rounds.evicted))
    assert any("shown" in line for line in lines(tmp_path, "round")) or not is_observed
    assert_each_round_is_decided_alike(tmp_path)


def test_a_suspension_is_a_kill_of_each_pod(journalled, tmp_path):
    rounds = journalled(Rounds([node(gpus=2)], *job("j", 2, gang=2, on="n1"), claimant()))
    assert rounds.round().round(after=GRACE).round(after=1).suspended == {"j"}
    assert len(killed(tmp_path)) == summarize(tmp_path)["kills"] == 2


def test_the_eviction_of_a_stuck_pod_is_a_kill(journalled, tmp_path):
    stuck = {
        "annotations": {"giveway/node": "n1", "giveway/placed-at": at(10)},
        "schedulingGates": [],
        "affinity": affinity(term("metadata.name", "In", "n1", of="matchFields")),
        "status": UNSCHEDULABLE,
    }
    rounds = journalled(Rounds([node()], member("owned", ("ReplicaSet", "r"), **stuck)))
    rounds.round().round(after=PATIENCE).exit().round(after=1)
    assert [(line["id"], line["code"]) for line in lines(tmp_path, "kill")] == [
        ("team-a/owned", "cannot-start")
    ]
    assert summarize(tmp_path)["kills"] == 1


def test_a_refused_eviction_is_no_kill(journalled, tmp_path):
    rounds = journalled(Rounds([node(gpus=2)], *borrowers(2), claimant()))
    rounds.refuse = lambda method, path, _: 403 if path.endswith("/a1/eviction") else None
    rounds.give_way().give_way()
    assert killed(tmp_path) == rounds.evicted == ["a2"]


@pytest.mark.parametrize("asks", [{}, {"schedulingGates": [], "status": UNSCHEDULABLE}])
@pytest.mark.parametrize("owner", [None, ("ReplicaSet", "r")])
def test_observing_shows_the_one_eviction_that_enforcing_would_make(journalled, tmp_path, asks, owner):
    cheap = member("cheap", owner, on="n1")
    rounds = journalled(Rounds([node(gpus=2)], cheap, *borrowers(1), claimant(**asks))).observe()
    for _ in range(20):
        rounds.round(after=GRACE)
    done = [line.split(",")[0] for line in rounds.would if not line.startswith("would tell")]
    assert done == [
        "would warn team-a/cheap",
        "would evict team-a/cheap",
        "would admit team-b/claimant to n1",
    ]
    assert rounds.running == {"cheap", "a1"} and not rounds.warned
    report = summarize(tmp_path)
    assert (report["kills"], report["observed"]["kills"]) == (0, 1)
    assert not lines(tmp_path, "end") and not lines(tmp_path, "start")


def test_observing_shows_a_victim_spared():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant()).observe().round()
    del rounds.pods["claimant"]
    assert rounds.round(after=GRACE).round(after=1).would.count("would spare team-a/a1") == 1


@pytest.mark.parametrize("asks", [{}, {"affinity": hw.apart({"app": "db"}, hw.HOST)}])
@pytest.mark.parametrize("journal", [None, "journal"])
def test_refusals_are_noted_only_for_a_journal(asks, journal):
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant(**asks), journal=journal).round()
    assert rounds.warned and rounds.plan.asked.call == ("decide" if asks else "step")
    assert (rounds.plan.asked.refusals is None) == (journal is None)
