"""The judge accepts lawful decisions, and blames the right law for others. No engine is involved."""

import pytest

from laws_judge import Judge
from laws_model import App, Container, Outcome, Place, Request, Rules, World, lineage

HALVES = {"a": {"gpu": 2}, "b": {"gpu": 2}}


class Case:
    """A cluster that is built by hand. Queues are named without `root.`, and requests by their app."""

    def __init__(self, guarantees, nodes=None, limits=None, shares=None, **rules):
        self.world = World(nodes or {"n": {"gpu": 4}}, {}, [], [])
        self.apps = {}
        self.rules = Rules(rooted(guarantees), rooted(limits or {}), shares and rooted(shares), **rules)

    def app(self, name, leaf, **fields):
        assert set(lineage(f"root.{leaf}")) <= set(self.rules.guarantees)
        self.apps[name] = App(name, f"root.{leaf}", **fields)
        return self

    def runs(self, name, size, node="n", priority=0, master=False, **fields):
        """Add a container of the app that is named by the first letter of `name`."""
        request = Request(name, self.apps[name[0]], size, priority, master)
        self.world.containers.append(Container(name, request, node, **fields))
        return self

    def asks(self, app, size, count=1, **fields):
        self.world.pending += [Request(app, self.apps[app], size, **fields)] * count
        return self

    def broken(self, **picks):
        """Return the laws that a decision breaks. Each claimant has its victims and its nodes, as text."""
        containers = {container.id: container for container in self.world.containers}
        requests = {request.id: request for request in self.world.pending}
        outcome = Outcome({}, [])
        for app, (victims, nodes) in picks.items():
            outcome.victims |= {containers[victim]: self.apps[app] for victim in victims.split()}
            outcome.places += [Place(requests[app], node) for node in nodes.split()]
        return [violation.law for violation in Judge(self.world, self.rules).violations(outcome)]


def rooted(table):
    return {f"root.{queue}": amounts for queue, amounts in table.items()}


def hogged(guarantees=HALVES, **rules):
    """The app `h` of `a` fills a node with four containers, and `q` of `b` has not asked yet."""
    case = Case(guarantees, **rules).app("h", "a").app("q", "b")
    for number in range(4):
        case.runs(f"h{number}", {"gpu": 1}, started=number)
    return case


def test_law_1_owes_only_up_to_the_guarantee():
    case = hogged({"a": {"gpu": 0}, "b": {"gpu": 2}}).asks("q", {"gpu": 1}, 3)
    assert case.broken(q=("h0 h1", "n n")) == []
    assert case.broken(q=("h0 h1 h2", "n n n")) == [1]


@pytest.mark.parametrize(("cpus", "idle", "taking"), [(8, [4], []), (4, [], [1])])
def test_law_1_counts_only_scarce_dimensions(cpus, idle, taking):
    case = Case({"a": {"cpu": 0, "gpu": 0}, "b": {"cpu": 1, "gpu": 4}}, {"n": {"cpu": cpus, "gpu": 4}})
    case.app("h", "a").runs("h0", {"cpu": 4, "gpu": 4}).app("q", "b").asks("q", {"cpu": 3, "gpu": 1})
    assert case.broken() == idle
    assert case.broken(q=("h0", "n")) == taking


def test_law_1_owes_nothing_to_a_request_for_no_named_dimension():
    case = hogged({"a": {"gpu": 2}, "b": {"cpu": 2}}).asks("q", {"gpu": 1})
    assert case.broken() == []
    assert case.broken(q=("h0", "n")) == [1]


def test_a_limit_is_freed_only_below_its_queue_but_on_any_node():
    guarantees = {"x": {"gpu": 2}, "x.a": {"gpu": 1}, "x.b": {"gpu": 1}, "y": {"gpu": 0}}
    case = Case(guarantees, {"n": {"gpu": 2}, "m": {"gpu": 2}}, limits={"x": {"gpu": 2}})
    case.app("h", "x.a").runs("h0", {"gpu": 2}, "m").app("o", "y").runs("o0", {"gpu": 1})
    case.app("q", "x.b").asks("q", {"gpu": 1}, nodes=("n",))
    assert case.broken() == [4]
    assert case.broken(q=("h0", "n")) == []
    assert case.broken(q=("o0", "n")) == [1]
    assert case.broken(q=("h0", "m")) == [4]


def test_law_2_lets_only_the_last_victim_overshoot():
    case = Case({"a": {"gpu": 3}, "b": {"gpu": 4}}).app("h", "a").app("q", "b").asks("q", {"gpu": 3})
    case.runs("h0", {"gpu": 1}).runs("h1", {"gpu": 3})
    assert case.broken(q=("h1", "n")) == []
    case.world.pending[0].size["gpu"] = 4
    assert case.broken(q=("h0 h1", "n")) == [2]
    assert case.broken() == []


def test_law_2_spares_a_leaf_that_is_above_only_in_a_dimension_that_is_not_scarce():
    guarantees = {"a": {"cpu": 1, "gpu": 2}, "b": {"gpu": 2}, "c": {"cpu": 0, "gpu": 0}}
    case = Case(guarantees, {"n": {"cpu": 8, "gpu": 4}}).app("q", "b").asks("q", {"gpu": 2})
    case.app("h", "a").runs("h0", {"cpu": 4, "gpu": 2}).app("o", "c").runs("o0", {"gpu": 2})
    assert case.broken(q=("o0", "n")) == []
    assert case.broken(q=("h0", "n")) == [2]


@pytest.mark.parametrize(("leaf", "laws"), [("x.b", []), ("y", [2])])
def test_law_2_spares_a_department_within_its_guarantee_from_outsiders(leaf, laws):
    case = Case({"x": {"gpu": 4}, "x.a": {"gpu": 2}, "x.b": {"gpu": 2}, "y": {"gpu": 2}})
    case.app("h", "x.a").runs("h0", {"gpu": 4}).app("q", leaf).asks("q", {"gpu": 1})
    assert case.broken(q=("h0", "n")) == laws


def test_law_2_takes_0_for_a_dimension_that_only_the_claimant_names():
    case = hogged({"a": {"cpu": 8}, "b": {"gpu": 2}}).asks("q", {"gpu": 1})
    assert case.broken() == [4]
    assert case.broken(q=("h0", "n")) == []


def test_law_3_kills_a_gang_whole():
    case = hogged().asks("q", {"gpu": 1})
    case.apps["h"].gang = 4
    assert case.broken(q=("h0 h1 h2 h3", "n")) == []
    assert case.broken(q=("h0", "n")) == [3]


@pytest.mark.parametrize(("protected", "idle", "taking"), [(False, [4], []), (True, [], [3])])
def test_law_3_shows_a_guard_the_workers_of_a_master(protected, idle, taking):
    case = Case(HALVES, {"n": {"gpu": 2}, "m": {"gpu": 2}}).app("h", "a").app("q", "b")
    case.runs("h0", {"gpu": 2}, master=True).runs("h1", {"gpu": 2}, "m", protected=protected)
    case.asks("q", {"gpu": 2}, nodes=("n",))
    assert case.broken() == idle
    assert case.broken(q=("h0", "n")) == taking


def test_law_4_demands_all_that_is_owed():
    case = hogged().asks("q", {"gpu": 1}, 2)
    assert case.broken() == [4]
    assert case.broken(q=("h0", "n")) == [4]
    assert case.broken(q=("h0", "n n")) == [4]
    assert case.broken(q=("h0 h1", "n n")) == []


def test_law_4_demands_nothing_from_a_queue_that_is_not_preemptable():
    case = hogged().asks("q", {"gpu": 1})
    case.world.queues["root.a"] = {"preemptable": False}
    assert case.broken() == []
    assert case.broken(q=("h0", "n")) == [3]


def test_law_4_accepts_either_of_two_rivals():
    case = hogged().asks("q", {"gpu": 2}).app("r", "b").asks("r", {"gpu": 2})
    assert case.broken(q=("h0 h1", "n")) == []
    assert case.broken(r=("h0 h1", "n")) == []
    assert case.broken(q=("h0 h1", "n"), r=("h2 h3", "n")) == [1]


@pytest.mark.parametrize(("members", "idle"), [(2, [4]), (3, [])])
def test_law_4_owes_a_gang_all_or_nothing(members, idle):
    case = hogged().asks("q", {"gpu": 1}, members)
    case.apps["q"].gang = members
    assert case.broken() == idle


def test_law_4_demands_the_ideal_share_under_balance():
    shares = {"a": {"gpu": 2}, "b": {"gpu": 2}}
    case = hogged({"a": {"gpu": 1}, "b": {"gpu": 1}}, shares=shares).asks("q", {"gpu": 1}, 3)
    assert case.broken(q=("h0", "n")) == [4]
    assert case.broken(q=("h0 h1", "n n")) == []
    assert case.broken(q=("h0 h1 h2", "n n n")) == [1]


def test_law_5_counts_idle_room():
    case = hogged(nodes={"n": {"gpu": 5}}).asks("q", {"gpu": 2})
    assert case.broken(q=("h0", "n")) == []
    assert case.broken(q=("h0 h1", "n")) == [5]


def test_law_5_counts_the_room_of_workers_that_are_not_listed():
    case = Case({"a": {"gpu": 0}, "b": {"gpu": 4}}).app("h", "a").app("o", "a").app("q", "b")
    case.runs("h0", {"gpu": 1}, master=True).runs("h1", {"gpu": 2}).runs("o0", {"gpu": 1})
    case.asks("q", {"gpu": 3})
    assert case.broken(q=("h0", "n")) == []
    assert case.broken(q=("h0 o0", "n")) == [5]


def test_law_5_judges_different_apps_apart():
    case = Case({"a": {"gpu": 0}, "b": {"gpu": 4}}).app("h", "a").app("q", "b").app("r", "b")
    case.runs("h0", {"gpu": 1}).runs("h1", {"gpu": 3}).asks("q", {"gpu": 1}, 2)
    assert case.broken(q=("h0 h1", "n n")) == [5]
    case.world.pending.pop()
    case.asks("r", {"gpu": 1})
    assert case.broken(q=("h0", "n"), r=("h1", "n")) == []
    assert case.broken(q=("h1", "n")) == []


@pytest.mark.parametrize(("leaf", "cluster", "laws"), [("a", False, [6]), ("c", False, []), ("c", True, [6])])
def test_law_6_looks_at_every_node_and_by_default_at_one_leaf(leaf, cluster, laws):
    guarantees = {"a": {"gpu": 0}, "b": {"gpu": 2}, "c": {"gpu": 0}}
    case = Case(guarantees, {"n": {"gpu": 1}, "m": {"gpu": 1}}, cluster_priorities=cluster)
    case.app("h", "a", priority=1).runs("h0", {"gpu": 1}).app("q", "b").asks("q", {"gpu": 1})
    case.app("o", leaf).runs("o0", {"gpu": 1}, "m", priority=9)
    assert case.broken(q=("h0", "n")) == laws
    assert case.broken(q=("o0", "m")) == []


def test_law_6_swaps_one_victim_of_a_set():
    case = Case({"a": {"gpu": 0}, "b": {"gpu": 2}}, {"n": {"gpu": 3}}).app("h", "a").app("q", "b")
    case.runs("h0", {"gpu": 1}).runs("h1", {"gpu": 1}, priority=1).runs("h2", {"gpu": 1}, priority=1)
    case.asks("q", {"gpu": 2})
    assert case.broken(q=("h1 h2", "n")) == [6]
    assert case.broken(q=("h0 h2", "n")) == []


def test_law_6_wants_the_cheapest_set_that_priorities_allow():
    case = hogged(least_loss=True).asks("q", {"gpu": 1})
    assert case.broken(q=("h3", "n")) == []
    assert case.broken(q=("h2", "n")) == [6]
    case.world.containers[3].request.priority = 1
    assert case.broken(q=("h2", "n")) == []
    case.world.containers[0].checkpointed = 900
    assert case.broken(q=("h2", "n")) == [6]


@pytest.mark.parametrize(
    ("intra_queue", "priority", "master", "idle", "taking"),
    [
        (True, 1, False, [7], []),
        (True, 0, False, [], [7]),
        (True, 1, True, [], [7]),
        (False, 1, False, [], [7]),
    ],
)
def test_law_7_takes_only_workers_of_lower_priority(intra_queue, priority, master, idle, taking):
    case = Case(HALVES, intra_queue=intra_queue).app("h", "a").runs("h0", {"gpu": 4}, master=master)
    case.app("q", "a", priority=priority).asks("q", {"gpu": 1})
    assert case.broken() == idle
    assert case.broken(q=("h0", "n")) == taking


@pytest.mark.parametrize(("guarantee", "idle", "taking"), [(3, [7], []), (2, [], [1])])
def test_law_7_mixes_in_borrowers_only_within_the_guarantee(guarantee, idle, taking):
    case = Case({"a": {"gpu": guarantee}, "b": {"gpu": 1}}, intra_queue=True)
    case.app("h", "a").runs("h0", {"gpu": 2}).app("o", "b").runs("o0", {"gpu": 2})
    case.app("q", "a", priority=1).asks("q", {"gpu": 3})
    assert case.broken() == idle
    assert case.broken(q=("h0 o0", "n")) == taking


def test_law_7_under_fair_keeps_the_victims_share_and_spares_higher_priorities():
    case = hogged({"a": {}, "b": {}}, shares={"a": {"gpu": 4}, "b": {}}, fair=True)
    case.app("r", "a").asks("r", {"gpu": 1}, 3)
    assert case.broken() == []
    assert case.broken(r=("h0 h1", "n n")) == []
    assert case.broken(r=("h0 h1 h2", "n n n")) == [7]
    case.apps["h"].priority = 1
    assert case.broken(r=("h0", "n")) == [7]


@pytest.mark.parametrize(("minimum", "laws"), [({}, []), ({"gpu": 4}, [2])])
def test_under_fair_a_leaf_within_its_minimum_loses_nothing(minimum, laws):
    case = hogged({"a": minimum, "b": {}}, shares=HALVES, fair=True).asks("q", {"gpu": 1})
    assert case.broken(q=("h0", "n")) == laws
