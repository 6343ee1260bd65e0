"""Variables and settings from Hadoop's files that are not YARN's own."""

import json

import pytest

from giveway_yarn import read_conf
from yarn_support import TWO, C, P, prop, read, refusal, write, xml

GRACE = P + "max_wait_before_kill"
ELSEWHERE = '<configuration xmlns:xi="x"><xi:include href="/elsewhere/mounts.xml"/></configuration>'


@pytest.mark.parametrize(("name", "warned"), [("core", False), ("hdfs", True), ("mapred", True)])
@pytest.mark.parametrize("given", ["", "capacity-scheduler.xml"])
def test_a_variable_may_come_from_another_file(tmp_path, name, warned, given):
    (tmp_path / f"{name}-site.xml").write_text(xml({"wait": "${seconds}000", "seconds": "7"}))
    conf = read_conf(write(tmp_path, site={GRACE: "${wait}"}) / given)
    assert (conf.policy["grace"], bool(conf.warnings)) == (7, warned)


def test_a_variable_may_come_from_hadoops_defaults(tmp_path):
    assert (
        read(tmp_path, site={GRACE: "${yarn.resourcemanager.nodemanagers.heartbeat-interval-ms}"}).policy[
            "grace"
        ]
        == 1
    )


def test_an_export_may_bring_its_own_core_site(tmp_path):
    files = {
        "core-site": {"wait": "7000"},
        "capacity-scheduler": {C + key: text for key, text in TWO.items()},
    }
    (path := tmp_path / "given").write_text(json.dumps(files | {"yarn-site": {GRACE: "${wait}"}}))
    assert read_conf(path).policy["grace"] == 7


@pytest.mark.parametrize(("more", "grace"), [("", 2), ("<final>true</final>", 7)])
def test_the_site_lies_over_the_core_unless_that_is_final(tmp_path, more, grace):
    (tmp_path / "core-site.xml").write_text(xml({}, more=prop(GRACE, "7000", more)))
    assert read(tmp_path, site={GRACE: "2000"}).policy["grace"] == grace


def test_other_daemons_files_supply_nothing_but_variables(tmp_path):
    (tmp_path / "hdfs-site.xml").write_text(xml({GRACE: "7000"}))
    (tmp_path / "mapred-site.xml").write_text("broken")
    conf = read(tmp_path)
    assert (conf.policy["grace"], conf.warnings) == (15, ())


def test_a_core_site_that_cannot_be_followed_is_left_out_and_named(tmp_path):
    (tmp_path / "core-site.xml").write_text(ELSEWHERE)
    [warning] = read(tmp_path).warnings
    assert warning.startswith(str(tmp_path / "core-site.xml"))
    assert "mounts.xml" in refusal(write(tmp_path, site={GRACE: "${wait}"}))


def test_a_core_site_that_is_not_xml_is_refused(tmp_path):
    (write(tmp_path) / "core-site.xml").write_text("<configuration>")
    assert refusal(tmp_path).startswith(f"{tmp_path / 'core-site.xml'}, line 1: not well-formed")
