"""Grace is 15 s and patience 60 s. `Rounds` also checks each round against a state restored from JSON."""

import pytest

from core_support import (
    GPU,
    NO,
    QUEUES,
    Rounds,
    blind,
    busy,
    change,
    end,
    engine,
    needy,
    owes,
    placing,
    plugin,
    victims,
)
from giveway import Container, Engine, Node
from giveway.plugin import Terms

LOOSE = Terms(firm=False, lapse=30)


@pytest.fixture(params=[blind, placing])
def warned(request):
    """c3 was warned at 100."""
    rounds = Rounds(engine(request.param), busy())
    assert victims(rounds.at(100)) == {"c3": ("warned", 115)}
    return rounds


@pytest.fixture
def killed(warned):
    assert victims(warned.at(115)) == {"c3": ("kill", 115)}
    return warned


def test_a_warning_keeps_its_time(warned):
    decision = warned.at(114)
    assert (victims(decision), decision.wake) == ({"c3": ("warned", 115)}, 115)


def test_without_grace_the_kill_is_at_once():
    assert victims(engine(grace=0).decide(busy(), 5)) == {"c3": ("kill", 5)}


def test_a_firm_warning_stands_though_a_better_victim_appears(warned):
    change(warned.cluster, "c0", started=110)
    assert victims(warned.at(115)) == {"c3": ("kill", 115)}


@pytest.mark.parametrize("news", [needy(0), Node("n2", GPU), Node("n1", GPU * 5)])
def test_a_victim_that_is_no_longer_needed_is_spared(warned, news):
    warned.cluster.put(news)
    decision = warned.at(115)
    assert (decision.victims, decision.holds, decision.wake) == ((), (), None)


def test_one_that_was_spared_gets_a_whole_new_wait(warned):
    warned.cluster.put(needy(0))
    warned.at(105)
    warned.cluster.put(needy(1))
    assert victims(warned.at(110)) == {"c3": ("warned", 125)}


def test_a_veto_moves_the_warning(warned):
    decision = warned.at(115, rule=lambda container, _: NO if container.id == "c3" else None)
    assert victims(decision) == {"c2": ("warned", 130)}


@pytest.mark.parametrize("select", [blind, placing])
@pytest.mark.parametrize(("count", "gpus"), [(2, 1), (1, 2)])
def test_only_as_many_die_as_are_still_needed(select, count, gpus):
    rounds = Rounds(engine(select), busy(count, gpus))
    assert list(victims(rounds.at(0))) == ["c3", "c2"]
    end(rounds.cluster, "c0")
    assert victims(rounds.at(15)) == {"c3": ("kill", 15)}


def test_renewals_count_against_a_sources_amounts():
    def paced(gpus):
        return Engine({"owes": owes(amounts={"": GPU * gpus}), "select": plugin(select=blind)}, queues=QUEUES)

    rounds = Rounds(paced(1), busy(4))
    rounds.at(0)
    rounds.engine = paced(2)
    assert victims(rounds.at(5)) == {"c3": ("warned", 15), "c2": ("warned", 20)}
    rounds.engine = paced(1)
    assert victims(rounds.at(10)) == {"c3": ("warned", 15)}


def test_a_pick_dies_whole_when_its_last_member_is_due():
    rounds = Rounds(engine(placing), busy())
    rounds.at(0)
    rounds.cluster.put(needy(gpus=2))
    assert victims(rounds.at(10)) == {"c3": ("warned", 25), "c2": ("warned", 25)}
    assert victims(rounds.at(20)) == {"c3": ("warned", 25), "c2": ("warned", 25)}
    change(rounds.cluster, "c3", stopping=30)
    assert victims(rounds.at(25)) == {"c2": ("kill", 25)}


def test_a_shorter_wait_still_gives_its_own_notice(warned):
    warned.engine = engine(terms=Terms(wait=2))
    assert victims(warned.at(105)) == {"c3": ("warned", 107)}
    assert victims(warned.at(107)) == {"c3": ("kill", 107)}


def test_a_loose_warning_kills_if_it_is_picked_again():
    rounds = Rounds(engine(terms=LOOSE), busy())
    rounds.at(0)
    assert victims(rounds.at(15)) == {"c3": ("kill", 15)}


def test_a_loose_warning_that_is_not_picked_again_lapses():
    rounds = Rounds(engine(terms=LOOSE), busy())
    rounds.at(0)
    rounds.cluster.put(needy(0))
    decision = rounds.at(29)
    assert (victims(decision), decision.holds, decision.wake) == ({"c3": ("warned", 15)}, (), 30)
    assert not rounds.at(30).victims


def test_an_unconfirmed_kill_is_repeated_and_nobody_else_is_picked(killed):
    decision = killed.at(120)
    assert (victims(decision), decision.waiting, decision.wake) == ({"c3": ("kill", 115)}, (), 175)


def test_an_unconfirmed_kill_is_dropped_when_unwanted(killed):
    killed.cluster.put(needy(0))
    assert not killed.at(120).victims


def test_an_unconfirmed_kill_is_dropped_when_vetoed(killed):
    assert not killed.at(120, rule=lambda *_: NO).victims


def test_another_is_picked_when_patience_runs_out(killed):
    assert victims(killed.at(175)) == {"c3": ("kill", 115), "c2": ("warned", 190)}
    assert victims(killed.at(190)) == {"c3": ("kill", 115), "c2": ("kill", 190)}


def test_patience_counts_from_when_a_stopping_victim_should_be_gone(killed):
    change(killed.cluster, "c3", stopping=200)
    decision = killed.at(259)
    assert (decision.victims, decision.wake) == ((), 260)
    assert victims(killed.at(260)) == {"c2": ("warned", 275)}


@pytest.mark.parametrize("select", [blind, placing])
def test_what_is_stopping_anyway_makes_the_room(select):
    cluster = busy()
    change(cluster, "c0", stopping=10)
    decision = engine(select).decide(cluster, 0)
    assert (decision.victims, decision.wake) == ((), 70)


def test_a_clock_that_goes_back_kills_nobody_early(warned):
    assert victims(warned.at(50)) == {"c3": ("warned", 115)}
    assert victims(warned.at(114)) == {"c3": ("warned", 115)}


def test_a_clock_that_goes_back_undoes_no_kill(killed):
    assert victims(killed.at(50)) == {"c3": ("kill", 115)}


def test_an_id_that_is_used_again_inherits_no_kill(killed):
    killed.cluster.put(Container("c3", "hog", "n1", GPU, started=116))
    assert victims(killed.at(120)) == {"c3": ("warned", 135)}


def test_an_id_that_is_used_again_inherits_no_warning(warned):
    warned.cluster.put(Container("c3", "hog", "n1", GPU, started=110))
    assert victims(warned.at(115)) == {"c3": ("warned", 130)}


def test_a_lost_node_takes_its_warnings_and_holds_along(warned):
    warned.cluster.remove(warned.cluster.nodes["n1"])
    warned.engine = engine()
    decision = warned.at(105)
    assert (decision.victims, decision.holds) == ((), ())
