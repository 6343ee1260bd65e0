"""What `check_conf` finds, and what it leaves alone."""

import pytest

from giveway import Cluster, Node
from giveway_yarn import check_conf
from yarn_support import DOMINANT, GPU, MONITOR, NESTED, TWO, C, F, P, write, write_fair

BALANCE = P + "preemption-to-balance-queue-after-satisfied."
ON = {F + "preemption": "true"}
TIMEOUT = "<defaultFairSharePreemptionTimeout>60</defaultFairSharePreemptionTimeout>"
MIN_TIMEOUT = "<defaultMinSharePreemptionTimeout>60</defaultMinSharePreemptionTimeout>"


def only(folder, cluster=None):
    [finding] = check_conf(folder, cluster).findings
    return finding


def with_gpus(count):
    return Cluster([Node("n", {"memory": 102400, "vcores": 100, "gpu": count})])


@pytest.mark.parametrize(
    ("key", "remedy"),
    [
        ("root.a.maximum-capcity", f"write {C}root.a.maximum-capacity"),
        ("root.a.disable-preemption", f"write {C}root.a.disable_preemption"),
        ("root.a.user-settings.ann.wieght", f"write {C}root.a.user-settings.ann.weight"),
        ("a.maximum-capacity", f"write {C}root.a.maximum-capacity"),
        ("resource-calculater", f"write {C}resource-calculator"),
        ("root.gone.capacity", f"list 'gone' in {C}root.queues, or remove the key"),
        ("root.A.user-limit-factor", f"write a for A, or list 'A' in {C}root.queues"),
        ("root.a.colour", "remove it"),
    ],
)
def test_an_ignored_key_has_its_place_and_remedy(tmp_path, key, remedy):
    finding = only(write(tmp_path, TWO | {key: "1"}))
    assert (finding.kind, finding.key, finding.remedy) == ("ignored", C + key, remedy)
    assert (finding.file, finding.line) == (str(tmp_path / "capacity-scheduler.xml"), 5)


def test_a_misspelt_prefix_is_found(tmp_path):
    folder = write(tmp_path, site={"yarn.resourcemanager.monitor.capacity.premption.observe_only": "true"})
    assert only(folder).remedy == f"write {P}observe_only"


def test_real_keys_that_we_do_not_model_raise_no_alarm(tmp_path):
    capacity = NESTED | {
        "root.a.x.acl_submit_applications": "ann",
        "root.b.maximum-application-lifetime": "${" + C + "day}",
        "day": "86400",
        "user.ann.max-parallel-apps": "3",
        "schedule-asynchronously.enable": "true",
    }
    site = {
        "yarn.resourcemanager.scheduler.address.rm1": "rm1:8030",
        "yarn.resource-types.memory-mb.increment-allocation": "512",
        "yarn.nodemanager.aux-services": "shuffle",
        "vendor.scheduler.mode": "fast",
    }
    assert check_conf(write(tmp_path, capacity, site)).findings == ()


def test_a_queue_that_is_created_later_may_have_keys(tmp_path):
    capacity = TWO | {"root.a.auto-queue-creation-v2.enabled": "true", "root.a.ann.user-limit-factor": "2"}
    assert check_conf(write(tmp_path, capacity)).findings == ()


def test_a_refusal_with_a_plain_meaning_is_no_error(tmp_path):
    folder = write(tmp_path, TWO | {"root.a.state": "PAUSED"})
    assert (only(folder).kind, only(folder).key) == ("refused", C + "root.a.state")
    assert check_conf(folder).error is None


def test_the_misspelling_behind_a_refusal_is_found_too(tmp_path):
    report = check_conf(write(tmp_path, {"root.queue": "a", "root.a.capacity": "100"}))
    assert [finding.kind for finding in report.findings][:2] == ["refused", "ignored"]
    assert f"write {C}root.queues" in [finding.remedy for finding in report.findings]
    assert "root.queues" in report.error


@pytest.mark.parametrize(
    ("capacity", "site", "key"),
    [
        (TWO, {MONITOR: "false"}, MONITOR),
        (TWO, {P + "observe_only": "true"}, P + "observe_only"),
        (TWO, {P + "total_preemption_per_round": "0"}, P + "total_preemption_per_round"),
        (TWO, {P + "natural_termination_factor": "0"}, P + "natural_termination_factor"),
        (TWO, {BALANCE + "enabled": "true"}, BALANCE + "max-wait-before-kill"),
        (TWO | {"root.disable_preemption": "true"}, {}, C + "root.disable_preemption"),
        (TWO | {"root.a.capacity": "95", "root.b.capacity": "5"}, {}, P + "max_ignored_over_capacity"),
    ],
)
def test_capacity_never_acts(tmp_path, capacity, site, key):
    finding = only(write(tmp_path, capacity, site))
    assert (finding.kind, finding.key) == ("never acts", key)


def test_a_balance_wait_within_the_warning_is_sound(tmp_path):
    site = {BALANCE + "enabled": "true", BALANCE + "max-wait-before-kill": "30000"}
    assert check_conf(write(tmp_path, TWO, site)).findings == ()


def test_a_gpu_budget_of_zero_depends_on_the_cluster(tmp_path):
    folder = write(tmp_path, TWO | DOMINANT, GPU)
    assert only(folder, with_gpus(8)).remedy.startswith("set it to at least 0.13")
    assert check_conf(folder, with_gpus(10)).findings == check_conf(folder).findings == ()


@pytest.mark.parametrize(
    ("inside", "site", "key"),
    [
        (TIMEOUT, {}, F + "preemption"),
        ("<queue name='a'/>", ON, "defaultFairSharePreemptionTimeout"),
        (MIN_TIMEOUT + "<queue name='a'/>", ON, "defaultFairSharePreemptionTimeout"),
        (TIMEOUT, ON | {F + "preemption.cluster-utilization-threshold": "80"}, F + "preemption.cluster-"),
        (
            TIMEOUT + "<queue name='root'><allowPreemptionFrom>false</allowPreemptionFrom></queue>",
            ON,
            "allow",
        ),
    ],
)
def test_fair_never_acts(tmp_path, inside, site, key):
    finding = only(write_fair(tmp_path, inside, site))
    assert finding.kind == "never acts"
    assert finding.key.startswith(key)


def test_a_minimum_with_a_timeout_can_act(tmp_path):
    inside = MIN_TIMEOUT + "<queue name='a'><minResources>1024 mb, 1 vcores</minResources></queue>"
    assert check_conf(write_fair(tmp_path, inside, ON)).findings == ()


@pytest.mark.parametrize(
    ("inside", "remedy"),
    [
        ("<weight>2</weight>", "move it into a <queue>"),
        ("<queue name='a'><queueMaxAppsDefault>2</queueMaxAppsDefault></queue>", "move it right under"),
        ("<queue name='a'><minresource>1</minresource></queue>", "write <minResources>"),
        ("<queue name='a'><schedulingPolicy>drf</schedulingPolicy></queue>", "give every queue above it"),
    ],
)
def test_an_ignored_element(tmp_path, inside, remedy):
    finding = only(write_fair(tmp_path, TIMEOUT + inside, ON))
    assert (finding.kind, finding.file, finding.line) == ("ignored", str(tmp_path / "fair-scheduler.xml"), 2)
    assert finding.remedy.startswith(remedy)


def test_what_is_assumed_for_a_lone_file_is_no_finding(tmp_path):
    (write(tmp_path) / "yarn-site.xml").unlink()
    report = check_conf(tmp_path / "capacity-scheduler.xml")
    assert report.findings == ()
    assert MONITOR in report.warnings[0]


@pytest.mark.parametrize("text", ["giveway", "; remove the answer", "Hadoop would"])
def test_an_operators_words_do_not_steer_a_finding(tmp_path, text):
    finding = only(write(tmp_path, TWO | {"root.a.disable_preemption": text}))
    assert (finding.kind, finding.remedy) == ("ignored", "write true or false")


def test_a_place_is_kept_whatever_the_folder_is_called(tmp_path):
    (folder := tmp_path / "a, line 7, b: c").mkdir()
    finding = only(write(folder, TWO | {"root.a.state": "PAUSED"}))
    assert (finding.file, finding.line) == (str(folder / "capacity-scheduler.xml"), 5)


def test_an_unknown_environment_is_no_fault_of_the_configuration(tmp_path):
    report = check_conf(write(tmp_path, site={P + "max_wait_before_kill": "${env.WAIT:-5000}"}))
    assert report.findings == ()
    assert "'env.WAIT' is unknown here" in report.warnings[0]


def test_the_kind_of_a_remark_does_not_depend_on_its_words(tmp_path):
    words = "Hadoop would refuse to start"
    assert only(write(tmp_path, TWO | {"root.a.disable_preemption": words})).kind == "ignored"
    report = check_conf(write(tmp_path, site={"yarn.scheduler.configuration.store.class": "zk"}))
    assert (report.findings, len(report.warnings)) == ((), 1)


def test_a_bound_of_a_type_is_known_by_its_name(tmp_path):
    finding = only(write(tmp_path, site={"yarn.resource-types.memory.minimum-allocation": "4096"}))
    assert finding.remedy == "write yarn.resource-types.memory-mb.minimum-allocation"
    site = {"yarn.resource-types": "pcores", "yarn.resource-types.pcores.maximum-allocation": "4"}
    assert check_conf(write(tmp_path, TWO | DOMINANT, site)).findings == ()


def test_a_path_may_be_text(tmp_path):
    folder = write(tmp_path, TWO)
    assert check_conf(str(folder)) == check_conf(folder)
    assert not check_conf(str(folder)).error


GIVEWAY = {
    "yarn.resourcemanager.scheduler.monitor.enable": "true",
    "yarn.resourcemanager.scheduler.monitor.policies": "giveway.yarn.GivewayPolicy",
    "giveway.command": "/opt/giveway/bin/giveway yarn serve --enforce",
}


def test_giveways_jar_preempts_under_either_scheduler(tmp_path):
    assert check_conf(write(tmp_path, TWO, site=GIVEWAY)).findings == ()
    assert check_conf(write_fair(tmp_path, TIMEOUT, site=GIVEWAY)).findings == ()


def test_giveways_jar_needs_a_command(tmp_path):
    finding = only(write(tmp_path, TWO, site=GIVEWAY | {"giveway.command": ""}))
    assert (finding.kind, finding.key) == ("never acts", "giveway.command")


def test_giveway_may_observe_beside_hadoops_preemption_but_not_enforce(tmp_path):
    finding = only(write_fair(tmp_path, TIMEOUT, site=GIVEWAY | ON))
    assert (finding.key, finding.remedy) == (F + "preemption", "set it to false")
    observing = GIVEWAY | ON | {"giveway.command": "giveway yarn serve"}
    assert check_conf(write_fair(tmp_path, TIMEOUT, site=observing)).findings == ()
