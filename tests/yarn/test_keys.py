import pytest

from giveway import Setting
from yarn_support import MONITOR, NESTED, C, P, read

WRITTEN = NESTED | {
    "root.a.disable_preemption": "true",
    "root.a.x.disable_preemption": "yes",
    "root.a.y.disable_preemption": "false",
    "maximum-am-resource-percent": "0.2",
    "root.b.maximum-am-resource-percent": "0.5",
    "root.a.user-settings.ann.weight": "0.5",
    "root.b.reservable": "true",
}


@pytest.mark.parametrize(
    ("setting", "keys"),
    [
        (Setting("grace"), [P + "max_wait_before_kill"]),
        (Setting("dead_zone", "capacity"), [P + "max_ignored_over_capacity"]),
        (Setting("conservative", "fifo"), [P + "conservative-drf"]),
        (Setting("overpick", "capacity"), []),
        (Setting("weight", queue="root.a"), [C + "root.a.capacity"]),
        (
            Setting("limit", queue="root.a", partition="big"),
            [C + "root.a.accessible-node-labels.big.maximum-capacity"],
        ),
        (Setting("preemptable", queue="root.a.x"), [C + "root.a.disable_preemption"]),
        (Setting("preemptable", queue="root.a.y"), [C + "root.a.y.disable_preemption"]),
        (Setting("preemptable", queue="root.b"), [C + "root.b.disable_preemption"]),
        (Setting("user_limit_factor", "capacity", "root.a.x"), [C + "root.a.x.user-limit-factor"]),
        (
            Setting("master_limit", "capacity", "root.a.x"),
            [C + "maximum-am-resource-percent", C + "root.a.x.maximum-am-resource-percent"],
        ),
        (Setting("master_limit", "capacity", "root.b.b-default"), [C + "root.b.maximum-am-resource-percent"]),
        (Setting("user_weights", "capacity", "root.a.x"), [C + "root.a.user-settings.ann.weight"]),
    ],
    ids=str,
)
def test_the_keys_behind_a_setting(tmp_path, setting, keys):
    assert read(tmp_path, WRITTEN).keys_for(setting) == keys


def test_with_the_monitor_off_that_is_why_no_queue_is_preemptable(tmp_path):
    conf = read(tmp_path, WRITTEN, {MONITOR: "false"})
    assert conf.keys_for(Setting("preemptable", queue="root.a.x")) == [MONITOR]
