"""The hooks by which a plugin adds to an entitlement's policy, with the core's stand-ins for the rest."""

import itertools
import math

import attrs
import pytest

from giveway import App, Cluster, Container, Engine, Node, PluginError, Reason, Request
from giveway.plugin import (
    Claim,
    Domain,
    Loan,
    Pick,
    Place,
    Priority,
    SoftHold,
    Source,
    Waiting,
    Weight,
    hookimpl,
)

WHY = Reason("why", "because")
RACKS = [
    Domain(["n1", "n2"], Reason("rack", "waits for r1")),
    Domain(["n3", "n4"], Reason("rack", "waits for r2")),
]
ANYWHERE = Domain(["n1", "n2", "n3", "n4"], WHY)


def plugin(**hooks):
    """Return a plugin whose hooks, named without their prefix, are functions of the round."""

    def method(function):
        return hookimpl(lambda self, round: function(round))

    return type("Added", (), {f"giveway_{name}": method(function) for name, function in hooks.items()})()


class Owing:
    """Owes the apps of `root.a` all that they ask, from those of `root.b`."""

    @hookimpl
    def giveway_claims(self, round):
        wants = [
            want for app in round.cluster.asking_by_leaf.get("root.a", ()) for want in round.all_wants(app)
        ]
        yield Claim("owed", wants, [Source([app.id for app in round.cluster.apps_in("root.b")])])


class Youngest:
    """Takes the youngest victims, on the node where the oldest of those is youngest."""

    @hookimpl
    def giveway_select(self, round, claim):
        def rank(container):
            return -container.started

        def find(trial, want):
            nodes = [
                node
                for node in sorted(round.cluster.nodes)
                if not round.refusal(want.app, want.request, node)
            ]
            sets = ((node, next(trial.victim_sets(node, trial.candidates(node)), None)) for node in nodes)
            found = [(sorted(map(rank, each.victims))[::-1], node, each) for node, each in sets if each]
            if not found:
                return None
            _, node, best = min(found, key=lambda entry: (len(entry[0]), entry[0]))
            best.place(want, node)
            return best

        for _, trial in round.make_room(claim, find, rank=rank):
            yield Pick(trial.victims, WHY, trial.places)


def engine(*added, selector=None, guarantees=(0, 0, 0), **settings):
    queues = {f"root.{leaf}": {"guarantee": {"gpu": n}} for leaf, n in zip("abc", guarantees, strict=True)}
    others = {f"added{number}": each for number, each in enumerate(added)}
    return Engine({"owing": Owing(), "youngest": selector or Youngest(), **others}, queues=queues, **settings)


def cluster(*apps, running=(), nodes=4):
    """Return nodes of 2 GPUs. Each that is `running` is an app, its node, its GPUs and when it started."""
    containers = [
        Container(f"{app}@{node}", app, node, {"gpu": gpus}, started=started)
        for app, node, gpus, started in running
    ]
    owners = {app: App(app, f"root.{app[0]}") for app, *_ in running} | {app.id: app for app in apps}
    return Cluster([Node(f"n{n + 1}", {"gpu": 2}) for n in range(nodes)], owners.values(), containers)


def asks(name, gpus, count=1, **fields):
    return App(name, f"root.{name[0]}", [Request({"gpu": gpus}, count)], **fields)


def started(decision):
    return sorted((place.app, place.node) for start in decision.starts for place in start.places)


def victims(decision):
    return sorted(victim.container.id for victim in decision.victims)


def reasons(decision):
    return {row.app: str(row.reason) for row in decision.waiting}


def confined(*domains):
    return plugin(domains=lambda round: lambda app: list(domains) if app.gang else None)


# Weights and priorities


def test_the_factors_of_several_plugins_multiply_and_their_reasons_follow_a_wait():
    seen = []
    first = plugin(adjust=lambda round: [Weight("root.c", 0.5, Reason("note", "used much"))])
    second = plugin(
        adjust=lambda round: [Weight("root.c", 0.5)], guard=lambda round: seen.append(round.weight_factors)
    )
    decision = engine(first, second).decide(cluster(asks("c1", 1)), 0)
    assert seen == [{"root.c": 0.25}]
    assert reasons(decision) == {"c1": "the policy owes it nothing more; used much"}


def test_a_priority_orders_starts_and_leaves_the_hosts_cluster_alone():
    given = cluster(asks("c1", 2), asks("c2", 2), nodes=1)
    decision = engine(plugin(adjust=lambda round: [Priority("c2", 5)])).place(given, 0)
    assert (started(decision), given.apps["c2"].priority) == ([("c2", "n1")], 0)


def test_a_priority_orders_victims_and_explains_them():
    given = cluster(asks("a1", 1), running=[("b1", "n1", 1, 0), ("b2", "n1", 1, 50)], nodes=1)
    decision = engine(plugin(adjust=lambda round: [Priority("b1", -1, Reason("late", "it is late"))])).decide(
        given, 99
    )
    assert [(each.container.app, str(each.reason)) for each in decision.victims] == [
        ("b1", "because; it is late")
    ]


# Domains


def test_a_gang_starts_in_the_first_domain_that_holds_it_all():
    given = cluster(asks("c1", 2, 2, gang=2), running=[("b1", "n2", 1, 0)])
    assert started(engine(confined(*RACKS)).place(given, 0)) == [("c1", "n3"), ("c1", "n4")]


def test_a_gang_waits_for_a_domain_unless_it_has_a_fallback():
    given = cluster(asks("a1", 2, 2, gang=2), running=[("c1", "n2", 1, 0), ("c2", "n3", 1, 0)])
    decision = engine(confined(*RACKS)).step(given, 0)
    assert (started(decision), reasons(decision)) == ([], {"a1": "waits for r1"})
    assert started(engine(confined(*RACKS, ANYWHERE)).step(given, 0)) == [("a1", "n1"), ("a1", "n4")]


def test_a_running_apps_next_container_goes_to_its_domain():
    given = cluster(asks("c1", 2, gang=2), running=[("c1", "n4", 2, 0)])
    assert started(engine(confined(*RACKS)).place(given, 0)) == [("c1", "n3")]


@pytest.mark.parametrize(("ages", "taken"), [((9, 1, 8, 7), "34"), ((9, 8, 1, 7), "12")])
def test_victims_free_the_one_domain_that_costs_least(ages, taken):
    running = [(f"b{n}", f"n{n}", 2, age) for n, age in enumerate(ages, 1)]
    decision = engine(confined(*RACKS, ANYWHERE)).decide(
        cluster(asks("a1", 2, 2, gang=2), running=running), 10
    )
    assert victims(decision) == [f"b{n}@n{n}" for n in taken]


def test_the_domain_of_the_less_important_is_freed_although_it_costs_more():
    running = [(f"b{n}", f"n{n}", 2, n) for n in range(1, 5)]
    given = cluster(asks("a1", 2, 2, gang=2), App("b4", "root.b", priority=1), running=running)
    assert victims(engine(confined(*RACKS)).decide(given, 10)) == ["b1@n1", "b2@n2"]


def test_nobody_dies_for_a_preference_if_idle_room_would_do():
    given = cluster(asks("a1", 2, 2, gang=2), running=[("b1", "n2", 2, 0), ("b2", "n3", 2, 0)])
    assert victims(engine(confined(*RACKS, ANYWHERE)).decide(given, 10)) == []


def test_of_very_many_domains_those_with_room_are_tried():
    pairs = [Domain([f"n{n}", f"n{n + 1}"], WHY) for n in range(1, 60, 2)]
    running = [(f"b{n}", f"n{n}", 2, 0) for n in range(1, 61) if n != 50]
    decision = engine(confined(*pairs)).decide(
        cluster(asks("a1", 2, 2, gang=2), running=running, nodes=60), 10
    )
    assert victims(decision) == ["b49@n49"]


def test_the_domains_of_two_plugins_both_bind():
    given = cluster(asks("c1", 1, 2, gang=2))
    assert started(engine(confined(*RACKS), confined(Domain(["n4"], WHY))).place(given, 0)) == [("c1", "n4")]
    decision = engine(confined(RACKS[0]), confined(RACKS[1])).step(given, 0)
    assert (started(decision), reasons(decision)) == (
        [],
        {"c1": "no node can take it: waits for r2"},
    )


def test_room_that_victims_have_died_for_is_never_refused():
    given = cluster(asks("a1", 2, 2, gang=2), running=[(f"b{n}", f"n{n}", 2, 0) for n in range(1, 5)])
    killed = engine(confined(RACKS[0]), grace=0).step(given, 10)
    given.remove(*(victim.container for victim in killed.victims))
    assert started(engine(confined(RACKS[1])).step(given, 11, killed.state)) == [("a1", "n1"), ("a1", "n2")]


def test_a_warning_is_renewed_in_its_domain_although_other_domains_have_idle_room():
    given = cluster(asks("a1", 2, 2, gang=2), running=[("b1", "n1", 2, 0), ("c1", "n3", 2, 0)])
    warned = engine(confined(*RACKS)).step(given, 10)
    later = engine(confined(*RACKS)).step(given, 60, warned.state)
    assert [(each.container.id, each.phase) for each in later.victims] == [("b1@n1", "kill")]


def test_a_pick_across_domains_is_dropped():
    class Careless:
        @hookimpl
        def giveway_select(self, round, claim):
            places = [Place("a1", claim.wants[0].request, node) for node in ("n2", "n3")]
            yield Pick([round.cluster.containers["b1@n2"]], WHY, places)

    given = cluster(asks("a1", 2, 2, gang=2), running=[("b1", "n2", 2, 0)])
    assert victims(engine(selector=Careless()).decide(given, 0)) == ["b1@n2"]
    assert victims(engine(confined(*RACKS), selector=Careless()).decide(given, 0)) == []


# Soft holds and loans


def holding(app, node, until=None):
    def holds(round):
        if app in round.cluster.asking:
            yield SoftHold(
                [Place(app, round.cluster.apps[app].requests[0], node)], Reason("kept", "room is kept")
            )
            if until is not None:
                yield Loan(app, until, Reason("lent", "it ends in time"))

    return plugin(holds=holds)


def test_a_soft_hold_keeps_idle_room_and_explains_both_waits():
    given = cluster(asks("c1", 2), asks("c2", 1), running=[("c0", "n1", 1, 0)], nodes=1)
    decision = engine(holding("c1", "n1")).step(given, 0)
    assert (started(decision), victims(decision)) == ([], [])
    assert [reason.endswith("room is kept") for reason in reasons(decision).values()] == [True, True]


def test_a_soft_hold_ends_with_the_start_of_its_app():
    given = cluster(asks("c2", 1), asks("c1", 2, submitted=5), asks("c3", 2, submitted=9), nodes=3)
    assert started(engine(holding("c1", "n1")).place(given, 10)) == [("c1", "n1"), ("c2", "n2"), ("c3", "n3")]


@pytest.mark.parametrize(("duration", "starts"), [(90, True), (91, False), (None, False)])
def test_held_room_is_lent_to_an_app_that_ends_in_time(duration, starts):
    given = cluster(asks("c1", 2), asks("c2", 1, duration=duration), running=[("c0", "n1", 1, 0)], nodes=1)
    decision = engine(holding("c1", "n1", until=100)).place(given, 10)
    assert [str(start.reason) for start in decision.starts] == ["it ends in time"] * starts


@pytest.mark.parametrize(
    ("guarantees", "nodes", "expected"),
    [((0, 1, 0), 1, [("b1", "n1")]), ((0, 1, 0), 2, [("b1", "n2")]), ((0, 0, 2), 1, [])],
)
def test_a_soft_hold_yields_to_another_leafs_guarantee_as_a_last_resort(guarantees, nodes, expected):
    running = [("c0", f"n{n + 1}", 1, 0) for n in range(nodes)]
    given = cluster(asks("c1", 2), asks("b1", 1), asks("c2", 1, submitted=1), running=running, nodes=nodes)
    assert started(engine(holding("c1", "n1"), guarantees=guarantees).place(given, 10)) == expected


def test_the_holders_are_those_that_might_use_held_room():
    class Looking(Owing):
        @hookimpl
        def giveway_place(self, round):
            seen.append((sorted(round.holders), len(round.holders)))
            return []

    seen, queues = [], {"root.b": {"guarantee": {"gpu": 1}}, "root.c": {"guarantee": "0%"}}
    given = cluster(asks("c1", 2), asks("c2", 1, duration=5), asks("c3", 1), asks("b1", 1), nodes=1)
    Engine({"looking": Looking(), "added": holding("c1", "n1", until=100)}, queues=queues).place(given, 10)
    assert seen == [(["b1", "c1", "c2"], 3)]


def test_a_soft_hold_does_not_bind_a_claim():
    given = cluster(asks("c1", 2), asks("a1", 2), running=[("b1", "n1", 1, 0)], nodes=1)
    held = engine(holding("c1", "n1"), grace=0)
    killed = held.step(given, 10)
    given.remove(*(victim.container for victim in killed.victims))
    assert (victims(killed), started(held.step(given, 11, killed.state))) == (["b1@n1"], [("a1", "n1")])


@pytest.mark.parametrize(("duration", "starts"), [(500, True), (2000, False)])
def test_room_that_is_held_for_a_far_kill_is_lent_until_then(duration, starts):
    lending = plugin(holds=lambda round: [Loan(app, math.inf, WHY) for app in sorted(round.holders)])
    lender = engine(lending, grace=1000)
    given = cluster(asks("a1", 2), running=[("b1", "n1", 1, 0)], nodes=1)
    state = lender.step(given, 0).state
    given.put(asks("c1", 1, duration=duration))
    decision = lender.step(given, 10, state)
    assert started(decision) == [("c1", "n1")] * starts
    for start in decision.starts:
        given.start(start, 10)
    assert [each.kill_at for each in lender.step(given, 20, decision.state).victims] == [1000]


# More claims


def test_another_plugin_may_claim_after_the_entitlement_and_guards_bind_it():
    def more(round):
        yield Claim("turn", round.all_wants(round.cluster.apps["c1"]), [Source(["b1", "b2"])])
        yield Waiting("c2", WHY)

    guard = plugin(guard=lambda round: lambda container, taken: WHY if container.app == "b2" else None)
    given = cluster(asks("c1", 1), asks("c2", 1), running=[("b1", "n1", 1, 0), ("b2", "n1", 1, 5)], nodes=1)
    decision = engine(plugin(more_claims=more), guard).decide(given, 10)
    assert ([(each.container.app, each.claimant) for each in decision.victims], reasons(decision)) == (
        [("b1", "c1")],
        {"c2": "because"},
    )


# Mistakes


def hold_of(round, node="n1", count=1, app="c1", **changes):
    request = attrs.evolve(round.cluster.apps["c1"].requests[0], **changes)
    return SoftHold([Place(app, request, node, count)], WHY)


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        ({"adjust": lambda round: [Weight("root.z", 1)]}, "which is no queue"),
        ({"adjust": lambda round: itertools.repeat(Weight("root.a", 1))}, "two weights"),
        ({"adjust": lambda round: [Weight("root.a", math.nan)]}, "factor"),
        ({"adjust": lambda round: [Priority("z", 1)]}, "which is no app"),
        ({"adjust": lambda round: itertools.repeat(Priority("c1", 1))}, "twice"),
        ({"adjust": lambda round: [3]}, "which takes Weight, Priority"),
        ({"domains": lambda round: RACKS}, "return a function of an app"),
        ({"domains": lambda round: lambda app: []}, "at least one Domain"),
        ({"domains": lambda round: lambda app: itertools.repeat(RACKS[0])}, "give a list"),
        ({"domains": lambda round: lambda app: [Domain(["n9"], WHY)]}, "'n9', which is no node"),
        ({"domains": lambda round: lambda app: [Domain("n1", WHY)]}, "not one id"),
        ({"holds": lambda round: [hold_of(round, app="z")]}, "which is no app"),
        ({"holds": lambda round: [hold_of(round, "n9")]}, "which is no node"),
        ({"holds": lambda round: [hold_of(round, count=3)]}, "more than 'c1' asks"),
        ({"holds": lambda round: [hold_of(round, count=2)]}, "more than 'n1' has"),
        ({"holds": lambda round: itertools.repeat(hold_of(round))}, "twice"),
        ({"holds": lambda round: itertools.repeat(Loan("c1", 5, WHY))}, "twice"),
        (
            {"holds": lambda round: [hold_of(round)], "domains": lambda round: lambda app: RACKS[1:]},
            "cannot run",
        ),
        ({"more_claims": lambda round: [Claim("x", [3], [])]}, "a list of Want"),
    ],
)
def test_a_mistake_names_the_plugin(hooks, message):
    with pytest.raises(PluginError, match=message) as raised:
        engine(plugin(**hooks)).step(cluster(asks("c1", 2, 2)), 0)
    assert raised.value.plugin == "added0"


def test_the_order_of_a_memory_is_kept():
    class Turns:
        @hookimpl
        def giveway_adjust(self, memory):
            memory.update(memory or {"a": 0, "b": 0})
            seen.append(next(iter(memory)))
            memory[seen[-1]] = memory.pop(seen[-1])

    seen, state = [], None
    for now in range(4):
        state = engine(Turns()).decide(cluster(), now, state).state
    assert seen == list("abab")


def test_a_soft_hold_explains_the_wait_of_an_owed_app_that_fits_idle_room():
    given = cluster(asks("c1", 2), asks("a1", 1), running=[("c0", "n1", 1, 0)], nodes=1)
    decision = engine(holding("c1", "n1")).step(given, 0)
    assert (started(decision), reasons(decision)["a1"]) == ([], "room is kept")
