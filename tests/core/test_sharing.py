"""`Sharing` and `Trial.victim_sets`, as the author of an entitlement or a selector uses them."""

import attrs
import pytest

from core_support import BECAUSE, NO, codes, plugin
from giveway import App, Container, Engine, PluginError
from giveway.plugin import Claim, Pick, Place, Sharing, Source, Want
from giveway.testing import cluster_of, job

QUEUES = {"root.a": {}, "root.b": {}, "root.c": {}}


def level(**amounts):
    """Give each leaf its number of slots, or 0."""
    return lambda queue, partition: {"slots": amounts.get(queue.removeprefix("root."), 0)}


def newest(container):
    return -container.started


def first_fit(round, claim, **options):
    def find(trial, want):
        for node in sorted(round.cluster.nodes):
            for branch in trial.victim_sets(node, trial.candidates(node)):
                if branch.place(want, node):
                    return branch
        return None

    for _, trial in round.make_room(claim, find, **{"rank": newest, **options}):
        yield Pick(trial.victims, BECAUSE, trial.places)


def decide(cluster, select=first_fit, queues=QUEUES, claims_rule=None, **fields):
    """The app `a` claims from all others, by its `Sharing` alone."""

    def claims(round):
        wants = [Want("a", request, request.count) for request in round.cluster.apps["a"].requests]
        sharing = Sharing(**{"wants": wants, "due": level(a=4, b=4), **fields})
        yield Claim(
            "due", [], [Source(sorted(round.cluster.apps.keys() - {"a"}))], rule=claims_rule, sharing=sharing
        )

    return Engine({"owes": plugin(claims=claims), "select": plugin(select=select)}, queues=queues).decide(
        cluster, 0
    )


def b_has_all(asks=8, **fields):
    return cluster_of(8, job("b", runs=8), job("a", asks=asks, **fields))


def ids(decision):
    return sorted(victim.container.id for victim in decision.victims)


def refuses_the_newest(container, taken):
    return NO if container.id == "b-8" else None


@pytest.mark.parametrize(
    ("fields", "lost"),
    [
        ({}, [5, 6, 7, 8]),
        ({"due": level(a=2)}, [7, 8]),
        ({"due": level(a=8, b=7)}, [8]),
        ({"floor": level(b=6)}, [7, 8]),
        ({"minimum": level(b=5)}, [6, 7, 8]),
        ({"cap": lambda app, partition: {"slots": 0}}, []),
        ({"rule": refuses_the_newest}, [4, 5, 6, 7]),
        ({"due": lambda queue, partition: {"other": 4}}, []),
    ],
    ids=["due", "less due", "due is the floor", "floor", "minimum", "cap", "rule", "no dimension in common"],
)
def test_each_part_of_a_sharing_bounds_what_is_taken(fields, lost):
    assert ids(decide(b_has_all(), **fields)) == [f"b-{n}" for n in lost]


def test_a_floor_explains_the_wait():
    assert codes(decide(b_has_all(), floor=level(b=8))) == {"a": "floor"}


def test_the_last_victim_may_take_a_leaf_below_its_floor():
    cluster = cluster_of(8, job("b", runs=1, size=8), job("a", asks=1))
    assert ids(decide(cluster)) == ["b-1"]


def test_an_ancestor_at_its_floor_shields_its_leaves():
    queues = {"root.a": {}, "root.x.b": {}}
    cluster = cluster_of(8, job("b", "x.b", runs=8), job("a", asks=4))
    assert ids(decide(cluster, queues=queues, due=level(a=4, x=7))) == ["b-8"]


def test_a_limit_caps_what_is_due():
    assert ids(decide(b_has_all(), queues={**QUEUES, "root.a": {"limit": {"slots": 1}}})) == ["b-8"]


@pytest.mark.parametrize(("within_leaf", "lost"), [(False, []), (True, ["peer-8"])])
def test_the_claimants_own_leaf_loses_only_on_request(within_leaf, lost):
    cluster = cluster_of(8, job("peer", "a", runs=8), job("a", asks=1))
    assert ids(decide(cluster, within_leaf=within_leaf)) == lost


def test_a_masters_workers_count_towards_the_floor():
    cluster = cluster_of(8, job("old", "b", runs=4, started=-99), job("new", "b", runs=4), job("a", asks=8))
    cluster.put(attrs.evolve(cluster.containers["new-4"], master=True))
    assert {victim.container.app for victim in decide(cluster, due=level(a=8, b=4)).victims} == {"new"}


def test_a_selector_that_narrows_the_claims_wants_keeps_to_them():
    def select(round, claim):
        (want,) = claim.sharing.wants
        return first_fit(round, attrs.evolve(claim, wants=[attrs.evolve(want, count=1)]))

    assert ids(decide(b_has_all(), select)) == ["b-8"]


def test_a_selector_without_a_rank_is_held_to_the_floors():
    def select(round, claim):
        def find(trial, want):
            for container in round.candidates(want.request)["n1"]:
                if trial.add(container) is None and trial.place(want, "n1"):
                    return trial
            return None

        return (Pick(trial.victims, BECAUSE, trial.places) for _, trial in round.make_room(claim, find))

    assert len(decide(b_has_all(), select, floor=level(b=6)).victims) == 2


@pytest.mark.parametrize(("priorities", "lost"), [("queue", ["b-4"]), ("cluster", ["c-4"])])
def test_priorities_compare_between_leaves_only_on_request(priorities, lost):
    cluster = cluster_of(8, job("b", runs=4, priority=9), job("c", runs=4, started=-99), job("a", asks=1))
    decision = decide(
        cluster, lambda round, claim: first_fit(round, claim, priorities=priorities), due=level(a=4)
    )
    assert ids(decision) == lost


def picks(*victims):
    """Return a selector that names these victims for as many containers, without any trial."""

    def select(round, claim):
        (want,) = claim.sharing.wants
        containers = [round.cluster.containers[f"b-{n}"] for n in victims]
        yield Pick(containers, BECAUSE, [Place("a", want.request, "n1", len(set(victims)))])

    return select


def test_a_pick_that_the_claims_rule_refuses_stands_if_the_sharing_allows_it():
    assert ids(decide(b_has_all(), picks(1, 2), claims_rule=lambda container, taken: NO)) == ["b-1", "b-2"]


@pytest.mark.parametrize(
    ("victims", "fields"),
    [((1, 2), {"floor": level(b=7)}), ((1, 2), {"due": level(a=1)}), ((1, 1), {})],
    ids=["below the floor", "not owed", "a victim twice"],
)
def test_a_pick_that_both_refuse_is_the_selectors_fault(victims, fields):
    with pytest.raises(PluginError, match=r"select.*may not"):
        decide(b_has_all(), picks(*victims), claims_rule=lambda container, taken: NO, **fields)


def sets_for(size, containers, promising=None, idle=0, apps=()):
    """Return the sets for one request on a node whose containers, each of its own app, have these sizes."""
    cluster = cluster_of(sum(containers.values()) + idle, job("a", asks=1, size=size))
    for age, (name, slots) in enumerate(containers.items()):
        cluster.put(App(name, "root.b"), Container(name, name, "n1", {"slots": slots}, started=-age))
    cluster.put(*apps)
    found = []

    def find(trial, want):
        for branch in trial.victim_sets("n1", trial.candidates("n1"), promising):
            found.append("".join(sorted(victim.id for victim in branch.victims)))
        assert not trial.victims

    decide(cluster, lambda round, claim: round.make_room(claim, find, rank=newest), due=level(a=99))
    return list(dict.fromkeys(found))


def test_every_set_without_a_needless_victim_is_offered_from_the_first_candidates_on():
    found = sets_for(4, {"p": 1, "q": 2, "r": 3, "s": 4})
    assert (found[0], sorted(found)) == ("pr", ["pr", "qr", "s"])


@pytest.mark.parametrize(("idle", "found"), [(2, ["p", "q"]), (3, [""])])
def test_idle_room_counts_towards_a_set(idle, found):
    assert sets_for(3, {"p": 1, "q": 2}, idle=idle) == found


def test_no_set_is_offered_that_less_important_containers_could_replace():
    assert sets_for(2, {"p": 2, "q": 1, "r": 1}, apps=[App("p", "root.b", priority=1)]) == ["qr"]


def test_a_search_can_be_cut_short():
    def at_most_one(victims, missing, position):
        return len(victims) + bool(missing.positive()) <= 1

    assert sets_for(3, {"p": 1, "q": 2, "s": 3}, at_most_one) == ["s"]


def fails(*arguments):
    raise KeyError("lost")


@pytest.mark.parametrize("field", ["due", "floor", "minimum", "cap"])
@pytest.mark.parametrize("function", [fails, lambda *_: None, lambda *_: {"slots": "many"}, 4])
def test_a_fault_in_a_sharing_is_blamed_on_the_entitlement_and_names_the_function(field, function):
    with pytest.raises(PluginError, match=f"owes.*its {field}"):
        decide(b_has_all(), **{field: function})


def test_a_fault_in_a_sharings_rule_is_blamed_on_the_entitlement():
    with pytest.raises(PluginError, match=r"owes.*rule"):
        decide(b_has_all(), rule=fails)


@pytest.mark.parametrize("wants", [None, ["a"], iter([])], ids=["none", "names", "an iterator"])
def test_the_wants_of_a_sharing_must_be_a_list_of_wants(wants):
    with pytest.raises(PluginError, match=r"owes.*list of Want"):
        decide(b_has_all(), wants=wants)


def test_a_claims_sharing_must_be_a_sharing():
    owes = plugin(claims=lambda round: [Claim("due", [], [], sharing={"due": 4})])
    with pytest.raises(PluginError, match=r"owes.*must be a Sharing"):
        Engine({"owes": owes}, queues=QUEUES).decide(b_has_all(), 0)


def test_only_a_trial_from_make_room_has_victim_sets():
    with pytest.raises(PluginError, match=r"select.*make_room"):
        decide(b_has_all(), lambda round, claim: round.trial().victim_sets("n1", []))
