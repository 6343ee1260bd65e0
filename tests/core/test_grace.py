"""A queue's own grace, and victims that are ready to go before theirs is over."""

import attrs
import pytest

from core_support import Rounds, blind, busy, change, end, engine, placing, victims
from giveway import App, InputError
from giveway.plugin import Terms


def with_graces(graces):
    return {"root.a": {}, "root.b": {}} | {queue: {"grace": grace} for queue, grace in graces.items()}


@pytest.mark.parametrize("select", [blind, placing])
@pytest.mark.parametrize(
    ("graces", "kill_at", "setting"),
    [
        ({"root.b": 600}, 700, 'queues."root.b".grace'),
        ({"root": 600}, 700, "queues.root.grace"),
        ({"root": 600, "root.b": 5}, 105, 'queues."root.b".grace'),
        ({"root.a": 600}, 115, "grace"),
    ],
)
def test_a_victim_has_the_grace_of_its_nearest_queue(select, graces, kill_at, setting):
    (victim,) = engine(select, queues=with_graces(graces)).decide(busy(), 100).victims
    assert (victim.kill_at, str(victim.reason.settings[0])) == (kill_at, setting)


def test_a_queues_grace_overrides_a_claims_wait():
    decision = engine(terms=Terms(wait=50), queues=with_graces({"root.b": 0})).decide(busy(), 100)
    assert victims(decision) == {"c3": ("kill", 100)}


def test_a_queues_grace_is_checked_and_written_back():
    with pytest.raises(InputError, match=r"root\.b.*grace.*0 or more"):
        engine(queues=with_graces({"root.b": -1}))
    written = engine(queues=with_graces({"root": 9})).to_plain()["queues"]
    assert (written["root"], written["root.b"]) == ({"grace": 9}, {})


@pytest.mark.parametrize("select", [blind, placing])
@pytest.mark.parametrize("terms", [Terms(), Terms(firm=False)])
def test_a_warned_container_goes_once_it_is_ready(select, terms):
    rounds = Rounds(engine(select, terms, grace=600), busy())
    assert victims(rounds.at(100)) == {"c3": ("warned", 700)}
    change(rounds.cluster, "c3", ready=True)
    decision = rounds.at(130)
    assert (victims(decision), [event.kind for event in decision.events]) == ({"c3": ("kill", 130)}, ["kill"])


def test_being_ready_makes_no_victim():
    cluster = busy()
    change(cluster, "c0", ready=True)
    assert victims(engine().decide(cluster, 100)) == {"c3": ("warned", 115)}


def test_a_ready_victim_does_not_wait_for_the_others_nor_hurry_them():
    rounds = Rounds(engine(placing, grace=600), busy(gpus=2))
    rounds.at(100)
    change(rounds.cluster, "c3", ready=True)
    assert victims(rounds.at(130)) == {"c3": ("kill", 130), "c2": ("warned", 700)}
    again = rounds.at(131)
    assert (victims(again), again.events) == ({"c3": ("kill", 130), "c2": ("warned", 700)}, ())
    end(rounds.cluster, "c3")
    decision = rounds.at(132)
    assert (victims(decision), [hold.app for hold in decision.holds]) == ({"c2": ("warned", 700)}, ["needy"])


def test_a_gang_goes_early_only_when_all_its_members_are_ready():
    rounds = Rounds(engine(placing, grace=600), busy())
    rounds.cluster.put(App("hog", "root.b", gang=4))
    rounds.at(100)
    for name in "c1", "c2", "c3":
        change(rounds.cluster, name, ready=True)
    assert set(victims(rounds.at(110)).values()) == {("warned", 700)}
    change(rounds.cluster, "c0", ready=True)
    assert victims(rounds.at(120)) == dict.fromkeys(["c0", "c1", "c2", "c3"], ("kill", 120))


def test_a_spare_member_of_a_gang_goes_when_it_is_ready_itself():
    rounds = Rounds(engine(placing, grace=600), busy())
    rounds.cluster.put(App("hog", "root.b", gang=3))
    rounds.at(100)
    change(rounds.cluster, "c3", ready=True)
    assert victims(rounds.at(110)) == {"c3": ("kill", 110)}


def test_a_ready_master_waits_for_its_workers():
    cluster = busy()
    cluster.put(attrs.evolve(cluster.containers["c3"], master=True, ready=True))
    assert victims(engine(placing).decide(cluster, 100)) == {"c3": ("warned", 115)}
