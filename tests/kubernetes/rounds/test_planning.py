"""Deadlines, caps, gangs and refusals, round by round."""

import pytest

from kube_objects import NOW, affinity, at, node, term
from kube_rounds import GRACE, PATIENCE, Rounds
from kube_workloads import borrowers, claimant, member

SERVICE = {"tier": "service"}


def gang(size, name="g", **more):
    return [member(f"{name}{index}", ("ReplicaSet", name), gang=size, **more) for index in range(size)]


def failing(status, method, *ending, dry_runs_too=True):
    def refuse(called, path, is_dry_run):
        return (
            status
            if called == method and path.endswith(ending) and (dry_runs_too or not is_dry_run)
            else None
        )

    return refuse


@pytest.fixture
def full():
    return Rounds([node(gpus=2)], *borrowers(2), claimant())


def test_a_pod_that_fits_is_pinned_and_ungated():
    rounds = Rounds([node()], claimant()).round()
    assert rounds.running == {"claimant"}
    assert "'metadata.name', 'operator': 'In', 'values': ('n1',)" in str(rounds.pods["claimant"]["spec"])


def test_a_victim_is_warned_evicted_at_its_deadline_and_replaced_by_the_claimant(full):
    assert full.round().warned == {"a1": GRACE} and full.plan.wake == NOW + GRACE
    assert not full.round(after=GRACE - 1).evicted and not full.nominated
    assert full.round(after=1).evicted == ["a1"] and full.nominated == {"claimant": "n1"}
    assert full.round(after=1).gated == {"claimant"} and full.evicted == ["a1"]
    assert full.exit().round().running == {"a2", "claimant"}


def test_a_victim_is_spared_when_its_claimant_leaves(full):
    del full.round().pods["claimant"]
    assert not full.round(after=GRACE).warned and not full.evicted
    assert list(full.events("Spared")) == ["a1"]


def test_a_deadline_that_was_told_is_never_brought_forward(full):
    full.round().set_policy(grace=1)
    assert not full.round(after=GRACE - 1).evicted and full.warned == {"a1": GRACE}
    assert full.round(after=1).evicted == ["a1"]


def test_the_grace_begins_when_the_warning_arrives(full):
    full.refuse = failing(503, "PATCH", "/a1")
    assert not full.round().warned
    full.refuse = lambda *_: None
    assert full.round(after=20).warned == {"a1": 20 + GRACE}
    assert not full.round(after=GRACE - 1).evicted
    assert full.round(after=1).evicted == ["a1"]


def test_a_warning_that_was_removed_is_written_again(full):
    full.round().annotate("a1", {"giveway/evict-at": None})
    assert full.round(after=5).warned == {"a1": GRACE}


def test_an_evicted_pod_gets_no_longer_to_exit_than_the_option_allows():
    rounds = Rounds([node(gpus=2)], *borrowers(2), claimant(), exit_seconds=7).round().round(after=GRACE)
    assert rounds.pods["a1"]["metadata"]["deletionTimestamp"] == at(-7, rounds.now)


def test_a_refused_victim_is_passed_over_for_another(full):
    full.refuse = failing(403, "POST", "/a1/eviction")
    full.round().round(after=GRACE)
    assert list(full.events("PassedOver")) == ["a1"]
    assert full.give_way().evicted == ["a2"] and full.running == {"a1", "claimant"} and not full.warned


def test_a_victim_that_does_not_exit_is_given_up_after_the_patience():
    rounds = Rounds([node(gpus=4)], *borrowers(4), claimant()).round().round(after=GRACE)
    assert list(rounds.round(after=30 + PATIENCE - 1).warned) == ["a1"]
    assert list(rounds.round(after=1).warned) == ["a1", "a2"]


def test_evictions_are_capped_by_round_and_by_hour():
    claimants = [claimant(f"b{number}") for number in range(4)]
    rounds = Rounds([node(gpus=8)], *borrowers(8), *claimants, evictions_per_round=2, evictions_per_hour=3)
    assert list(rounds.round().warned) == ["a1", "a2", "a3"]
    assert len(rounds.round(after=GRACE).evicted) == 2
    assert len(rounds.round(after=1).evicted) == 3
    [waiting] = rounds.exit().round().round(after=3000).gated
    assert "the cap of 3 evictions an hour" in rounds.events("Waiting")[waiting] and not rounds.warned
    assert list(rounds.round(after=600).warned) == ["a4"]


def test_victims_are_counted_together_against_a_disruption_budget():
    service = [member(f"s{number}", on="n1", cost=number, labels=SERVICE) for number in range(3)]
    rounds = Rounds([node(gpus=4)], *service, *borrowers(1), claimant("b1"), claimant("b2"))
    rounds.budget(SERVICE, allowed=1)
    assert set(rounds.round().warned) == {"s0", "a1"}


def test_a_gang_is_admitted_whole_or_not_at_all():
    rounds = Rounds([node(gpus=3)], *borrowers(1), *gang(3))
    assert rounds.round().running == {"a1"}
    del rounds.pods["a1"]
    assert rounds.round().running == {"g0", "g1", "g2"}


def test_a_gang_that_is_larger_than_the_cap_of_a_round_goes_in_one():
    rounds = Rounds([node(gpus=3)], *gang(3, on="n1"), claimant(), evictions_per_round=1)
    assert sorted(rounds.round().round(after=GRACE).evicted) == ["g0", "g1", "g2"]


def test_a_gang_that_is_larger_than_the_hourly_cap_goes_and_uses_the_cap_up():
    gangs = *gang(3, on="n1"), *gang(3, "h", on="n1", cost=1000)
    rounds = Rounds([node(gpus=6)], *gangs, claimant("b1", gpus=3), b=100, evictions_per_hour=2)
    assert sorted(rounds.give_way().evicted) == ["g0", "g1", "g2"]
    rounds.add(claimant("b2"))
    assert not rounds.round(after=3000).warned and "(eviction-cap)" in rounds.events("Waiting")["b2"]
    assert set(rounds.round(after=600).warned) == {"h0", "h1", "h2"}


def test_a_gang_that_is_larger_than_the_hourly_cap_goes_whole_although_an_eviction_fails():
    rounds = Rounds([node(gpus=4)], *gang(4, on="n1"), claimant(gpus=4), b=100, evictions_per_hour=2)
    rounds.refuse = failing(503, "POST", "/g3/eviction", dry_runs_too=False)
    assert len(rounds.round().round(after=GRACE).evicted) == 3
    rounds.refuse = lambda *_: None
    assert len(rounds.round(after=1).evicted) == 4


def test_a_gang_stays_whole_if_one_eviction_would_be_refused():
    rounds = Rounds([node(gpus=2)], *gang(2, on="n1"), claimant())
    rounds.refuse = failing(403, "POST", "/g1/eviction")
    assert not rounds.give_way().evicted and not rounds.warned


def test_a_gang_stays_gated_if_one_admission_would_be_refused():
    rounds = Rounds([node(gpus=2)], *gang(2), member("later", gpus=2, age=1))
    rounds.refuse = failing(422, "PATCH", "/g1")
    assert rounds.round().round(after=1).running == {"later"}


def test_a_gang_whose_admission_was_cut_short_keeps_its_room():
    rounds = Rounds([node(gpus=2)], *gang(2))
    rounds.refuse = failing(503, "PATCH", "/g1", dry_runs_too=False)
    assert rounds.round().running == {"g0"}
    rounds.add(claimant())
    assert rounds.round().running == {"g0"}
    rounds.refuse = lambda *_: None
    assert rounds.round().running == {"g0", "g1"}


def test_a_pod_that_cannot_start_where_it_is_pinned_is_evicted_if_it_has_an_owner():
    stuck = {
        "annotations": {"giveway/node": "n1", "giveway/placed-at": at(10)},
        "schedulingGates": [],
        "affinity": affinity(term("metadata.name", "In", "n1", of="matchFields")),
        "status": {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]},
    }
    rounds = Rounds([node()], member("owned", ("ReplicaSet", "r"), **stuck), member("bare", **stuck))
    assert not rounds.round().evicted
    assert rounds.round(after=PATIENCE).evicted == ["owned"]
