import pytest

from core_support import GPU, Rounds, blind, busy, change, codes, end, engine, needy, placing, victims
from giveway import Container


@pytest.fixture(params=[blind, placing])
def freed(request):
    """Two victims were killed at 15, were slow to exit, and are gone at 70."""
    rounds = Rounds(engine(request.param, hold=30), busy(2))
    rounds.at(0)
    assert [hold.expires for hold in rounds.at(15).holds] == [None, None]
    end(rounds.cluster, "c3", "c2")
    rounds.at(70)
    return rounds


def held(decision):
    return sum(hold.size["gpu"] * hold.count for hold in decision.holds)


def test_a_holds_clock_starts_when_its_victim_is_gone(freed):
    decision = freed.at(99)
    assert (held(decision), decision.victims, decision.wake) == (2, (), 100)
    assert held(freed.at(100)) == 0


def test_the_claimant_is_told_that_its_room_is_held(freed):
    assert codes(freed.at(71)) == {"needy": "room-is-held"}


def test_a_hold_shrinks_once_for_each_container_that_starts(freed):
    freed.cluster.put(needy(1), Container("new", "needy", "n1", GPU))
    assert [held(freed.at(now)) for now in (71, 72)] == [1, 1]


def test_a_hold_ends_with_the_request(freed):
    freed.cluster.put(needy(0))
    assert held(freed.at(71)) == 0


def test_a_clock_that_goes_back_does_not_stretch_a_hold(freed):
    assert [hold.expires for hold in freed.at(0).holds] == [30, 30]


@pytest.mark.parametrize("select", [blind, placing])
def test_containers_that_ran_before_use_up_no_hold(select):
    rounds = Rounds(engine(select), busy())
    change(rounds.cluster, "c0", app="needy")
    rounds.at(0)
    end(rounds.cluster, "c3")
    assert held(rounds.at(5)) == 1


@pytest.mark.parametrize(("select", "app"), [(blind, None), (placing, "needy")])
def test_only_a_pick_with_places_names_its_claimant(select, app):
    decision = engine(select).decide(busy(), 0)
    assert [(hold.node, hold.app) for hold in decision.holds] == [("n1", app)]
    assert decision.victims[0].claimant == app


def test_holds_can_be_turned_off():
    assert engine(hold=0).decide(busy(), 0).holds == ()


def test_a_large_victims_surplus_is_held_too_and_stands_with_it():
    rounds = Rounds(engine(placing), busy(2))
    end(rounds.cluster, "c2")
    change(rounds.cluster, "c3", size=GPU * 2)
    assert held(rounds.at(0)) == 2
    decision = rounds.at(15)
    assert (victims(decision), held(decision)) == ({"c3": ("kill", 15)}, 2)


def test_a_place_that_another_has_filled_is_claimed_again(freed):
    freed.cluster.put(Container("squatter", "hog", "n1", GPU, started=71))
    assert victims(freed.at(72)) == {"squatter": ("warned", 87)}


def test_a_hold_can_count_on_the_surplus_of_a_victim_that_is_still_dying():
    rounds = Rounds(engine(placing, grace=0), busy(2, gpus=2))
    end(rounds.cluster, "c0", "c1")
    change(rounds.cluster, "c3", size=GPU * 3)
    assert list(victims(rounds.at(0))) == ["c3", "c2"]
    end(rounds.cluster, "c2")
    assert [hold.expires for hold in rounds.at(1).holds] == [None, 61]


def test_a_hold_ends_when_its_request_changes_size():
    rounds = Rounds(engine(placing, grace=0), busy())
    rounds.at(0)
    end(rounds.cluster, "c3")
    rounds.cluster.put(needy(gpus=9))
    assert rounds.at(1).holds == ()
