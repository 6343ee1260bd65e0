"""The conformance check fails a plugin that breaks any one property, and says which."""

import itertools

import pytest

from core_support import BECAUSE, NO, newest_first, plugin
from giveway import PluginError
from giveway.plugin import Claim, Pick, Source, hookimpl
from giveway.testing import check_plugin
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
