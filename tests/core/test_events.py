"""What a host is told has changed from one decision to the next."""

import pytest

from core_support import BECAUSE, Rounds, busy, change, end, engine, needy, placing, plugin, through_json
from giveway import Container
from giveway.plugin import Release, Terms


def events(decision):
    return [(event.kind, event.container.id) for event in decision.events]


@pytest.fixture
def rounds():
    return Rounds(engine(placing), busy())


def test_a_warning_and_a_kill_are_each_told_once(rounds):
    told = [events(rounds.at(now)) for now in (0, 5, 15, 16)]
    assert told == [[("warned", "c3")], [], [("kill", "c3")], []]


def test_an_event_brings_its_victim(rounds):
    decision = rounds.at(0)
    assert [event.victim for event in decision.events] == list(decision.victims)


@pytest.mark.parametrize("earlier", [[0], [0, 15]], ids=["warned", "to be killed"])
def test_a_victim_that_is_no_longer_needed_is_spared(rounds, earlier):
    for now in earlier:
        rounds.at(now)
    rounds.cluster.put(needy(count=0))
    [event] = rounds.at(15).events
    assert (event.kind, event.container.id, event.victim) == ("spared", "c3", None)
    assert events(rounds.at(16)) == []


@pytest.mark.parametrize("earlier", [[0], [0, 15]], ids=["warned", "to be killed"])
@pytest.mark.parametrize("still_asked", [1, 0])
def test_a_stopping_victim_is_not_spared(rounds, earlier, still_asked):
    for now in earlier:
        rounds.at(now)
    change(rounds.cluster, "c3", stopping=30)
    rounds.cluster.put(needy(count=still_asked))
    decision = rounds.at(15)
    assert (decision.victims, events(decision)) == ((), [])


def test_a_victim_that_has_exited_is_not_spared(rounds):
    rounds.at(0)
    end(rounds.cluster, "c3")
    assert events(rounds.at(5)) == []


def test_a_container_restarted_under_its_old_id_is_warned_anew(rounds):
    rounds.at(0)
    change(rounds.cluster, "c3", started=4)
    assert events(rounds.at(5)) == [("warned", "c3")]


def test_a_new_time_is_a_new_warning(rounds):
    rounds.at(0)
    rounds.engine = engine(placing, grace=100)
    [event] = rounds.at(5).events
    assert (event.kind, event.victim.kill_at) == ("warned", 100)


def test_a_kill_that_becomes_a_warning_again_is_first_withdrawn():
    cluster = busy()
    first = engine(placing, grace=0).decide(cluster, 0)
    cluster.put(needy(id="another"))
    assert events(engine(placing).decide(cluster, 1, first.state)) == [("spared", "c3"), ("warned", "c3")]


def test_becoming_killable_is_no_event():
    rounds = Rounds(engine(terms=Terms(lazy=True)), busy())
    rounds.at(0)
    decision = rounds.at(15)
    assert ([victim.phase for victim in decision.victims], events(decision)) == (["killable"], [])


def test_a_cancelled_reservation_is_a_kill():
    cluster = busy()
    cluster.put(reservation := Container("r", "hog", "n1", {"gpu": 1}, reserved=True))
    releases = engine(more={"select": plugin(select=lambda: [Release(reservation, BECAUSE)])})
    assert events(releases.decide(cluster, 0)) == [("kill", "r")]


def test_events_go_on_after_a_restart(rounds):
    saved = through_json(rounds.at(0).state)
    assert events(engine(placing).decide(busy(count=0), 5, saved)) == [("spared", "c3")]
