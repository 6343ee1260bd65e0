import sys
from types import SimpleNamespace

import pytest

from core_support import NO, QUEUES, busy, owes, plugin
from giveway import Engine, InputError, PluginError
from giveway.plugin import Pick, hookimpl, installed_plugins, setting

SOURCE = '''
from typing import Literal
import attrs
from giveway.plugin import hookimpl, setting

@attrs.frozen(eq=False)
class Sample:
    """Owes nothing.

    To anybody.
    """
    seconds: float | None = setting(3, "How long.", scope="subtree")
    mode: Literal["a", "b"] = "a"
    names: tuple[str, ...] = attrs.Factory(tuple)
    odd: int = attrs.field(default=1, validator=attrs.validators.in_([1, 3]))

    @hookimpl
    def giveway_claims(self):
        return None

@attrs.frozen
class Demanding:
    size: int

@attrs.frozen
class Untyped:
    size: "Nowhere" = 1

class Undecorated:
    size: int = setting(1, "How large.")

class Plain:
    def __init__(self, size=1):
        pass

    @hookimpl
    def giveway_claims(self):
        return None

class PlainAndDemanding:
    def __init__(self, size):
        pass

instance = Sample()
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Install a distribution that offers the given entry points."""
    (tmp_path / "sample_plugins.py").write_text(SOURCE)

    def install(distribution="acme", **points):
        folder = tmp_path / distribution / f"{distribution}-1.0.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {distribution}\nVersion: 1.0\n")
        lines = [f"{name} = {target}" for name, target in points.items()]
        (folder / "entry_points.txt").write_text("\n".join(["[giveway]", *lines]))
        monkeypatch.syspath_prepend(folder.parent)

    monkeypatch.syspath_prepend(tmp_path)
    install(sample="sample_plugins:Sample", broken="no_such_module:Plugin")
    yield install
    sys.modules.pop("sample_plugins", None)


def installed(name):
    return next(found for found in installed_plugins() if found.name == name)


def test_a_policy_loads_only_what_it_names_and_comes_back_as_it_was_read(install):
    policy = {
        "version": 1,
        "grace": 5,
        "dimensions": ["gpu"],
        "plugins": {"sample": {"mode": "b", "names": ["x"]}},
        "queues": {"root.a": {"sample": {"seconds": 9}, "partitions": {"big": {"limit": {"gpu": "5%"}}}}},
    }
    engine = Engine.from_plain(policy)
    assert engine.to_plain() == policy
    assert engine.dimensions == ("gpu",)


def test_listing_imports_nothing(install):
    assert (installed("sample").distribution, installed("broken").version) == ("acme", "1.0")
    assert "sample_plugins" not in sys.modules


def test_a_plugin_describes_itself(install):
    help = installed("sample").describe()
    assert (help.summary, help.hooks) == ("Owes nothing.", ("giveway_claims",))
    assert [(s.name, s.type, s.default, s.help, s.scope) for s in help.settings] == [
        ("seconds", "number", 3, "How long.", "subtree"),
        ("mode", '"a" or "b"', "a", "", "plugin"),
        ("names", "list", [], "", "plugin"),
        ("odd", "whole number", 1, "", "plugin"),
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("sampel", r"is not installed \(installed: .*sample.*\); did you mean 'sample'\?"),
        ("broken", "of acme cannot be imported: ModuleNotFoundError"),
        ("twice", "is offered by both one and two"),
        ("instance", "of one must be a class"),
        ("untyped", "failed in reading its settings: NameError"),
    ],
)
def test_a_plugin_that_cannot_be_loaded_is_named(install, name, cause):
    install("one", twice="a:A", instance="sample_plugins:instance", untyped="sample_plugins:Untyped")
    install("two", twice="b:B")
    with pytest.raises(PluginError, match=f"plugin '{name}' {cause}"):
        Engine({name: {}})


@pytest.mark.parametrize(
    ("cls", "settings"), [("Undecorated", {}), ("Plain", {"size": 2}), ("PlainAndDemanding", {})]
)
def test_a_class_with_settings_is_told_to_use_attrs(install, cls, settings):
    install("one", mine=f"sample_plugins:{cls}")
    with pytest.raises(PluginError, match=r"'size'.*mark its class with @attrs.frozen"):
        Engine({"mine": settings})


def test_any_class_will_do_without_settings(install):
    install("one", mine="sample_plugins:Plain")
    assert Engine({"mine": {}}, queues=QUEUES).decide(busy(), 0).victims == ()


def test_a_misspelt_scope_is_refused():
    with pytest.raises(ValueError, match="unknown scope 'queues'; did you mean 'queue'"):
        setting(1, "How many.", scope="queues")


def test_a_plugin_that_cannot_be_described_is_named(install):
    install("one", untyped="sample_plugins:Untyped")
    with pytest.raises(PluginError, match="'untyped' has settings that cannot be described"):
        installed("untyped").describe()


@pytest.mark.parametrize(
    ("plugins", "message"),
    [
        ({"sample": {"second": 1}}, "plugins.sample: unknown setting 'second'; did you mean 'seconds'?"),
        ({"sample": {"seconds": "1"}}, "plugins.sample.seconds: expected a number, found '1'"),
        ({"sample": {"mode": "c"}}, "plugins.sample.mode: expected 'a' or 'b', found 'c'"),
        ({"sample": {"odd": 2}}, "plugins.sample: 'odd' must be in [1, 3]"),
        ({"demanding": None}, "plugins.demanding: the setting 'size' is missing"),
        ({}, "plugins: none of them says who is owed what"),
        ({"sample": {}, "owes": owes()}, "plugins: sample and owes are each an entitlement"),
    ],
)
def test_bad_settings_name_their_place(install, plugins, message):
    install("one", demanding="sample_plugins:Demanding")
    with pytest.raises(InputError) as caught:
        Engine(plugins)
    assert str(caught.value).startswith(message)


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (plugin(gaurd=lambda: None), "has the unknown hook giveway_gaurd; did you mean 'giveway_guard'"),
        (plugin(guard=lambda rnd: None), "names the unknown argument 'rnd' .*; did you mean 'round'"),
        (plugin(guard=lambda round=None: None), "must take 'round' in giveway_guard as a plain argument"),
        (plugin(guard=lambda *, round: None), "must take 'round' in giveway_guard as a plain argument"),
        (type("Bad", (), {"giveway_guard": hookimpl(lambda round: None)})(), "lacks self"),
        (type("Bad", (), {"size": setting(1, "How large.")})(), "has the setting 'size', which only attrs"),
        (SimpleNamespace(veto=hookimpl(specname="giveway_guard")(lambda rnd: None)), "does not match a hook"),
        (SimpleNamespace(giveway_guard=lambda: None), "lacks @hookimpl on giveway_guard"),
        (SimpleNamespace(giveway_guard=hookimpl(tryfirst=True)(lambda: None)), "may not wrap or reorder"),
        (SimpleNamespace(giveway_later=hookimpl(optionalhook=True)(lambda: None)), "implements no hook"),
        (SimpleNamespace, "is given as a class"),
    ],
)
def test_a_plugin_with_bad_hooks_is_named(bad, cause):
    with pytest.raises(PluginError, match=f"plugin 'bad' {cause}"):
        Engine({"owes": owes(), "bad": bad})


@pytest.mark.parametrize(
    ("hooks", "advice"),
    [
        ({"guard": lambda: NO}, r"return a function of \(container, taken\), or None"),
        ({"guard": lambda: False}, "it returned false; return a function"),
        ({"select": lambda *unused: Pick([], NO)}, "yield each Pick, or return a list"),
    ],
)
def test_an_answer_of_the_wrong_kind_is_told_what_is_wanted(hooks, advice):
    with pytest.raises(PluginError, match=f"plugin 'bad' failed in .*{advice}"):
        Engine({"owes": owes(), "bad": plugin(**hooks)}, queues=QUEUES).decide(busy(), 0)
