"""`backfill` with the core alone, which places by priority and submission. Nodes have 4 GPUs."""

import json

import attrs
import pytest

from giveway import App, Cluster, Container, Engine, InputError, Node, Reason, Request, State
from giveway.plugin import Domain, Weight, hookimpl

NOW = 1000


class Calm:
    """An entitlement that claims nothing, and shows the priorities that it was given."""

    @hookimpl
    def giveway_claims(self, round):
        self.priorities = {app.id: app.priority for app in round.cluster.apps.values()}
        return ()


class Racks:
    """Confines each gang to a pair of nodes."""

    @hookimpl
    def giveway_domains(self, round):
        nodes = sorted(round.cluster.nodes, key=lambda name: int(name[1:]))
        pairs = [Domain(nodes[at : at + 2], Reason("rack", "a rack")) for at in range(0, len(nodes), 2)]
        return lambda app: pairs if app.gang else None


class Host:
    """Runs `step`, starts what it says, and restarts from the saved state each time."""

    def __init__(self, nodes, *, queues=None, plugins=None, fits=None, **settings):
        self.calm, self.fits, self.state = Calm(), fits, None
        queues = {f"root.{leaf}": {"guarantee": {"gpu": 0}} for leaf in "abc"} | (queues or {})
        plugins = {"calm": self.calm, "backfill": {"after": 100, **settings}, **(plugins or {})}
        self.engine = Engine(plugins, queues=queues)
        self.cluster = Cluster(Node(f"n{n + 1}", {"gpu": 4}) for n in range(nodes))

    def runs(self, name, node, gpus, duration=None, started=0, **fields):
        app = App(name, f"root.{name[0]}", duration=duration)
        self.cluster.put(app, Container(name, name, node, {"gpu": gpus}, started=started, **fields))

    def asks(self, name, gpus, count=1, submitted=NOW, **fields):
        request, gang = Request({"gpu": gpus}, count), count if count > 1 else 0
        self.cluster.put(App(name, f"root.{name[0]}", [request], submitted=submitted, gang=gang, **fields))

    def ends(self, *names):
        self.cluster.remove(*(self.cluster.apps[name] for name in names))

    def step(self, now=NOW, *, place=True):
        call = self.engine.step if place else self.engine.decide
        self.decision = call(self.cluster, now, self.state, fits=self.fits)
        self.state = State.from_plain(json.loads(json.dumps(self.decision.state.to_plain())))
        for start in self.decision.starts:
            self.cluster.start(start, now)
        return {start.app: [place.node for place in start.places] for start in self.decision.starts}

    def why(self, app):
        return next(str(row.reason) for row in self.decision.waiting if row.app == app)

    def held_for(self, app):
        """Return the nodes that an app's reason names, or None."""
        return self.why(app).partition(f" is held for {app!r}")[0].partition("room on ")[2] or None


def crowded(*ends, gpus=None, **more):
    """Return a host with a job on each node, a large app that has waited, and a small one that is new."""
    host = Host(len(ends), **more)
    for n, (end, size) in enumerate(zip(ends, gpus or [2] * len(ends), strict=True), 1):
        host.runs(f"c{n}", f"n{n}", size, end)
    host.asks("a-big", 4, submitted=0)
    host.asks("a-small", 3)
    return host


# Holding


@pytest.mark.parametrize(("now", "starts"), [(99, {"a-small": ["n1"]}), (100, {})])
def test_room_is_held_once_the_app_has_waited(now, starts):
    assert crowded(None, gpus=[1]).step(now) == starts


@pytest.mark.parametrize(
    ("ends", "gpus", "node"),
    [
        ((5000, 3000, None), (2, 4, 2), "n2"),
        ((None, None, None), (4, 3, 2), "n3"),
        ((900, 9000), (2, 4), "n2"),
    ],
    ids=["soonest", "lacks least", "an end that has passed is not known"],
)
def test_the_choice_of_a_node(ends, gpus, node):
    host = crowded(*ends, gpus=gpus)
    host.step()
    assert host.held_for("a-big") == node


def test_a_container_that_is_stopping_ends_then():
    host = crowded(5000, None)
    host.runs("c2", "n2", 2, stopping=NOW + 30)
    host.step()
    assert host.held_for("a-big") == "n2"


def test_without_durations_a_hold_stays_although_another_node_comes_to_lack_less():
    host = crowded(None, None, gpus=(3, 4))
    host.step()
    host.ends("c2")
    host.runs("c3", "n2", 2, duration=9000, started=NOW + 1)
    host.step(NOW + 5000)
    assert host.held_for("a-big") == "n1"


def test_a_hold_moves_to_a_node_that_has_become_sooner():
    host = crowded(9000, 20_000)
    host.step()
    host.runs("c2", "n2", 2, duration=5000)
    host.step(NOW + 600)
    assert host.held_for("a-big") == "n2"


def test_a_gang_gains_each_node_that_comes_free():
    host = crowded(None, None, None, gpus=(3, 3, 4))
    host.asks("a-big", 4, 2, submitted=0)
    host.step()
    host.ends("c3")
    assert (host.step(NOW + 1), host.held_for("a-big")) == ({}, "n1, n3")


def test_members_of_a_gang_share_a_node_as_far_as_they_fit():
    host = crowded(2000, 3000, 9000, gpus=(4, 4, 4))
    host.asks("a-big", 2, 3, submitted=0)
    host.step()
    assert host.held_for("a-big") == "n1, n2"


@pytest.mark.parametrize("nodes", [4, 40])
def test_a_gang_is_held_within_the_domain_that_is_soonest(nodes):
    host = crowded(2000, 9000, 4000, 5000, *[9000] * (nodes - 4), plugins={"racks": Racks()})
    host.asks("a-big", 4, 2, submitted=0)
    host.cluster.put(Container("c1", "c1", "n1", {"gpu": 3}))
    host.runs("c3", "n3", 1, 4000)
    host.cluster.remove(host.cluster.apps["a-small"])
    host.step()
    host.ends("c1")
    host.step(NOW + 1)
    assert host.held_for("a-big") == "n3, n4"


def test_a_hold_follows_a_change_of_domains():
    host = crowded(2000, 9000, 3000, 5000)
    host.asks("a-big", 4, 2, submitted=0)
    host.step()
    assert host.held_for("a-big") == "n1, n3"
    host.engine = Host(0, plugins={"racks": Racks()}).engine
    host.step()
    assert host.held_for("a-big") == "n3, n4"


@pytest.mark.parametrize("change", ["refused", "removed", "cordoned"])
def test_a_hold_leaves_a_node_that_can_no_longer_take_its_app(change):
    host = crowded(2000, 3000)
    host.step()
    if change == "refused":
        host.fits = lambda app, request, node: Reason("no", "no") if node.id == "n1" else None
    elif change == "removed":
        host.cluster.remove(host.cluster.nodes["n1"])
    else:
        host.cluster.put(attrs.evolve(host.cluster.nodes["n1"], schedulable=False))
    host.step()
    assert host.held_for("a-big") == "n2"


def test_a_hold_follows_what_its_app_asks_for():
    host = crowded(2000, 3000)
    host.step()
    host.asks("a-big", 4, 2, submitted=0)
    host.step()
    assert host.held_for("a-big") == "n1, n2"
    host.asks("a-big", 4, 3, submitted=0)
    host.step()
    assert host.held_for("a-big") is None


def test_a_guarantee_may_use_held_room_and_the_hold_then_moves():
    host = crowded(2000, 3000, gpus=(2, 4), queues={"root.b": {"guarantee": {"gpu": 1}}})
    host.step()
    host.asks("b1", 1)
    assert host.step(NOW + 1) == {"b1": ["n1"]}
    host.step(NOW + 2)
    assert host.held_for("a-big") == "n2"


@pytest.mark.parametrize(("name", "starts"), [("a-urgent", True), ("b-urgent", False)])
def test_a_more_important_app_of_the_same_leaf_is_not_kept_out(name, starts):
    host = crowded(None)
    host.asks(name, 1, priority=1)
    assert (name in host.step()) == starts


def test_nothing_is_remembered_once_nothing_waits():
    host = crowded(None)
    host.step()
    host.ends("c1", "a-small")
    assert host.step(NOW + 1) == {"a-big": ["n1"]}
    host.step(NOW + 2)
    host.step(NOW + 3)
    assert host.state.to_plain() == State().to_plain()


def test_the_clock_may_step_back():
    host = crowded(None, gpus=[1])
    host.step()
    assert (host.step(500), host.held_for("a-big")) == ({}, "n1")


def test_a_longer_wait_in_the_policy_ends_a_standing_hold():
    host = crowded(None, gpus=[1])
    host.step()
    host.engine = Host(0, after=5000).engine
    assert host.step() == {"a-small": ["n1"]}


# Who gets a hold


class Favouring:
    @hookimpl
    def giveway_adjust(self):
        return [Weight("root.a", 100)]


@pytest.mark.parametrize(("plugins", "first"), [({}, "b-big"), ({"favouring": Favouring()}, "a-big")])
def test_the_least_served_leaf_is_first(plugins, first):
    queues = {f"root.{leaf}": {"guarantee": {"gpu": 1}} for leaf in "ab"}
    host = Host(2, queues=queues, plugins=plugins, at_once=1)
    host.runs("a1", "n1", 3)
    host.runs("b1", "n2", 2)
    for name in "a-big", "b-big", "c-big":
        host.asks(name, 4, submitted=0)
    host.asks("c-small", 3)
    host.step()
    host.step()
    assert [name for name in ("a-big", "b-big", "c-big") if host.held_for(name)] == [first]


def test_each_leaf_has_one_hold_until_that_is_a_day_old():
    host = crowded(None, None, None)
    host.asks("a-next", 4, submitted=1)
    host.asks("b-big", 4, submitted=2)
    host.step()
    assert [host.held_for(name) for name in ("a-big", "a-next", "b-big")] == ["n1", None, "n2"]
    host.step(NOW + 86_400)
    assert host.held_for("a-next") == "n3"


def test_an_app_for_which_other_holds_leave_no_nodes_is_next():
    host = crowded(None, None)
    host.asks("b-gang", 4, 2, submitted=0)
    host.asks("c-big", 4, submitted=0)
    host.step()
    host.step()
    assert [host.held_for(name) for name in ("a-big", "b-gang", "c-big")] == ["n1", None, None]
    host.ends("a-big")
    host.step()
    assert host.held_for("b-gang") == "n1, n2"


def test_apps_that_nobody_can_overtake_or_that_are_young_do_not_use_up_the_hold():
    host = crowded(None, gpus=[4])
    host.asks("a-small", 1, submitted=-5)
    host.asks("a-young", 4, priority=1)
    host.step()
    assert host.held_for("a-big") == "n1"


@pytest.mark.parametrize(
    ("gpus", "count", "more"),
    [
        (5, 1, {}),
        (4, 3, {}),
        (4, 2, {"queues": {"root.a": {"guarantee": {"gpu": 0}, "limit": {"gpu": 6}}}}),
        (4, 2, {"queues": {"root.c": {"guarantee": {"gpu": 1}}}}),
        (4, 1, {"fits": lambda app, request, node: Reason("no", "no") if "hope" in app.id else None}),
    ],
    ids=["larger than a node", "larger than all", "beyond its limit", "needs a guarantee", "refused"],
)
def test_hopeless_apps_get_no_hold_and_block_nobody(gpus, count, more):
    host = crowded(None, None, **more)
    for number in range(10):
        host.asks(f"a-hopeless-{number}", gpus, count, submitted=-1)
    host.step()
    host.step()
    assert (host.held_for("a-hopeless-0"), host.held_for("a-big")) == (None, "n1")


@pytest.mark.parametrize(("node", "held"), [("n1", "n1"), ("n2", None)])
def test_room_is_held_only_if_the_limit_will_have_room_too(node, held):
    host = crowded(None, None, gpus=(1, 3), queues={"root.a": {"guarantee": {"gpu": 0}, "limit": {"gpu": 4}}})
    host.runs("a1", node, 1)
    host.step(place=False)
    assert host.held_for("a-big") == held


def test_an_app_that_does_not_start_on_its_free_room_is_passed_over_for_longer_each_time():
    host = Host(1)
    host.asks("a-big", 4, submitted=0)
    host.asks("a-small", 1)
    wakes = []

    def is_held(now):
        placed = host.engine.place(host.cluster, now, host.state, nodes=[])
        host.state = placed.state
        wakes.append(placed.wake)
        host.step(now, place=False)
        return "is held for 'a-big'" in host.why("a-small")

    assert (is_held(NOW), wakes) == (True, [NOW + 60])
    times = {59: True, 60: False, 659: False, 660: True, 720: False, 1919: False, 1920: True}
    assert {time: is_held(NOW + time) for time in times} == times


def test_a_round_that_only_explains_a_hold_leaves_no_trace_of_it():
    host = Host(1)
    host.asks("a-big", 4, submitted=0)
    host.asks("a-small", 1)
    host.step(place=False)
    assert "is held for 'a-big'" in host.why("a-small")
    silent = host.engine.decide(host.cluster, NOW, explain=False)
    assert (host.decision.state.to_plain(), host.decision.wake) == (silent.state.to_plain(), silent.wake)


@pytest.mark.parametrize(("end", "starts"), [(None, {"a-small": ["n1"]}), (9000, {})])
def test_a_hold_with_no_end_in_sight_is_given_up(end, starts):
    host = crowded(end, gpus=[1], give_up=500)
    assert (host.step(), host.step(NOW + 500), host.step(NOW + 501)) == ({}, {}, starts)


@pytest.mark.parametrize("settings", [{"after": -1}, {"at_once": 0}, {"give_up": "soon"}])
def test_a_bad_setting_is_refused(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        Host(1, **settings)


# Lending


@pytest.mark.parametrize(("duration", "starts"), [(4000, True), (4001, False), (None, False)])
@pytest.mark.parametrize("other", [None, 2000], ids=["one end is not known", "all are known"])
def test_held_room_is_lent_until_it_could_be_whole(duration, starts, other):
    host = crowded(5000, gpus=[1])
    host.runs("c2", "n1", 1, other)
    host.asks("a-small", 1, duration=duration)
    assert bool(host.step()) == starts


@pytest.mark.parametrize(
    ("start", "end", "words"),
    [
        (0, 1050, "within 50 s"),
        (0, 4000, "within 50 min"),
        (0, 10_000, "within 2.5 h"),
        (1_800_000_000, 21_900, "by 14:05 UTC"),
        (1_800_000_000, 108_300, "by 2027-01-16 14:05 UTC"),
    ],
)
def test_the_sentences(start, end, words):
    host = Host(1)
    host.runs("c1", "n1", 1, end, started=start)
    host.asks("a-big", 4, submitted=start)
    host.asks("a-long", 1, submitted=start + NOW)
    host.asks("a-short", 1, submitted=start + NOW, duration=10)
    host.step(start + NOW)
    held = f"room on n1 is held for 'a-big', which was submitted 17 min ago, and should be free {words}"
    assert host.why("a-big").endswith(held) and host.why("a-long").endswith(held)
    assert str(host.decision.starts[0].reason).startswith(
        f"it may run here, as it ends {words}, before 'a-big'"
    )


def test_a_sentence_names_few_nodes():
    host = crowded(*[None] * 5)
    host.asks("a-big", 4, 5, submitted=0)
    host.step()
    assert host.held_for("a-big") == "n1, n2, n3 and 2 more"


def test_only_an_app_that_overstays_on_lent_room_becomes_the_least_important():
    host = crowded(5000, 10, gpus=(1, 4))
    host.asks("a-small", 1, duration=100, priority=0)
    host.cluster.put(App("b-low", "root.b", priority=-7))
    host.step()
    host.step(NOW + 100)
    assert host.calm.priorities["a-small"] == 0
    host.ends("a-big")
    host.step(NOW + 101)
    host.step(NOW + 102)
    assert (host.calm.priorities["a-small"], host.calm.priorities["c2"]) == (-8, 0)
    host.cluster.remove(*host.cluster.containers_of("a-small"))
    host.step(NOW + 103)
    assert host.calm.priorities["a-small"] == 0
