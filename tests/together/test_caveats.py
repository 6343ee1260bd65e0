"""Each case of a defect that we mend gets its caveat, and only under that defect's conditions."""

import json
import re

import pytest

from giveway import App, Cluster, Container, Node, Request, Snapshot
from giveway_yarn import read_conf
from recorded_support import RECORDED, write_files
from yarn_support import TWO, C, read, read_fair

KEPT = ("D4-", "D5-", "fair-D5-", "fair-D10-")
CASES = [
    json.loads(line)
    for path in sorted(RECORDED.glob("hadoop-defects-*.jsonl"))
    for line in path.read_text().splitlines()
]
GIB = {"memory": 1024, "vcores": 1}


def full_cluster():
    apps = [App("holder", "root.a"), App("waiter", "root.b", [Request(GIB)])]
    return Cluster([Node("n", GIB)], apps, [Container("c", "holder", "n", GIB)])


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_a_defect_is_named_if_we_mend_it(tmp_path, case):
    write_files(case, tmp_path)
    for app in case["state"]["apps"]:
        for request in app.get("requests", []):
            request.pop("asked", None)  # history for Hadoop's run, which a state file does not have
    said = " ".join(read_conf(tmp_path).caveats(Snapshot.from_plain(case["state"]).cluster))
    defect = re.search(r"D\d+", case["name"])[0]
    assert (defect in re.findall(r"D\d+", said)) != case["name"].startswith(KEPT)
    assert "Hadoop would refuse" not in said


def test_an_ordinary_cluster_has_none(tmp_path):
    assert read(tmp_path).caveats(full_cluster()) == []
    timeout = "<defaultFairSharePreemptionTimeout>0</defaultFairSharePreemptionTimeout>"
    assert (
        read_fair(tmp_path, timeout, {"yarn.scheduler.fair.preemption": "true"}).caveats(full_cluster()) == []
    )


def test_moving_is_named_only_while_there_is_a_reservation(tmp_path):
    prefix = "ordering-policy.priority-utilization.underutilized-preemption."
    conf = read(tmp_path, TWO | {prefix + "enabled": "true", prefix + "allow-move-reservation": "true"})
    cluster = full_cluster()
    assert conf.caveats(cluster) == []
    cluster.put(Container("r", "waiter", "n", GIB, reserved=True))
    [caveat] = conf.caveats(cluster)
    assert f"{C}{prefix}allow-move-reservation" in caveat
