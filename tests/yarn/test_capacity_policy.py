import pytest

from giveway import Setting
from giveway_yarn import read_conf
from yarn_support import DOMINANT, MONITOR, NESTED, TWO, P, prop, queues, read, write, xml

BALANCE = P + "preemption-to-balance-queue-after-satisfied."


def test_hadoops_defaults_become_ordinary_settings(tmp_path):
    conf = read(tmp_path)
    assert conf.warnings == ()
    assert conf.policy == {
        "grace": 15,
        "hold": 0,
        "backoff": 0,
        "dimensions": ["memory"],
        "plugins": {
            "capacity": {
                "hadoop_rounding": True,
                "explicit_partitions": True,
                "overpick": True,
                "firm": False,
                "step": {"memory": 1024, "vcores": 1},
                "best_fit": False,
                "reserve_from": {"memory": 1024, "vcores": 1},
                "budget": 0.1,
                "damping": 0.2,
                "dead_zone": 0.1,
                "observe_only": False,
                "balance": False,
                "balance_wait": 300,
                "user_limit_factor": 1,
                "min_user_percent": 100,
                "master_limit": 0.1,
            },
            "fifo": {"conservative": False},
        },
        "queues": {"root.a": {"guarantee": "40%"}, "root.b": {"guarantee": "60%"}},
    }


def test_waits_become_seconds_and_no_balance_wait_means_the_grace(tmp_path):
    site = {P + "max_wait_before_kill": "2500", BALANCE + "max-wait-before-kill": "0"}
    policy = read(tmp_path, site=site).policy
    assert policy["grace"] == 2.5
    assert "balance_wait" not in policy["plugins"]["capacity"]


def test_the_dominant_calculator_counts_every_type(tmp_path):
    write(tmp_path, TWO | DOMINANT)
    (tmp_path / "resource-types.xml").write_text(xml({"yarn.resource-types": "yarn.io/gpu, fpga"}))
    assert read_conf(tmp_path).policy["dimensions"] == ["memory", "vcores", "gpu", "fpga"]


@pytest.mark.parametrize(
    ("capacity", "maximum", "table"),
    [
        ("100", "-1", {"guarantee": "100%"}),
        ("99.97", "62.5", {"guarantee": "99.97%", "limit": "62.5%"}),
        ("100", "150", {"guarantee": "100%", "limit": "150%"}),
        ("100", "[memory=1024]", {"guarantee": "100%"}),
        ("0.5w", "0", {"weight": 0.5, "limit": "0%"}),
        ("[memory=100G, vcores=2]", "50", {"guarantee": {"memory": 95367, "vcores": 2}}),
        ("[memory=4096mb,vcores=2]", "", {"guarantee": {"memory": 0, "vcores": 0}}),
        (
            "[memory-mb=1Gi,tpu=1]",
            "[memory=2048,vcores=3]",
            {"guarantee": {"memory": 1024, "vcores": 0}, "limit": {"memory": 2048, "vcores": 3}},
        ),
    ],
)
def test_forms_of_capacity(tmp_path, capacity, maximum, table):
    written = {"root.queues": "a", "root.a.capacity": capacity, "root.a.maximum-capacity": maximum}
    assert queues(tmp_path, written) == {"root.a": table}


def test_root_keeps_its_maximum_but_not_its_capacity(tmp_path):
    written = TWO | {"root.capacity": "7", "root.maximum-capacity": "80"}
    assert queues(tmp_path, written)["root"] == {"limit": "80%"}


def test_a_queue_may_have_the_name_of_a_key(tmp_path):
    written = {"root.queues": " capacity ,Queues", "root.capacity.capacity": "100", "root.gone.capacity": "x"}
    assert queues(tmp_path, written) == {
        "root.capacity": {"guarantee": "100%"},
        "root.Queues": {"guarantee": "0%"},
    }


def test_only_queues_with_a_key_for_a_label_are_in_its_partition(tmp_path):
    labelled = {
        "root.a.accessible-node-labels.big.capacity": "100",
        "root.a.x.accessible-node-labels.big.capacity": "100",
        "root.a.y.accessible-node-labels.big.maximum-capacity": "30",
        "root.b.accessible-node-labels": "big",
    }
    assert {path: table.get("partitions") for path, table in queues(tmp_path, NESTED | labelled).items()} == {
        "root": {"big": {"guarantee": "100%"}},
        "root.a": {"big": {"guarantee": "100%"}},
        "root.a.x": {"big": {"guarantee": "100%"}},
        "root.a.y": {"big": {"guarantee": "0%", "limit": "30%"}},
        "root.b": None,
    }


@pytest.mark.parametrize(
    ("monitor", "written"), [("true", {"root.a": False, "root.a.y": True}), ("false", {"root": False})]
)
def test_preemptable_is_written_only_where_it_changes(tmp_path, monitor, written):
    switches = {"root.a": "true", "root.a.x": "true", "root.a.y": "false", "root.b": "false"}
    capacity = NESTED | {f"{path}.disable_preemption": value for path, value in switches.items()}
    found = queues(tmp_path, capacity, {MONITOR: monitor})
    assert {path: table["preemptable"] for path, table in found.items() if "preemptable" in table} == written


def test_the_monitor_switch_starts_nothing_from_the_schedulers_file(tmp_path):
    conf = read(tmp_path, site={MONITOR: ""}, more=prop(MONITOR, "true"))
    assert "root" not in conf.policy["queues"]
    assert conf.policy["plugins"]["capacity"]["observe_only"]
    assert "only in yarn-site.xml" in conf.warnings[0]


def test_leaves_take_limits_from_the_top_and_user_weights_from_their_parents(tmp_path):
    written = {
        "minimum-user-limit-percent": "25",
        "root.a.user-limit-factor": "9",
        "root.a.user-settings.ann.weight": "2",
        "root.a.x.user-settings.bob.b.weight": "0.5",
        "root.a.x.minimum-user-limit-percent": "25",
        "root.b.user-limit-factor": "-1",
        "root.b.ordering-policy": "fair",
    }
    policy = read(tmp_path, NESTED | written).policy
    assert policy["plugins"]["capacity"]["min_user_percent"] == 25
    assert {path: table.get("capacity") for path, table in policy["queues"].items()} == {
        "root.a": {"user_weights": {"ann": 2}},
        "root.a.x": {"user_weights": {"ann": 2, "bob.b": 0.5}},
        "root.a.y": None,
        "root.b": {"user_limit_factor": -1, "order": "fair"},
    }


@pytest.mark.parametrize(
    ("order", "options"), [("utilization", None), ("priority-utilization", {"priority": 3})]
)
def test_priority_counts_under_an_inherited_ordering_policy(tmp_path, order, options):
    found = queues(tmp_path, NESTED | {"root.ordering-policy": order, "root.a.x.priority": "3"})
    assert found["root.a.x"].get("capacity") == options


@pytest.mark.parametrize(
    ("switch", "child", "table"),
    [
        ("reservable", "root.a.a-default", {"guarantee": "100%"}),
        ("auto-create-child-queue.enabled", "root.a.*", {"guarantee": "0%"}),
        (
            "auto-queue-creation-v2.enabled",
            "root.a.*",
            {"weight": 1, "capacity": {"user_limit_factor": -1, "master_limit": 1}},
        ),
    ],
)
def test_children_that_are_not_listed(tmp_path, switch, child, table):
    assert queues(tmp_path, TWO | {f"root.a.{switch}": "true"})[child] == table


PRIORITY = "yarn.scheduler.capacity.ordering-policy.priority-utilization.underutilized-preemption."
INTRA = P + "intra-queue-preemption."


@pytest.mark.parametrize(
    ("key", "settings"),
    [
        (P + "select_based_on_reserved_containers", {"reserved": True}),
        (P + "additional_res_balance_based_on_reserved_containers", {"reservation_aware": True}),
        (PRIORITY + "enabled", {"queue_priority": True, "queue_priority_delay": 60}),
        ("yarn.scheduler.capacity.lazy-preemption-enabled", {"lazy": True}),
        (
            INTRA + "enabled",
            {
                "intra_queue": True,
                "intra_queue_order": "user_limit",
                "intra_queue_threshold": 0.5,
                "intra_queue_limit": 0.2,
                "intra_queue_conservative": True,
            },
        ),
    ],
)
def test_an_optional_pass_comes_with_hadoops_defaults(tmp_path, key, settings):
    without = read(tmp_path).policy["plugins"]["capacity"]
    conf = read(tmp_path, site={key: "true"})
    assert conf.policy["plugins"]["capacity"] == without | settings
    assert conf.keys_for(Setting(next(iter(settings)), "capacity"))[-1] == key


def test_moving_reservations_gets_a_warning(tmp_path):
    site = {PRIORITY + "enabled": "true", PRIORITY + "allow-move-reservation": "true"}
    [warning] = read(tmp_path, site=site).warnings
    assert "allow-move-reservation: moving reservations is not supported" in warning
