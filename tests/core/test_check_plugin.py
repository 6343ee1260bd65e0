"""The conformance check fails a plugin that breaks any one property, and says which."""

import itertools
import sys

import attrs
import pytest

from core_support import BECAUSE, NO, newest_first, plugin
from giveway import PluginError, Queue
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
    setting,
)
from giveway.testing import Run, check_plugin, cluster_of, engine_with, job
from installing import install_plugin

HEAD = """
import attrs
from giveway import Reason
from giveway.plugin import hookimpl

@attrs.frozen(eq=False)
class Plugin:
"""
SPARES_BY_HASH = """
    @hookimpl
    def giveway_guard(self):
        return lambda container, taken: Reason("odd", "it is odd") if hash(container.id) % 2 else None
"""
FAILS_BESIDE_ZETA = """
    @hookimpl
    def giveway_select(self, round, claim):
        if "root.zeta" in round.queues:
            raise RuntimeError("no zeta")
"""
FAILS = """
    @hookimpl
    def giveway_select(self):
        raise RuntimeError("broken")
"""
NEEDS_A_SETTING = "    needed: int\n" + FAILS


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    return lambda name, source: install_plugin(tmp_path, name, source)


def verdict(settings, name="mine"):
    with pytest.raises(AssertionError) as failure:
        check_plugin(name, settings)
    return str(failure.value)


def spares(is_spared):
    return lambda container, taken: NO if is_spared(container) else None


class Waits:
    """Spares all until it has seen the cluster for 10 s, and keeps the time where it is told to."""

    def __init__(self, *, in_memory):
        self.own = None if in_memory else {}

    @hookimpl
    def giveway_guard(self, round, memory):
        since = (memory if self.own is None else self.own).setdefault("since", round.now)
        return spares(lambda container: round.now < since + 10)


def test_a_plugin_that_remembers_in_its_memory_conforms():
    check_plugin("mine", Waits(in_memory=True))


def test_one_that_remembers_on_itself_does_not_survive_a_saved_state():
    assert verdict(Waits(in_memory=False)).startswith("'mine' does not survive a saved state: on a cluster")


@pytest.mark.parametrize(
    ("look_at", "sample"),
    [
        (lambda cluster: max(cluster.nodes), "nothing at all"),
        (lambda cluster: [1 / len(node.capacity) for node in cluster.nodes.values()], "capacity"),
        (lambda cluster: [1 / len(container.size) for container in cluster.containers.values()], "of zero"),
    ],
)
def test_one_that_fails_on_an_odd_cluster_does_not_cope(look_at, sample):
    def guard(round):
        look_at(round.cluster)

    said = verdict(plugin(guard=guard))
    assert said.startswith("'mine' does not cope: on a cluster with ")
    assert f"{sample}, at 0 s, plugin 'mine' failed in giveway_guard" in said


def test_a_selector_that_ignores_a_refusal_does_not_obey_guards():
    def select(round, claim):
        for container in newest_first(round.cluster.containers.values())[:3]:
            trial = round.trial()
            refusal = trial.add(container)
            if refusal is None or refusal.code == "vetoed":
                yield Pick(trial.victims or [container], BECAUSE)

    assert verdict(plugin(select=select)).startswith("'mine' does not obey guards: ")


def test_one_that_counts_its_calls_in_a_global_is_not_deterministic():
    calls = itertools.count()

    def guard():
        is_late = next(calls) > 0
        return spares(lambda container: is_late)

    assert "is not deterministic" in (said := verdict(plugin(guard=guard)))
    assert "in a second run" in said


def test_one_that_does_not_sort_is_not_deterministic():
    def guard(round):
        first = list(round.cluster.containers)[:2]
        return spares(lambda container: container.id in first)

    assert "with the cluster's lists in another order" in verdict(plugin(guard=guard))


def test_one_that_depends_on_hashes_is_not_deterministic(install):
    install("hashing", HEAD + SPARES_BY_HASH)
    assert "but in another process it is" in verdict({}, "hashing")


def test_a_fault_that_shows_only_beside_an_installed_counterpart_names_it(install):
    def queues(queues):
        return [*queues, type(queues[0])("root.zeta")]

    install("picky", HEAD + FAILS_BESIDE_ZETA)
    assert verdict(plugin(queues=queues)).startswith("'mine' does not work with 'picky': ")


def test_counterparts_that_fail_by_themselves_are_left_out_with_a_warning(install):
    install("failing", HEAD + FAILS)
    install("demanding", HEAD + NEEDS_A_SETTING)
    install("unimportable", "import nothing_of_this_name")
    with pytest.warns(UserWarning, match="is left out") as caught:
        check_plugin("mine", plugin(guard=lambda: None))
    assert [str(each.message).split("'")[1] for each in caught] == ["demanding", "failing", "unimportable"]


@pytest.mark.parametrize("hook", ["place", "quotas"])
def test_a_hook_that_will_never_be_called_gives_one_warning(hook):
    with pytest.warns(UserWarning) as caught:
        check_plugin("mine", plugin(guard=lambda: None, **{hook: lambda: None}))
    (warning,) = caught
    assert f"'mine' has giveway_{hook}, which is never called" in str(warning.message)


def test_a_plugin_that_is_not_installed_is_an_error_and_no_verdict():
    with pytest.raises(PluginError, match="'absent' is not installed"):
        check_plugin("absent")


def test_a_plugin_without_its_name_is_told_where_that_goes():
    with pytest.raises(TypeError, match="name comes first"):
        check_plugin(plugin(guard=lambda: None))


def takes_from_anyone(may_lose=lambda round, container: True, wants=lambda request: True):
    """Return an entitlement that owes each app all that it asks for, from any other app."""

    def claims(round):
        apps = sorted(round.cluster.apps)

        def rule(container, taken):
            return None if may_lose(round, container) else NO

        for app in sorted(round.cluster.asking):
            owed = round.wants(round.cluster.apps[app], "", round.cluster.partitions.get("", {}))
            others = Source([other for other in apps if other != app])
            yield Claim(app, [want for want in owed if wants(want.request)], [others], rule=rule)

    return plugin(claims=claims)


def has_run_for(seconds):
    return lambda round, container: round.now - container.started >= seconds


@pytest.fixture
def alone(monkeypatch):
    """Hide the installed plugins, since pairing with each of them takes most of the check's time."""
    monkeypatch.setattr("importlib.metadata.entry_points", lambda group: [])


@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize(
    ("entitlement", "sample"),
    [
        (takes_from_anyone(), "two queues"),
        (takes_from_anyone(has_run_for(900)), "two queues"),
        (takes_from_anyone(lambda round, container: container.master), "masters"),
        (takes_from_anyone(lambda round, container: round.cluster.app_of(container).gang), "gangs"),
        (takes_from_anyone(wants=lambda request: len(request.size) > 1), "queues that borrow"),
    ],
    ids=["at once", "slowly", "masters", "gangs", "two dimensions"],
)
def test_an_entitlement_that_loops_gives_one_warning_that_points_at_the_caller(entitlement, sample):
    with pytest.warns(UserWarning, match=f"'mine' does not stop killing .* cluster with {sample}") as caught:
        check_plugin("mine", entitlement)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.usefixtures("alone")
@pytest.mark.filterwarnings("error")
def test_turns_that_are_hours_apart_are_no_loop():
    check_plugin("mine", takes_from_anyone(has_run_for(7200)))


@pytest.mark.usefixtures("alone")
def test_a_failure_that_shows_only_in_the_closed_loop_is_a_warning():
    def guard(round):
        if "cpu" in round.dimensions:
            raise RuntimeError("no CPUs")

    with pytest.warns(UserWarning, match="'mine' fails in a closed loop: .* no CPUs"):
        check_plugin("mine", plugin(guard=guard))


# Hooks that never end


def for_ever(answer):
    while True:
        yield answer


def first_apps_wait(round):
    return for_ever(Waiting(min(round.cluster.apps), NO))


def claim_with_endless_selector(round):
    return [Claim("mine", [], [Source([])], selector=lambda round, claim: first_apps_wait(round))]


def drops_every_start(round, nodes):
    """It never yields, so nothing starts and the same start comes up again."""
    while start := round.seat(next(iter(round.bundles(round.cluster.apps["needy"]))), nodes) or True:
        if start is None:
            yield start


def spins(*_):
    while True:
        pass


def loops_beside_guards(round, claim):
    for container in newest_first(round.cluster.containers.values()):
        while (refusal := round.trial().add(container)) and refusal.code == "vetoed":
            continue


@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize(
    ("hooks", "where"),
    [
        ({"queues": lambda: (Queue(f"root.q{n}") for n in itertools.count())}, "giveway_queues"),
        ({"claims": first_apps_wait}, "giveway_claims"),
        ({"claims": lambda: itertools.repeat(Claim("mine", [], []))}, "giveway_claims"),
        ({"claims": claim_with_endless_selector}, "giveway_select"),
        ({"more_claims": first_apps_wait}, "giveway_more_claims"),
        ({"select": first_apps_wait}, "giveway_select"),
        ({"needs": lambda: for_ever(NO)}, "giveway_needs"),
    ],
)
def test_a_hook_that_yields_without_end_is_named(hooks, where):
    assert f"plugin 'mine' failed in {where}: Endless: it never ends: after 5,000" in verdict(plugin(**hooks))


@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize(
    "hooks",
    [
        {"adjust": lambda: for_ever(Weight("root.a", 2))},
        {"holds": lambda: for_ever(Loan("needy", 5, NO))},
        {"domains": lambda: lambda app: for_ever(Domain([], NO))},
        {"claims": lambda: None, "quotas": lambda: for_ever(None)},
    ],
)
def test_the_engine_itself_refuses_the_other_endless_answers(hooks):
    assert verdict(plugin(**hooks)).startswith("'mine' does not cope: ")


@pytest.mark.slow
@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize(
    ("hooks", "summary"),
    [
        ({"claims": lambda: None, "place": drops_every_start}, "does not cope"),
        ({"domains": lambda: spins}, "does not cope"),
        ({"select": loops_beside_guards}, "does not obey guards"),
    ],
)
def test_a_loop_that_never_yields_is_stopped_and_any_tracer_is_put_back(hooks, summary):
    tracer, said = sys.gettrace(), verdict(plugin(**hooks))
    assert said.startswith(f"'mine' {summary}: ")
    assert "it never ends: it is still running" in said
    assert sys.gettrace() is tracer


@pytest.mark.usefixtures("alone")
def test_a_plugin_still_finds_the_settings_that_it_gives_to_a_queue():
    @attrs.frozen(eq=False)
    class Marks:
        marked: bool = setting(False, "Whether a queue is marked.", scope="queue")

        @hookimpl
        def giveway_queues(self, queues):
            return [attrs.evolve(queue, options={"mine": {"marked": True}}) for queue in queues]

        @hookimpl
        def giveway_guard(self, round):
            assert round.queues.options(self, "root.a").marked

    check_plugin("mine", Marks())


# Plugins that add to a policy


def racks_of(round):
    racks = {}
    for node in round.cluster.nodes.values():
        racks.setdefault(node.rack, []).append(node.id)
    return racks


def confines(order):
    def domains(round):
        racks = racks_of(round)
        found = [Domain(racks[rack], NO) for rack in order(racks) if rack]
        return lambda app: (found or None) if app.gang else None

    return plugin(domains=domains)


def holds_for_the_oldest(order):
    def holds(round):
        for app in round.cluster.asking.values():
            if app.id == "large":
                yield SoftHold([Place(app.id, app.requests[0], order(round.cluster.nodes)[0])], NO)
                yield Loan(app.id, round.now + 600, BECAUSE)

    return plugin(holds=holds)


def favours_a_queue(order):
    def adjust(round):
        return [Weight(round.cluster.apps[app].queue, 100) for app in order(round.cluster.asking)[:1]]

    return plugin(adjust=adjust)


def favours_an_app(order):
    return plugin(adjust=lambda round: [Priority(app, 9) for app in order(round.cluster.asking)[:1]])


def claims_for_a_short_job(order):
    def more_claims(round):
        apps = round.cluster.apps
        short = [name for name in order(round.cluster.asking) if apps[name].duration is not None]
        if short and "long" in apps:
            yield Claim("short", round.all_wants(apps[short[0]]), [Source(["long"])])

    return plugin(more_claims=more_claims)


@pytest.mark.slow
@pytest.mark.usefixtures("alone")
@pytest.mark.parametrize(
    "addition", [confines, holds_for_the_oldest, favours_a_queue, favours_an_app, claims_for_a_short_job]
)
def test_each_addition_matters_so_that_one_that_does_not_sort_is_found_out(addition):
    check_plugin("mine", addition(sorted))
    assert "with the cluster's lists in another order" in verdict(addition(list))


def test_an_addition_is_tried_beside_the_installed_ones_of_its_own_kind(install):
    def holds(round):
        assert "root.team.y" not in round.weight_factors or round.weight_factors["root.team.y"] != 1e6

    source = "    @hookimpl\n    def giveway_adjust(self):\n        return [Weight('root.team.y', 1e6)]\n"
    install("a-weight", "from giveway.plugin import Weight" + HEAD + source)
    assert verdict(plugin(holds=holds)).startswith("'mine' does not work with 'a-weight': ")


def test_the_stand_in_shares_idle_room_by_weight_within_limits():
    queues = {f"root.{leaf}": {"guarantee": "0%"} for leaf in "ab"} | {
        "root.c": {"guarantee": "0%", "limit": "10%"}
    }
    engine = engine_with({"mine": plugin(adjust=lambda: [Weight("root.b", 2)])}, queues=queues)
    run = Run(engine, cluster_of(10, *(job(leaf, asks=10) for leaf in "abc"))).until(0)
    assert [run.running(leaf) for leaf in "abc"] == [3, 6, 1]
