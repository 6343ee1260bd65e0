"""What the engine verifies of a pick with moves. `needy` asks for n1, where `hog` and `small` run."""

import attrs
import pytest

from core_support import BECAUSE, GPU, NO, QUEUES, Rounds, change, end, needy, owes, plugin, victims
from giveway import App, Cluster, Container, Engine, Node, PluginError, Request
from giveway.plugin import Claim, Pick, Place, Terms, Want


def crowded():
    """`small` is in the claimant's own leaf, so it is no source. n2 has one idle GPU, and one of `hog`."""
    nodes = [Node("n1", GPU * 2), Node("n2", GPU * 2), Node("n3", GPU, partition="other")]
    containers = [
        Container("h1", "hog", "n1", GPU),
        Container("s", "small", "n1", GPU),
        Container("h2", "hog", "n2", GPU),
    ]
    return Cluster(nodes, [App("hog", "root.b"), App("small", "root.a"), needy(gpus=2)], containers)


def picking(names=("h1", "s"), moves=None, node="n1"):
    def select(round, claim):
        for want in claim.wants[:1]:
            places = [Place(want.app, want.request, node)] if node else []
            yield Pick(
                [round.cluster.containers[name] for name in names],
                BECAUSE,
                places,
                moves=moves or {"s": "n2"},
            )

    return select


def engine(select=None, terms=Terms(), queues=QUEUES, more=None, **settings):  # noqa: B008
    plugins = {"owes": owes(terms=terms), "select": plugin(select=select or picking()), **(more or {})}
    return Engine(plugins, queues=queues, **settings)


def held(decision):
    return [(hold.app, hold.node) for hold in decision.holds]


def test_a_move_is_a_plain_kill_with_room_held_elsewhere():
    rounds = Rounds(engine(), crowded())
    decision = rounds.at(0)
    assert [(victim.container.id, victim.moves_to) for victim in decision.victims] == [
        ("h1", None),
        ("s", "n2"),
    ]
    assert held(decision) == [("needy", "n1"), ("small", "n2")]
    assert victims(rounds.at(15)) == {"h1": ("kill", 15), "s": ("kill", 15)}
    assert held(rounds.at(16)) == [("needy", "n1"), ("small", "n2")]


def test_a_trial_makes_the_same_pick():
    def select(round, claim):
        (want,), trial, containers = claim.wants, round.trial(), round.cluster.containers
        assert trial.add(containers["h1"]) is None
        assert [each.id for each in trial.movable(want, "n1")] == ["s"]
        assert trial.move(want, containers["s"], "n3").code == "other-partition"
        assert trial.move(want, containers["s"], "n2") is None
        assert (trial.place(want, "n1"), trial.room("n2")) == (1, {})
        yield Pick(trial.victims, BECAUSE, trial.places, moves=trial.moves)

    assert engine(select).decide(crowded(), 0).victims == engine().decide(crowded(), 0).victims


def edited(container=None, small=None):
    cluster = crowded()
    change(cluster, "s", **container or {})
    cluster.put(attrs.evolve(cluster.apps["small"], **small or {}))
    return cluster


@pytest.mark.parametrize(
    ("settings", "cluster", "cause"),
    [
        ({"select": picking(moves={"s": "n1"})}, crowded(), "runs on that node already"),
        ({"select": picking(moves={"s": "n3"})}, crowded(), "another partition"),
        ({"select": picking(moves={"s": "n9"})}, crowded(), "no node 'n9'"),
        ({"select": picking(moves={"s": "n2", "h1": "n2"})}, crowded(), "no room for it"),
        ({"select": picking(moves={"h2": "n1"})}, crowded(), "must be among its victims"),
        ({"select": picking(["h1", "s", "h2"], {"s": "n2", "h2": "n1"})}, crowded(), "none of its places"),
        ({"select": picking(moves={"h1": "n2"})}, crowded(), "'s' may not go"),
        ({"select": picking(node=None)}, crowded(), "needs places"),
        ({"select": picking(["s"])}, crowded(), "do not fit"),
        ({"terms": Terms(lazy=True)}, crowded(), "allows no moves"),
        ({"hold": 0}, crowded(), "allows no moves"),
        ({"queues": QUEUES | {"root.a": {"preemptable": False}}}, crowded(), "not preemptable"),
        ({"queues": QUEUES | {"root.a": {"limit": {"gpu": 2}}}}, crowded(), "a limit would keep"),
        (
            {"more": {"guard": plugin(guard=lambda: lambda each, _: NO if each.id == "s" else None)}},
            crowded(),
            "is no",
        ),
        ({}, edited({"master": True}), "a master, or a member of a gang"),
        ({}, edited(small={"gang": 2}), "a master, or a member of a gang"),
        ({}, edited({"size": {"gpu": 1, "cpu": 1}}), "not smaller"),
        ({}, edited({"partition": "other"}), "another partition than it asked for"),
        ({}, edited(small={"priority": 1}), "more important"),
        ({}, edited({"stopping": 5}), "on its way out"),
        ({}, edited(small={"requests": [Request(GPU, 0, nodes="n1", strict=True)]}), "insists on"),
    ],
)
def test_a_move_that_breaks_a_rule_is_refused(settings, cluster, cause):
    with pytest.raises(PluginError, match=cause):
        engine(**settings).decide(cluster, 0)


def killed(select=None, **settings):
    rounds = Rounds(engine(select, **settings), crowded())
    rounds.at(0)
    rounds.at(15)
    return rounds


def test_the_destination_awaits_a_slow_exit_and_then_expires():
    rounds = killed(patience=1000)
    change(rounds.cluster, "s", stopping=20)
    rounds.at(16)
    assert ("small", "n2") in held(rounds.at(500))
    end(rounds.cluster, "s", "h1")
    rounds.cluster.remove(rounds.cluster.apps["needy"], rounds.cluster.apps["small"])
    assert held(rounds.at(501)) == held(rounds.at(559)) == [("small", "n2")]
    assert held(rounds.at(560)) == []


def test_the_replacement_starts_on_its_destination():
    rounds = killed()
    end(rounds.cluster, "s", "h1")
    rounds.cluster.put(App("small", "root.a", [Request(GPU)]))
    starts = rounds.engine.place(rounds.cluster, 16, rounds.state).starts
    assert {(place.app, place.node) for start in starts for place in start.places} == {
        ("needy", "n1"),
        ("small", "n2"),
    }


def test_a_replacement_that_the_host_starts_by_itself_uses_up_the_hold():
    rounds = killed()
    end(rounds.cluster, "s", "h1")
    rounds.cluster.put(Container("s2", "small", "n2", GPU, started=16))
    assert held(rounds.at(17)) == [("needy", "n1")]


def test_a_container_does_not_move_twice_for_one_claimant():
    def select(round, claim):
        movable.extend(each.id for want in claim.wants for each in round.trial().movable(want, "n2"))
        return picking()(round, claim) if "s" in round.cluster.containers else ()

    movable, rounds = [], Rounds(engine(select), crowded())
    rounds.at(0)
    rounds.at(15)
    end(rounds.cluster, "s", "h1")
    rounds.cluster.put(
        Container("s2", "small", "n2", GPU, started=16), Container("n", "needy", "n1", GPU * 2)
    )
    movable.clear()
    rounds.at(17)
    rounds.at(18)
    assert set(movable) == {"h2"}


def test_a_ready_container_moves_early_only_to_room_that_is_free():
    def after_ready(cluster, select):
        change(cluster, "s", ready=True)
        return victims(engine(select).decide(cluster, 0))["s"]

    full = crowded()
    full.put(Container("h3", "hog", "n2", GPU))
    assert after_ready(crowded(), picking()) == ("kill", 0)
    assert after_ready(full, picking(["h1", "h3", "s"])) == ("warned", 15)


def test_a_move_that_is_not_firm_ends_with_its_hold():
    state = engine(terms=Terms(firm=False)).decide(crowded(), 0).state
    decision = engine(lambda: (), Terms(firm=False)).decide(crowded(), 1, state)
    assert (list(victims(decision)), decision.holds) == (["h1"], ())


def test_only_plugins_that_move_are_asked_about_a_claim_without_sources():
    def claims(round):
        return [Claim("test", [Want("needy", round.cluster.apps["needy"].requests[0], 1)], [])]

    cluster = crowded()
    end(cluster, "h1")
    plugins = {
        "owes": plugin(claims=claims),
        "select": plugin(select=lambda claim: claim.sources[0]),
        "passes": plugin(move=lambda: None),
        "moves": plugin(move=picking(["s"])),
    }
    (victim,) = Engine(plugins, queues=QUEUES).decide(cluster, 0).victims
    assert (victim.plugin, victim.moves_to) == ("moves", "n2")
