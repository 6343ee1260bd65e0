"""A gang shrinks to its minimum and then goes whole; and as a claimant it gets all its places or none."""

import attrs
import pytest

from core_support import BECAUSE, GPU, NO, Rounds, busy, change, end, engine, needy, newest_first, victims
from giveway import Container, Node, PluginError, Resource
from giveway.plugin import Pick, Place, Terms

ALL = ("c0", "c1", "c2", "c3")


def by_trial(round, claim):
    """Take the newest containers, each with all that has to go with it, until the shortfall is met."""
    lack = round.shortfall(claim, "")
    for container in newest_first(round.cluster.containers.values()):
        trial = round.trial()
        if container.size.helps(lack) and trial.add(container) is None:
            yield Pick(trial.victims, BECAUSE)
            lack -= Resource.sum(victim.size for victim in trial.victims)


def by_node(round, claim):
    def find(trial, want):
        branch = trial.branch()
        for container in newest_first(round.cluster.containers_on("n1")):
            if not want.request.size.fits(branch.room("n1")):
                branch.add(container)
        return branch if branch.place(want, "n1") else None

    for _, trial in round.make_room(claim, find):
        yield Pick(trial.victims, BECAUSE, trial.places)


@pytest.fixture(params=[by_trial, by_node])
def select(request):
    return request.param


def with_gang(cluster, app, minimum):
    cluster.put(attrs.evolve(cluster.apps[app], gang=minimum))
    return cluster


def hog_is_a_gang(minimum, asked=1):
    return with_gang(busy(asked), "hog", minimum)


def sparing(*names):
    return lambda container, taken: NO if container.id in names else None


def each(names, phase, time):
    return dict.fromkeys(names, (phase, time))


def picking(cluster, names, places=()):
    return engine(lambda: [Pick([cluster.containers[name] for name in names], BECAUSE, places)])


@pytest.mark.parametrize(
    ("minimum", "asked", "lost"),
    [(1, 3, 3), (2, 1, 1), (2, 2, 2), (2, 3, 4), (3, 2, 4), (4, 1, 4), (5, 1, 4)],
)
def test_a_gang_shrinks_to_its_minimum_and_then_goes_whole(select, minimum, asked, lost):
    rounds = Rounds(engine(select), hog_is_a_gang(minimum, asked))
    assert victims(rounds.at(0)) == victims(rounds.at(14)) == each(ALL[-lost:], "warned", 15)
    assert victims(rounds.at(15)) == each(ALL[-lost:], "kill", 15)


def test_members_on_other_nodes_go_too(select):
    cluster = hog_is_a_gang(5)
    cluster.put(Node("n2", {"cpu": 1}), Container("far", "hog", "n2", {"cpu": 1}))
    assert set(victims(engine(select).decide(cluster, 0))) == {*ALL, "far"}


def test_a_member_that_is_stopping_does_not_count(select):
    cluster = hog_is_a_gang(3, asked=2)
    change(cluster, "c0", stopping=5)
    assert set(victims(engine(select).decide(cluster, 0))) == {"c1", "c2", "c3"}


def test_a_reservation_is_no_member_and_takes_none_with_it():
    cluster = hog_is_a_gang(4)
    cluster.put(Container("r", "hog", "n1", GPU, started=-1, reserved=True))
    assert set(victims(picking(cluster, ["r"]).decide(cluster, 0))) == {"r"}
    with pytest.raises(PluginError, match="of a gang"):
        picking(cluster, ["c3"]).decide(cluster, 0)


def test_a_gang_that_was_shrinking_goes_whole_only_after_a_full_wait(select):
    rounds = Rounds(engine(select), hog_is_a_gang(3))
    assert victims(rounds.at(0)) == {"c3": ("warned", 15)}
    rounds.cluster.put(needy(2))
    assert victims(rounds.at(9)) == {"c3": ("warned", 15), **each(ALL[:3], "warned", 24)}
    assert victims(rounds.at(15)) == {"c3": ("kill", 15), **each(ALL[:3], "warned", 24)}
    end(rounds.cluster, "c3")
    assert victims(rounds.at(24)) == each(ALL[:3], "kill", 24)


def test_the_rest_does_not_die_before_the_member_that_the_gang_was_shrunk_by():
    def select(round):
        yield Pick([round.cluster.containers["c3"]], BECAUSE, not_before=50)
        yield Pick([round.cluster.containers[name] for name in ALL[:3]], BECAUSE)

    assert victims(engine(select).decide(hog_is_a_gang(3, asked=2), 0)) == each(ALL, "warned", 50)


def test_members_die_together_though_one_was_warned_earlier(select):
    rounds = Rounds(engine(select), hog_is_a_gang(3))
    rounds.at(0)
    with_gang(rounds.cluster, "hog", 4)
    assert victims(rounds.at(9)) == victims(rounds.at(15)) == each(ALL, "warned", 24)
    assert victims(rounds.at(24)) == each(ALL, "kill", 24)


def test_a_warned_gang_that_gains_a_member_only_shrinks(select):
    rounds = Rounds(engine(select), hog_is_a_gang(4))
    rounds.at(0)
    rounds.cluster.put(Node("n2", {"cpu": 1}), Container("late", "hog", "n2", {"cpu": 1}, started=9))
    assert victims(rounds.at(9)) == {"c3": ("warned", 15)}
    assert victims(rounds.at(15)) == {"c3": ("kill", 15)}


def test_a_guard_on_one_member_spares_all(select):
    decision = engine(select).decide(hog_is_a_gang(4), 0, rule=sparing("c0"))
    assert (victims(decision), [waiting.reason.code for waiting in decision.waiting]) == ({}, ["no"])


def test_a_guard_on_one_member_lets_the_gang_shrink_but_no_more(select):
    decision = engine(select).decide(hog_is_a_gang(2, asked=4), 0, rule=sparing("c0"))
    assert set(victims(decision)) == {"c2", "c3"}


@pytest.mark.parametrize("firm", [True, False])
def test_a_guard_that_comes_after_the_warning_spares_all(select, firm):
    rounds = Rounds(engine(select, Terms(firm=firm)), hog_is_a_gang(4))
    assert set(victims(rounds.at(0))) == set(ALL)
    assert victims(rounds.at(15, rule=sparing("c0"))) == {}


def test_a_guard_sees_the_earlier_members_as_taken(select):
    decision = engine(select).decide(
        hog_is_a_gang(4), 0, rule=lambda _, taken: NO if len(taken) > 2 else None
    )
    assert victims(decision) == {}


@pytest.mark.parametrize(("minimum", "picked"), [(4, ALL[3:]), (4, ALL[1:]), (2, ALL[1:])])
def test_a_pick_that_leaves_a_gang_half_dead_is_refused(minimum, picked):
    cluster = hog_is_a_gang(minimum)
    with pytest.raises(PluginError, match="would leave 'c0' of a gang that can make no progress") as caught:
        picking(cluster, picked).decide(cluster, 0)
    assert caught.value.plugin == "select"


def test_a_pick_that_gives_a_gang_too_few_places_is_refused():
    cluster = with_gang(busy(3), "needy", 3)
    place = Place("needy", cluster.apps["needy"].requests[0], "n1", 2)
    with pytest.raises(PluginError, match="the gang 'needy' needs places for 3 members at once"):
        picking(cluster, ALL[2:], [place]).decide(cluster, 0)


def test_a_gang_gets_room_for_all_its_members_or_nothing_dies():
    cluster = with_gang(busy(3), "needy", 3)
    decision = engine(by_node).decide(cluster, 0, rule=sparing("c0"))
    assert (len(decision.victims), sum(hold.count for hold in decision.holds)) == (3, 3)
    assert victims(engine(by_node).decide(cluster, 0, rule=sparing("c0", "c1"))) == {}


def test_all_who_were_warned_for_a_gang_are_spared_if_it_can_no_longer_fit():
    rounds = Rounds(engine(by_node), with_gang(busy(3), "needy", 3))
    assert len(victims(rounds.at(0))) == 3
    assert victims(rounds.at(15, rule=sparing("c0", "c1"))) == {}


def test_a_gang_needs_places_only_for_the_members_that_it_lacks():
    cluster = with_gang(busy(2), "needy", 3)
    change(cluster, "c0", app="needy")
    assert set(victims(engine(by_node).decide(cluster, 0))) == {"c2", "c3"}


def test_a_gang_starts_only_when_all_its_victims_have_gone():
    rounds = Rounds(engine(by_node), with_gang(busy(2), "needy", 2))
    rounds.at(0)
    rounds.at(15)
    end(rounds.cluster, "c3")
    assert not rounds.engine.place(rounds.cluster, 16, rounds.state).starts
    end(rounds.cluster, "c2")
    (start,) = rounds.engine.place(rounds.cluster, 17, rounds.state).starts
    assert sum(place.count for place in start.places) == 2


def test_a_warned_gang_is_spared_if_the_claimant_leaves(select):
    rounds = Rounds(engine(select), hog_is_a_gang(4))
    rounds.at(0)
    rounds.cluster.put(needy(0))
    assert victims(rounds.at(15)) == {}


@pytest.mark.parametrize("claimant_leaves", [True, False])
def test_a_kill_is_seen_through_once_it_is_no_longer_needed(select, claimant_leaves):
    rounds = Rounds(engine(select), hog_is_a_gang(4))
    rounds.at(0)
    rounds.at(15)
    end(rounds.cluster, "c3")
    rounds.cluster.put(needy(0))
    if claimant_leaves:
        rounds.cluster.remove(rounds.cluster.apps["needy"])
    else:
        rounds.cluster.put(Container("new", "needy", "n1", GPU, started=16))
    assert victims(rounds.at(18)) == victims(rounds.at(21)) == each(ALL[:3], "kill", 15)
