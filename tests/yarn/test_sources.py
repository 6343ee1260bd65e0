import json

import pytest

from giveway_yarn import read_conf
from yarn_support import FAIR, MONITOR, TWO, C, P, prop, read, refusal, write, write_fair, xml

KEYS = {C + key: value for key, value in TWO.items()}
GRACE = P + "max_wait_before_kill"
ITEM = {"type": "capacity-scheduler", "tag": "v2", "properties": KEYS}
OLD = {"configurations": [ITEM | {"properties": {C + "root.queues": "gone"}}]}
LINES = "".join(f"{key}={text}\n" for key, text in KEYS.items())
WRAPPED = {
    "item": ITEM,
    "update": {"Clusters": {"desired_config": ITEM}},
    "updates": [{"Clusters": {"desired_config": [{"type": "hive-site", "properties": {}}, ITEM]}}],
    "plural update": {"Clusters": {"desired_configs": ITEM}},
    "versions": {
        "items": [
            OLD | {"is_current": False},
            OLD | {"is_current": True, "group_id": 2},
            {"configurations": [ITEM], "is_current": True, "group_id": -1},
        ]
    },
    "blueprint": {"Blueprints": {}, "configurations": [{"capacity-scheduler": {"properties": KEYS}}]},
    "flat blueprint": {"configurations": [{"zoo.cfg": {"a": "1"}}, {"capacity-scheduler": KEYS}]},
    "by name": {"configurations": {"capacity-scheduler": KEYS}},
    "wrapped reply": {
        "configuration": {"property": [{"name": key, "value": text} for key, text in KEYS.items()]}
    },
    "configs.py": {"properties": KEYS},
    "editor": ITEM | {"properties": {"capacity-scheduler": LINES}},
    "describe-cluster": {
        "Cluster": {"Configurations": [{"Classification": "capacity-scheduler", "Properties": KEYS}]}
    },
}
FORMS = {
    **{name: json.dumps(data) for name, data in WRAPPED.items()},
    "configs.sh": f'"properties" : {json.dumps(KEYS)}\n',
    "xml": xml(KEYS),
    "ambari": json.dumps({"items": [{"type": "capacity-scheduler", "properties": KEYS}]}),
    "emr": json.dumps(
        [{"Classification": "spark"}, {"Classification": "capacity-scheduler", "Properties": KEYS}]
    ),
    "scheduler-conf": json.dumps({"property": [{"name": key, "value": text} for key, text in KEYS.items()]}),
    "pairs": "# queues\r\n\r\n" + "".join(f"  {key} = {text}\r\n" for key, text in KEYS.items()),
}


def alone(folder, text, encoding="utf-8"):
    (path := folder / "given").write_bytes(text.encode(encoding))
    return path


def include(href, inside=""):
    return f'<xi:include xmlns:xi="http://www.w3.org/2001/XInclude" href="{href}">{inside}</xi:include>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("form", FORMS)
def test_one_file_in_any_form_gives_the_folders_policy_and_says_what_is_assumed(tmp_path, form, encoding):
    conf = read_conf(alone(tmp_path, FORMS[form], encoding))
    [warning] = conf.warnings
    assert f"{MONITOR}: there is no yarn-site.xml beside it, so this is taken to be true" in warning
    assert conf.policy == read(tmp_path).policy


def test_an_allocation_file_alone_has_preemption_on(tmp_path):
    conf = read_conf(alone(tmp_path, '<allocations><queue name="a"/></allocations>', "utf-16"))
    assert conf.policy["plugins"]["fair"]["preemption"]
    assert "root.a" in conf.policy["queues"]


@pytest.mark.parametrize(
    ("writer", "name"),
    [(write, "yarn-site.xml"), (write, "capacity-scheduler.xml"), (write_fair, "fair-scheduler.xml")],
)
def test_the_files_beside_one_file_count(tmp_path, writer, name):
    writer(tmp_path, site={MONITOR: "false"})
    assert read_conf(tmp_path / name) == read_conf(tmp_path)


def test_a_file_of_the_scheduler_that_does_not_run_is_read_with_a_warning(tmp_path):
    conf = read_conf(
        write(tmp_path, site={"yarn.resourcemanager.scheduler.class": FAIR}) / "capacity-scheduler.xml"
    )
    assert "capacity" in conf.policy["plugins"]
    assert "the cluster runs 'FairScheduler'" in conf.warnings[0]


def test_a_form_may_bring_its_own_site_and_final_keys(tmp_path):
    site = {
        "type": "yarn-site",
        "properties": {GRACE: 2000},
        "properties_attributes": {"final": {GRACE: "true"}},
    }
    own = {"type": "capacity-scheduler", "properties": KEYS | {GRACE: "9000"}}
    conf = read_conf(alone(tmp_path, json.dumps({"items": [own, site]})))
    assert (conf.policy["grace"], conf.warnings) == (2, ())


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it has no properties"),
        ("a=1\nsome prose", "line 2: expected KEY=VALUE"),
        ('{"property": ', "not valid JSON"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
        ('{"nodes": []}', "expected EMR's classifications"),
        ("[3]", "an entry lacks its type"),
        ('[{"Classification": "spark"}]', "neither yarn-site nor capacity-scheduler"),
        (json.dumps([{"Classification": "yarn-site"}] * 2), "yarn-site more than once"),
        ('{"property": [{"value": "1"}]}', "needs a name"),
        (json.dumps(ITEM | {"properties": {"capacity-scheduler": "a=1\nprose"}}), "KEY=VALUE in line 2"),
        ('{"nodes": []}', "it is a state file"),
        ('{"scheduler": {"schedulerInfo": {}}}', "it is the reply of /ws/v1/cluster/scheduler;"),
        ("<scheduler><schedulerInfo/></scheduler>", "it is the reply of /ws/v1/cluster/scheduler,"),
        ("<apps/>", "it is the reply of /ws/v1/cluster/apps"),
        ("<project><name>x</name></project>", "outermost element <project>"),
        ('{"RemoteException": {}}', "it is an error from a ResourceManager"),
        ('{"Clusters": {"desired_configs": {"yarn-site": {"tag": "v1"}}}}', "without their properties"),
        ("<!DOCTYPE html><html><br></html>", "it is a web page"),
        ("PK\x03\x04", "an archive"),
        (xml({"dfs.replication": "3"}), "it is HDFS's configuration"),
        (xml({"mapreduce.job.maps": "3", "yarn.app.mapreduce.am.env": "A=1"}), "MapReduce's configuration"),
        ("a=1", "without any key of YARN"),
    ],
)
def test_a_file_in_no_known_form_is_refused_with_the_cause(tmp_path, text, cause):
    message = refusal(path := alone(tmp_path, text))
    assert message.startswith(str(path))
    assert cause in message


@pytest.mark.parametrize(
    ("writer", "name", "text", "kind"),
    [
        (write, "capacity-scheduler.xml", "<allocations/>", "the Fair Scheduler's allocation file"),
        (write, "capacity-scheduler.xml", FORMS["ambari"], "it is JSON"),
        (write, "yarn-site.xml", "<html><p>Sign in</html>", "a web page"),
        (write_fair, "fair-scheduler.xml", FORMS["xml"], "a file of properties"),
    ],
)
def test_a_file_of_the_wrong_kind_in_a_folder_is_named_for_what_it_is(tmp_path, writer, name, text, kind):
    (writer(tmp_path) / name).write_text(text)
    message = refusal(tmp_path)
    assert message.startswith(str(tmp_path / name))
    assert kind in message


@pytest.mark.parametrize("name", ["resource-types.xml", "types.xml"])
def test_the_resource_types_do_not_stand_in_for_the_site(tmp_path, name):
    (write(tmp_path, site={MONITOR: "true", GRACE: "2000"}) / name).write_text(
        xml({"yarn.resource-types": "a"})
    )
    assert read_conf(tmp_path / name).policy["grace"] == 2


def test_a_site_without_queues_is_named_as_it_was_given(tmp_path):
    assert "and given has no queues" in refusal(alone(tmp_path, xml({MONITOR: "true"})))


def test_an_include_in_the_folder_is_read_in_its_place(tmp_path):
    (tmp_path / "more.xml").write_text(xml({GRACE: "2000", C + "root.a.maximum-capacity": "50"}))
    policy = read(tmp_path, more=include("more.xml") + prop(GRACE, "3000")).policy
    assert (policy["grace"], policy["queues"]["root.a"]["limit"]) == (3, "50%")


def test_a_fallback_stands_in_for_a_missing_include(tmp_path):
    fallback = f"<xi:fallback>{prop(GRACE, '4000')}</xi:fallback>"
    assert read(tmp_path, more=include("gone.xml", fallback)).policy["grace"] == 4


@pytest.mark.parametrize(
    ("href", "cause"),
    [
        ("../more.xml", "is not followed"),
        ("https://example.invalid/more.xml", "is not followed"),
        ("gone.xml", "finds no such file"),
        ("capacity-scheduler.xml", "would read that file a second time"),
    ],
)
def test_any_other_include_is_refused_by_name(tmp_path, href, cause):
    assert f"the include of {href!r} {cause}" in refusal(write(tmp_path, more=include(href)))


def test_a_variable_of_the_environment_has_its_default_unless_it_is_overridden(tmp_path):
    conf = read(tmp_path, site={GRACE: "${env.WAIT:-5000}"})
    assert conf.policy["grace"] == 5
    assert "its default '5000' is used" in conf.warnings[0]
    assert read_conf(tmp_path, {"env.WAIT": "6000"}).policy["grace"] == 6


def test_a_path_may_be_text(tmp_path):
    path = alone(tmp_path, FORMS["xml"])
    assert read_conf(str(path)).policy == read_conf(path).policy
