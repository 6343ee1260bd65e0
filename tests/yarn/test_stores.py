"""A ResourceManager that does not take its configuration from the files."""

import json

import pytest

from giveway_yarn import read_conf
from yarn_support import TWO, C, read, read_fair, refusal, write, xml

STORE = "yarn.scheduler.configuration.store.class"
REPLY = json.dumps({"property": [{"name": C + key, "value": text} for key, text in TWO.items()]})


@pytest.mark.parametrize("store", ["zk", "leveldb", "fs", "memory"])
@pytest.mark.parametrize("given", ["", "capacity-scheduler.xml"])
def test_the_file_that_only_fills_a_store_is_read_with_a_warning(tmp_path, store, given):
    [warning] = read_conf(write(tmp_path, site={STORE: store}) / given).warnings
    assert f"in the {store} store" in warning
    assert "/scheduler-conf" in warning
    assert "Hadoop would refuse" not in warning


@pytest.mark.parametrize("text", [REPLY, xml(TWO, C)], ids=["json", "xml"])
def test_the_stores_own_reply_needs_no_warning(tmp_path, text):
    (path := write(tmp_path, site={STORE: "zk"}) / "reply").write_text(text)
    assert read_conf(path).warnings == ()


def test_the_default_is_no_store_and_the_fair_scheduler_has_none(tmp_path):
    assert read(tmp_path, site={STORE: "file"}).warnings == ()
    assert read_fair(tmp_path, site={STORE: "zk"}).warnings == ()


@pytest.mark.parametrize("store", ["ZK", " zk", "com.example.Store"])
def test_hadoop_refuses_any_other_store(tmp_path, store):
    [warning] = read(tmp_path, site={STORE: store}).warnings
    assert "Hadoop would refuse" in warning


def test_without_the_file_the_error_points_to_the_store(tmp_path):
    (write(tmp_path, site={STORE: "zk"}) / "capacity-scheduler.xml").unlink()
    assert "in the zk store" in refusal(tmp_path)


@pytest.mark.parametrize("reader", [read, read_fair])
def test_files_on_hadoops_file_system_get_a_warning(tmp_path, reader):
    provider = "org.apache.hadoop.yarn.FileSystemBasedConfigurationProvider"
    [warning] = reader(
        tmp_path, site={"yarn.resourcemanager.configuration.provider-class": provider}
    ).warnings
    assert "'/yarn/conf'" in warning
