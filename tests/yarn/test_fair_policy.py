import pytest

from giveway import Setting
from yarn_support import GPU, F, read_fair

DRF = "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>"


def queue(name, inside=""):
    return f'<queue name="{name}">{inside}</queue>'


def settings(folder, site):
    return read_fair(folder, site=site).policy["plugins"]["fair"]


def test_hadoops_defaults_are_filled_in(tmp_path):
    conf = read_fair(tmp_path, queue("a"), GPU)
    assert conf.warnings == ()
    assert conf.policy == {
        "grace": 15,
        "backoff": 0,
        "dimensions": ["memory", "vcores", "gpu"],
        "queues": {"root": {}, "root.*": {}, "root.**": {}, "root.a": {}},
        "plugins": {
            "fair": {
                "hadoop_rounding": True,
                "per_app": True,
                "first_request_only": True,
                "scale_guarantees": False,
                "reuse_surplus": False,
                "gate_dimensions": ["memory", "vcores"],
                "policy": "fair",
                "master_share": 0.5,
                "threshold": 0.5,
                "fair_timeout": -1,
                "min_timeout": -1,
                "preemption": False,
                "utilisation_gate": 0.8,
                "cool_down": 29,
                "spare_masters": False,
                "size_based_weight": False,
                "containers_per_offer": 1,
                "reservable_nodes": 0.05,
                "reserve_from": {"memory": 2048, "vcores": 2},
            }
        },
    }


@pytest.mark.parametrize(
    ("site", "expected"),
    [
        ({F + "waitTimeBeforeKill": "500"}, {"cool_down": 14.5}),
        (
            {F + "assignmultiple": "true", F + "max.assign": "3"},
            {"containers_per_offer": 0, "half_node_per_offer": True},
        ),
        (
            {F + "assignmultiple": "true", F + "dynamic.max.assign": "false", F + "max.assign": "3"},
            {"containers_per_offer": 3},
        ),
        ({F + "locality.threshold.node": "0.5"}, {"node_offers": None, "rack_offers": None}),
        (
            {F + "locality.threshold.node": "0.5", F + "locality.threshold.rack": "2"},
            {"node_offers": 0.5, "rack_offers": 1},
        ),
        (
            {
                F + "continuous-scheduling-enabled": "true",
                F + "locality-delay-node-ms": "1500",
                F + "locality-delay-rack-ms": "0",
            },
            {"node_wait": 1.5, "rack_wait": 0, "cool_down": 25.05},
        ),
        (
            GPU
            | {
                "yarn.resource-types.memory-mb.increment-allocation": "2Gi",
                "yarn.resource-types.yarn.io/gpu.increment-allocation": "1",
            },
            {"reserve_from": {"memory": 4096, "vcores": 2, "gpu": 2}},
        ),
    ],
)
def test_site_keys(tmp_path, site, expected):
    fair = settings(tmp_path, site)
    assert {name: fair.get(name) for name in expected} == expected


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("4 VCores 4096.7MB", {"memory": 4096, "vcores": 4, "gpu": 0}),
        ("vcores = 4,memory-mb = 4096", {"memory": 4096, "vcores": 4}),
        ("yarn.io/gpu=2", {"gpu": 2, "vcores": 0}),
        ("12.5 %", "12.5%"),
        ("30% cpu, 50% memory", {"memory": "50%", "vcores": "30%", "gpu": 0}),
        ("vcores=30%", {"memory": "100%", "vcores": "30%", "gpu": "100%"}),
    ],
)
def test_spellings_of_a_maximum(tmp_path, text, limit):
    conf = read_fair(tmp_path, queue("a", f"<maxResources>{text}</maxResources>"), GPU)
    assert conf.policy["queues"]["root.a"] == {"limit": limit}


def test_the_default_maximum_is_for_every_queue_and_a_child_maximum_for_undeclared_ones(tmp_path):
    inside = "<maxChildResources>10%</maxChildResources>" + queue("x")
    conf = read_fair(
        tmp_path, queue("a", inside) + "<queueMaxResourcesDefault>60%</queueMaxResourcesDefault>"
    )
    limits = {name: table["limit"] for name, table in conf.policy["queues"].items()}
    assert limits == {
        "root": "60%",
        "root.*": "60%",
        "root.**": "60%",
        "root.a": "60%",
        "root.a.x": "60%",
        "root.a.*": "10%",
    }
    assert conf.keys_for(Setting("limit", queue="root.a.new")) == ["maxChildResources"]
    assert conf.keys_for(Setting("limit", queue="root.a.x")) == ["queueMaxResourcesDefault", "maxResources"]


def test_two_queues_of_one_name_merge_and_the_last_element_wins(tmp_path):
    first = queue("a", "<weight>2</weight><maxRunningApps>3</maxRunningApps>")
    conf = read_fair(tmp_path, queue("root", first + '<pool name=" a "><weight> 5 </weight></pool>'))
    assert conf.policy["queues"]["root.a"] == {"weight": 5, "fair": {"max_apps": 3}}


def test_users_limits(tmp_path):
    user = '<user name="u"><maxRunningApps>2</maxRunningApps></user>'
    fair = read_fair(tmp_path, user + "<userMaxAppsDefault>5</userMaxAppsDefault>").policy["plugins"]["fair"]
    assert (fair["max_apps_of_users"], fair["max_apps_per_user"]) == ({"u": 2}, 5)


def test_the_old_default_timeout_yields_to_the_new(tmp_path):
    old = "<fairSharePreemptionTimeout>7</fairSharePreemptionTimeout>"
    new = "<defaultFairSharePreemptionTimeout>9</defaultFairSharePreemptionTimeout>"
    assert read_fair(tmp_path, old).policy["plugins"]["fair"]["fair_timeout"] == 7
    assert read_fair(tmp_path, new + old).policy["plugins"]["fair"]["fair_timeout"] == 9


def test_a_leaf_overrides_the_switch_for_masters_even_if_it_is_not_declared(tmp_path):
    key = F + "am.preemption"
    site = {key: "false", f"{key}.root.a": "true", f"{key}.root.new": "true", f"{key}.root": "true"}
    conf = read_fair(tmp_path, queue("a") + queue("b"), site)
    assert conf.policy["plugins"]["fair"]["spare_masters"] is True
    tables = conf.policy["queues"]
    assert [name for name in tables if tables[name] == {"fair": {"spare_masters": False}}] == [
        "root.a",
        "root.new",
    ]
    assert [conf.keys_for(Setting("spare_masters", "fair", leaf)) for leaf in ("root.a", "root.b")] == [
        [f"{key}.root.a"],
        [key],
    ]
    assert "not the full name of a leaf" in conf.warnings[0]


@pytest.mark.parametrize(
    ("policy", "top", "vanishes"),
    [("drf", "", True), ("fifo", DRF, True), ("drf", DRF, False), ("fair", DRF, False)],
)
def test_a_parent_with_the_wrong_policy_vanishes_with_its_children(tmp_path, policy, top, vanishes):
    leaf = queue("x", "<schedulingMode>FIFO</schedulingMode>")
    conf = read_fair(tmp_path, top + queue("a", f"<schedulingPolicy>{policy}</schedulingPolicy>{leaf}"))
    assert [name in conf.policy["queues"] for name in ("root.a", "root.a.x")] == [not vanishes] * 2
    assert ["leaves out root.a and" in warning for warning in conf.warnings] == [True] * vanishes


def test_keys_name_the_element_that_decided(tmp_path):
    conf = read_fair(
        tmp_path, queue("a", "<minSharePreemptionTimeout>5</minSharePreemptionTimeout>" + queue("x"))
    )
    assert conf.keys_for(Setting("min_timeout", "fair", "root.a.x")) == ["minSharePreemptionTimeout"]
    assert conf.keys_for(Setting("min_timeout", "fair", "root.b"))[0] == "defaultMinSharePreemptionTimeout"
    assert conf.keys_for(Setting("weight", queue="root.a")) == ["weight"]
    assert conf.keys_for(Setting("grace")) == [F + "waitTimeBeforeKill"]
    assert conf.keys_for(Setting("per_app", "fair")) == []


def test_the_allocation_file_is_looked_for_in_the_folder(tmp_path):
    site = {F + "allocation.file": "/etc/hadoop/pools.xml"}
    conf = read_fair(tmp_path, queue("usual"), site)
    assert "root.usual" in conf.policy["queues"]
    assert "'pools.xml'" in conf.warnings[0]
    (tmp_path / "pools.xml").write_text(f"<allocations>{queue('named')}</allocations>")
    assert "root.named" in read_fair(tmp_path, queue("usual"), site).policy["queues"]
