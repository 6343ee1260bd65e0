import attrs
import pytest

from core_support import busy, engine
from giveway import Container, Engine, InputError, Reason, Setting, Snapshot, State


def node(**fields):
    return {"nodes": [{"id": "n", "capacity": {}, **fields}]}


def test_a_state_file_comes_back_as_it_was_read():
    file = {
        "version": 1,
        "now": 5,
        "shared_partitions": ["big"],
        "nodes": [{"id": "n", "capacity": {"gpu": 8}, "schedulable": False, "labels": {"zone": "a"}}],
        "apps": [{"id": "a", "queue": "root.a", "requests": [{"id": "r", "size": {}, "nodes": ["gone"]}]}],
        "containers": [{"id": "c", "app": "a", "node": "n", "size": {"gpu": 9}, "stopping": 0}],
    }
    snapshot = Snapshot.from_plain(file)
    assert snapshot.to_plain() == file
    assert snapshot.cluster.shared_partitions == {"big"}


def test_null_is_the_default_and_a_whole_float_is_whole():
    plain = Snapshot.from_plain(node(capacity={"memory": 1024.0, "gpu": None}, rack=None)).to_plain()
    assert repr(plain["nodes"]) == "[{'id': 'n', 'capacity': {'memory': 1024}}]"


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ([], "expected a table of names and values, found a list"),
        ({}, "'nodes' is missing"),
        ({"version": 2, "novel": 1}, "version: this release reads version 1, not 2"),
        ({"nodes": {}}, "nodes: expected a list, found a table"),
        ({"nodes": [], "now": float("nan")}, "now: expected a number, found nan"),
        ({"nodes": [], "now": 10**400}, "now: expected a number below 2^63, found a huge number"),
        (node(Rack="r"), "nodes[0]: unknown field 'Rack'; did you mean 'rack'?"),
        (node(id=1), "nodes[0].id: expected text, found 1"),
        (node(schedulable="x" * 99), f"nodes[0].schedulable: expected true or false, found '{'x' * 76}..."),
        (node(capacity={"a/b": -1}), 'nodes[0].capacity."a/b": expected an amount of 0 or more, found -1'),
        (node(capacity={"gpu": 0.5}), "nodes[0].capacity.gpu: expected a whole number, found 0.5"),
        (node(capacity={"gpu": True}), "nodes[0].capacity.gpu: expected a whole number, found true"),
        (node(labels={"a": None}), "nodes[0].labels.a: expected text, found null"),
        (
            {"nodes": [], "apps": [{"id": "a", "queue": "root.a", "requests": [{"size": {}, "count": -1}]}]},
            "apps[0].requests[0].count: expected a whole number from 0 to 10^15, found -1",
        ),
        (
            {**node(), "containers": [{"id": "c", "app": "a", "node": "n", "size": {}}]},
            "containers[0].app: container 'c' names the unknown app 'a'",
        ),
    ],
)
def test_a_bad_state_file_names_the_place_and_the_cause(file, message):
    with pytest.raises(InputError) as caught:
        Snapshot.from_plain(file)
    assert str(caught.value) == message


@pytest.mark.parametrize(
    ("policy", "place"),
    [
        ({"grace": -1}, "grace"),
        ({"hold": "1m"}, "hold"),
        ({"dimensions": []}, "dimensions"),
        ({"dimensions": ["gpu", "gpu"]}, "dimensions"),
        ({"dimensions": "gpu"}, "dimensions"),
        ({"plugins": {"fifo": True}}, "plugins.fifo"),
    ],
)
def test_a_bad_policy_names_the_place(policy, place):
    with pytest.raises(InputError) as caught:
        Engine.from_plain(policy)
    assert caught.value.place == place


def test_the_time_must_be_a_number():
    with pytest.raises(InputError, match="now: expected a number"):
        engine().decide(busy(), float("inf"))


def test_none_is_the_default_of_an_engine_too():
    assert engine(grace=None).decide(busy(), 0).wake == 15


def test_a_decision_as_plain_data():
    decision = engine().decide(busy(), 100)
    victim = {"container": "c3", "phase": "warned", "kill_at": 115, "for": None, "plugin": "select"}
    victim["moves_to"] = None
    why = {"code": "because", "reason": "it is the newest", "settings": ["grace"]}
    plain = decision.to_plain()
    assert (plain["victims"], plain["waiting"], plain["wake"]) == ([victim | why], [], 115)


def test_a_host_can_name_the_settings_its_own_way():
    plain = engine().decide(busy(2), 0).to_plain(lambda setting: [f"my.{setting.name}"] * 2)
    assert [victim["settings"] for victim in plain["victims"]] == [["my.grace"], ["my.grace"]]


def test_a_damaged_engine_state_names_the_place():
    plain = engine().decide(busy(), 0).state.to_plain()
    plain["cases"][0]["orders"][0]["marks"][0]["phase"] = "dead"
    with pytest.raises(InputError) as caught:
        State.from_plain(plain)
    assert caught.value.place == "cases[0].orders[0].marks[0].phase"


@pytest.mark.parametrize(
    ("setting", "key"),
    [
        (Setting("grace"), "grace"),
        (Setting("seconds", "min-runtime"), "plugins.min-runtime.seconds"),
        (Setting("seconds", "young", "root.a"), 'queues."root.a".young.seconds'),
        (Setting("limit", queue="root.a", partition="big"), 'queues."root.a".partitions.big.limit'),
    ],
)
def test_a_setting_is_written_as_its_key_in_the_policy(setting, key):
    assert str(setting) == key


def test_reasons_are_equal_if_they_read_alike():
    assert {Reason("c", "{a} or {a:.2f}", {"a": 0.1 + 0.2})} == {Reason("c", "0.3 or 0.30")}
    assert Reason("c", "text") != "text"


@pytest.mark.parametrize("template", ["{slip}", "{slip:.1f}", "{a.slip}", "{}", "{"])
def test_a_slip_in_a_template_does_not_hide_the_decision(template):
    assert str(Reason("c", template, {"a": 1})) == template


def with_many_containers(odd, count):
    plain = [{"id": f"c{n}", "app": "a", "node": "n", "size": {"gpu": 1}, "started": n} for n in range(count)]
    odd = {**plain[0], "id": "odd", **odd} if isinstance(odd, dict) else odd
    return {
        "nodes": [{"id": "n", "capacity": {}}],
        "apps": [{"id": "a", "queue": "root.a"}],
        "containers": [odd, *plain],
    }


def outcome(file):
    try:
        return next(iter(Snapshot.from_plain(file).cluster.containers.values()))
    except InputError as error:
        return str(error)


@pytest.mark.parametrize("field", [*attrs.fields_dict(Container), "unknown"])
@pytest.mark.parametrize(
    "value",
    [None, True, 1, 1.0, -1.5, 2**63, float("nan"), float("inf"), "a", [], {}, {"x": "y"}]
    + [{"gpu": amount} for amount in (True, 1.0, -1, 0, 2**63, None)],
    ids=repr,
)
def test_a_long_list_of_containers_reads_as_a_short_one_does(field, value):
    long, short = (outcome(with_many_containers({field: value}, count)) for count in (200, 1))
    assert repr(long) == repr(short)


def test_a_long_list_may_hold_only_tables():
    assert outcome(with_many_containers(7, 200)).startswith("containers[0]: expected a table")
