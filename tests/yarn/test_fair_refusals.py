import pytest

from giveway_yarn import read_conf
from yarn_support import read_fair, refusal, write_fair


def in_a_queue(tag, text):
    return f'<queue name="a"><{tag}>{text}</{tag}></queue>'


def rules(*rules):
    return f"<queuePlacementPolicy>{''.join(rules)}</queuePlacementPolicy>"


@pytest.mark.parametrize(
    ("inside", "cause"),
    [
        (in_a_queue("weight", ""), "weight: is empty"),
        (in_a_queue("weight", "heavy"), "'heavy' is not a number"),
        (in_a_queue("weight", "1e999"), "too large"),
        (in_a_queue("minSharePreemptionTimeout", "30s"), "'30s' is not a whole number"),
        (in_a_queue("maxRunningApps", "2147483648"), "too large"),
        (in_a_queue("schedulingPolicy", "round-robin"), "the policies are"),
        (in_a_queue("minResources", "4096 mb"), "is not an amount"),
        (in_a_queue("maxResources", "50% memory"), "is not an amount"),
        (in_a_queue("maxResources", "10 mb, 2 vcores, 3 disks"), "is not an amount"),
        (in_a_queue("maxContainerAllocation", "large"), "is not an amount"),
        (in_a_queue("minResources", "-1 mb, 1 vcores"), "is negative"),
        (in_a_queue("maxResources", "memory=4096"), "'memory' is not a resource type"),
        (in_a_queue("maxResources", "memory-mb=4Gi"), "needs a whole number"),
        (in_a_queue("maxResources", "memory-mb=50%, vcores=4"), "needs a percentage"),
        ("<defaultQueueSchedulingPolicy>fifo</defaultQueueSchedulingPolicy>", "cannot be the default"),
        ("<queue/>", "needs a name"),
        ('<queue name="a.b"/>', "has a dot"),
        ('<queue name="*"/>', "not supported"),
        ('<queue name="a"/><queue name="root"/>', "root cannot stand beside"),
        ('<xi:include href="more.xml"/>', "the include of 'more.xml'"),
        ("<queue>", "not well-formed"),
        pytest.param('<queue name="a">' * 5000 + "</queue>" * 5000, "nested deeper", id="deep"),
    ],
)
def test_what_has_no_plain_meaning_is_refused_with_its_line(tmp_path, inside, cause):
    message = refusal(write_fair(tmp_path, inside))
    assert "fair-scheduler.xml, line 2" in message
    assert cause in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [("<configuration/>", "<allocations>"), ("<!DOCTYPE allocations><allocations/>", "DOCTYPE")],
)
def test_another_kind_of_document_is_refused(tmp_path, text, cause):
    (write_fair(tmp_path) / "fair-scheduler.xml").write_text(text)
    assert cause in refusal(tmp_path)


@pytest.mark.parametrize(
    ("inside", "remark", "refused"),
    [
        (in_a_queue("aclSubmitApps", ""), "is empty", True),
        ('<queue name="a" type="parent"><maxAMShare>0.1</maxAMShare></queue>', "not for a parent", True),
        ('<queue name="a"><reservation/><queue name="x"/></queue>', "not for a parent", True),
        (rules('<rule name="any"/>'), "no rule 'any'", True),
        (rules('<rule name="nestedUserQueue"/>'), "needs a rule inside", True),
        (rules('<rule name="user"/>', '<rule name="default"/>'), "never be reached", True),
        (rules('<rule name="user" create="false"/>'), "the last rule", True),
        (rules('<rule name="nestedUserQueue"><rule name="specified"/></rule>'), "the last rule", True),
        (rules('<rule name="nestedUserQueue"><rule name="user"/></rule>'), "cannot stand inside", True),
        (rules(), "is empty", True),
        (in_a_queue("maxResources", "3000000000 mb, 2 vcores"), "so large", True),
        (in_a_queue("maxResources", "1,000 mb, 2 vcores"), "reads this as 0 mb", False),
        (in_a_queue("minMaps", "3"), "ignores it", False),
        ("<weight>3</weight>", "ignores it", False),
        (in_a_queue("allowPreemptionFrom", "yes"), "takes it for false", False),
        (in_a_queue("minResources", "10%"), "no minimum", False),
        (in_a_queue("maxResources", "memory-mb=1"), "leaves out vcores", False),
        (in_a_queue("weight", "-1"), "counts as 0", False),
        (in_a_queue("minSharePreemptionTimeout", "-1"), "always run out", False),
    ],
)
def test_what_has_a_plain_meaning_gets_a_warning(tmp_path, inside, remark, refused):
    [warning] = read_fair(tmp_path, inside).warnings
    assert "fair-scheduler.xml, line 2" in warning
    assert remark in warning
    assert ("Hadoop would refuse" in warning) == refused


def test_a_blank_access_list_and_sound_rules_pass(tmp_path):
    sound = rules('<rule name="specified"/>', '<rule name="user" create="false"/>', '<rule name="reject"/>')
    assert read_fair(tmp_path, in_a_queue("aclSubmitApps", " ") + sound).warnings == ()


def test_without_the_file_there_is_only_root(tmp_path):
    (write_fair(tmp_path) / "fair-scheduler.xml").unlink()
    conf = read_conf(tmp_path)
    assert list(conf.policy["queues"]) == ["root", "root.*", "root.**"]
    assert "no such file" in conf.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    clean = read_fair(tmp_path, in_a_queue("maxResources", "\n10 mb,\n1 vcores\n"))
    path = tmp_path / "fair-scheduler.xml"
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    assert read_conf(tmp_path) == clean
