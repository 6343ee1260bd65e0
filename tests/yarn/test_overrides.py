import pytest

from giveway import InputError, Setting
from giveway_yarn import read_conf
from yarn_support import MONITOR, NESTED, TWO, C, F, P, prop, write, write_fair

WEIGHTS = {"root.queues": "a,b", "root.a.capacity": "1w", "root.b.capacity": "1w"}
INTRA = {P + "intra-queue-preemption.enabled": "true"}
QUEUES = """<queue name="a"><weight>2</weight><allowPreemptionFrom>false</allowPreemptionFrom>
<queue name="x"/></queue><pool name="b"><maxResources>10%</maxResources></pool>"""


def value_in(policy, setting):
    table = policy["queues"].get(setting.queue, {}) if setting.queue else policy
    if setting.plugin:
        table = table.get("plugins", table).get(setting.plugin, {})
    return table.get(setting.name)


def test_an_override_beats_a_final_value_and_an_empty_one_unsets(tmp_path):
    write(tmp_path, more=prop(P + "max_wait_before_kill", "1000", "<final>true</final>"))
    graces = [
        read_conf(tmp_path, {P + "max_wait_before_kill": text}).policy["grace"] for text in ("7000", "")
    ]
    assert graces == [7, 15]


@pytest.mark.parametrize(
    ("writer", "key"),
    [(write, C + "root.a.capacity"), (write_fair, "root.weight"), (write_fair, F + "reservable-nodes")],
)
def test_a_fault_in_an_override_is_placed_there(tmp_path, writer, key):
    with pytest.raises(InputError, match=f"^--set {key}: 'much' is not a number"):
        read_conf(writer(tmp_path), {key: "much"})


def test_a_sum_that_an_override_spoils_is_blamed_on_it_alone(tmp_path):
    with pytest.raises(InputError) as caught:
        read_conf(write(tmp_path), {P + "observe_only": "true", C + "root.a.capacity": "50"})
    assert str(caught.value) == (
        f"--set {C}root.a.capacity: this makes {C}root.queues wrong: "
        "the capacities of root's children add up to 110, not 100"
    )


def test_a_sum_that_was_wrong_before_is_blamed_on_the_file(tmp_path):
    with pytest.raises(InputError) as caught:
        read_conf(write(tmp_path, TWO | {"root.a.capacity": "50"}), {P + "observe_only": "true"})
    assert caught.value.place.startswith(str(tmp_path / "capacity-scheduler.xml"))


@pytest.mark.parametrize("writer", [write, write_fair])
@pytest.mark.parametrize("key", [C + "root.c.capacity", "root.a.wieght", "a.weight"])
def test_an_override_that_nothing_reads_gets_a_warning(tmp_path, writer, key):
    [warning] = read_conf(writer(tmp_path), {key: "1"}).warnings
    assert warning.startswith(f"--set {key}: nothing reads this key")


def test_an_override_may_declare_a_fair_queue_and_says_so(tmp_path):
    conf = read_conf(write_fair(tmp_path, QUEUES), {"root.c.weight": "3"})
    assert conf.policy["queues"]["root.c"] == {"weight": 3}
    assert conf.warnings == ("--set root.c.weight: the file does not declare root.c, so this adds it.",)


@pytest.mark.parametrize(
    ("capacity", "site", "setting", "value", "override", "written"),
    [
        (TWO, {}, Setting("grace"), 300, (P + "max_wait_before_kill", "300000"), 300),
        (TWO, {}, Setting("dead_zone", "capacity"), 0.05, (P + "max_ignored_over_capacity", "0.05"), 0.05),
        (TWO, {MONITOR: "false"}, Setting("preemptable", queue="root"), True, (MONITOR, "true"), None),
        (
            NESTED | {"root.a.disable_preemption": "true"},
            {},
            Setting("preemptable", queue="root.a"),
            True,
            (C + "root.a.disable_preemption", "false"),
            None,
        ),
        (
            TWO,
            INTRA,
            Setting("intra_queue_order", "capacity"),
            "priority",
            (P + "intra-queue-preemption.preemption-order-policy", "priority_first"),
            "priority",
        ),
        (
            TWO,
            INTRA,
            Setting("intra_queue", "capacity", "root.a"),
            False,
            (C + "root.a.intra-queue-preemption.disable_preemption", "true"),
            False,
        ),
        (
            TWO | {"user-limit-factor": "2"},
            {},
            Setting("user_limit_factor", "capacity", "root.a"),
            -1,
            (C + "root.a.user-limit-factor", "-1"),
            -1,
        ),
        (TWO, {}, Setting("limit", queue="root.a"), "80%", (C + "root.a.maximum-capacity", "80"), "80%"),
        (WEIGHTS, {}, Setting("weight", queue="root.a"), 4, (C + "root.a.capacity", "4w"), 4),
    ],
)
def test_a_capacity_override_gives_the_setting_its_value(
    tmp_path, capacity, site, setting, value, override, written
):
    before = read_conf(write(tmp_path, capacity, site))
    assert before.override_for(setting, value) == override
    after = read_conf(tmp_path, dict([override]))
    assert value_in(before.policy, setting) != value_in(after.policy, setting) == written
    assert not after.warnings


@pytest.mark.parametrize(
    ("setting", "value", "override", "written"),
    [
        (Setting("weight", queue="root.a"), 4, ("root.a.weight", "4"), 4),
        (Setting("limit", queue="root.b"), "100%", ("root.b.maxResources", "100%"), "100%"),
        (Setting("preemptable", queue="root.a"), True, ("root.a.allowPreemptionFrom", "true"), None),
        (Setting("fair_timeout", "fair", "root.a.x"), 0, ("root.a.x.fairSharePreemptionTimeout", "0"), 0),
        (Setting("fair_timeout", "fair"), 30, ("defaultFairSharePreemptionTimeout", "30"), 30),
        (Setting("spare_masters", "fair"), True, (F + "am.preemption", "false"), True),
        (Setting("cool_down", "fair"), 20, (F + "waitTimeBeforeNextStarvationCheck", "1000"), 20),
        (Setting("grace"), 1.5, (F + "waitTimeBeforeKill", "1500"), 1.5),
    ],
    ids=str,
)
def test_a_fair_override_gives_the_setting_its_value(tmp_path, setting, value, override, written):
    before = read_conf(write_fair(tmp_path, QUEUES))
    assert before.override_for(setting, value) == override
    after = read_conf(tmp_path, dict([override]))
    assert value_in(before.policy, setting) != value_in(after.policy, setting) == written
    assert not after.warnings


@pytest.mark.parametrize(
    ("writer", "setting", "value"),
    [
        (write, Setting("overpick", "capacity"), False),
        (write, Setting("guarantee", queue="root.a"), "50%"),
        (write, Setting("weight", queue="root.a"), 2),
        (write_fair, Setting("cool_down", "fair"), 0),
        (write_fair, Setting("fair_timeout", "fair"), -1),
    ],
)
def test_some_values_no_single_key_can_give(tmp_path, writer, setting, value):
    assert read_conf(writer(tmp_path)).override_for(setting, value) is None
