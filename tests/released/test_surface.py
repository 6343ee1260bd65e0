"""What a release has offered stays. A line of surface.txt may be added, or gain an optional argument."""

import inspect
import re
from pathlib import Path

import pytest

from giveway import Engine, InputError, PluginError
from giveway.plugin import Claim, Source, hookimpl
from giveway.testing import Run, cluster_of, engine_with, job
from surface import codes, surface
from surface_of_modules import exported, members

HERE = Path(__file__).parent


def test_the_surface_is_the_pinned_one():
    assert surface() == (HERE / "surface.txt").read_text("utf-8").splitlines()


def test_a_plugin_can_name_every_argument_of_every_hook():
    called = []

    class Everything:
        @hookimpl
        def giveway_queues(self, cluster, now, queues, memory, wake_at):
            called.append("queues")

        @hookimpl
        def giveway_quotas(self, queues, totals, dimensions):
            called.append("quotas")

        @hookimpl
        def giveway_guard(self, round, memory):
            called.append("guard")

        @hookimpl
        def giveway_place(self, round, nodes, memory):
            called.append("place")

        @hookimpl
        def giveway_claims(self, round, memory):
            called.append("claims")
            yield Claim("all", [], [Source(["a"])])

        @hookimpl
        def giveway_select(self, round, claim, memory):
            called.append("select")
            return ()

    Engine({"all": Everything()}, queues={"root.a": {}}).step(cluster_of(1, job("a", runs=1)), 0)
    assert called == ["queues", "quotas", "guard", "place", "claims", "select"]


def test_a_plugin_can_name_every_argument_of_the_hooks_that_add_and_move():
    called = []

    class Everything:
        @hookimpl
        def giveway_needs(self):
            called.append("needs")

        @hookimpl
        def giveway_adjust(self, round, memory):
            called.append("adjust")

        @hookimpl
        def giveway_domains(self, round, memory):
            called.append("domains")

        @hookimpl
        def giveway_holds(self, round, memory):
            called.append("holds")

        @hookimpl
        def giveway_more_claims(self, round, memory):
            called.append("more_claims")

        @hookimpl
        def giveway_move(self, round, claim, memory):
            called.append("move")
            return ()

    engine = engine_with({"capacity": {}, "all": Everything(), "leastloss": {}})
    engine.needs()
    jobs = job("small", "a", runs=2, on=["n1", "n2"]), job("large", "b", asks=1, size=2)
    engine.step(cluster_of(2, *jobs, nodes=2), 0)
    assert called == ["needs", "adjust", "domains", "holds", "move", "more_claims"]


@pytest.mark.parametrize(
    ("name", "value"),
    [(name, value) for name, value in exported() if inspect.isclass(value) or inspect.isfunction(value)],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_it_has_a_docstring_and_so_do_its_methods(name, value):
    assert value.__doc__
    for member, each in members(value) if inspect.isclass(value) else ():
        if (inspect.isroutine(each) or isinstance(each, property)) and not member.startswith(
            ("_", "giveway_")
        ):
            assert inspect.getdoc(each), member


def test_the_manual_lists_every_reason_code():
    listed = re.findall(r"`([a-z-]+)`", (HERE.parents[1] / "docs" / "reasons.md").read_text("utf-8"))
    assert set(codes()) - set(listed) == set()


def test_errors_and_runs_keep_the_attributes_that_only_instances_have():
    assert vars(InputError("why", "where")) == {"cause": "why", "place": "where"}
    assert vars(PluginError("who", "why")) == {"plugin": "who", "cause": "why"}
    public = {name for name in vars(Run(engine_with({}), cluster_of(1))) if not name.startswith("_")}
    assert public == {"engine", "cluster", "now", "state", "warnings", "kills", "starts"}
