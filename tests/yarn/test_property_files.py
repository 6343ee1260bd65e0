import pytest

from giveway_yarn import read_conf
from yarn_support import MONITOR, TWO, C, P, prop, queues, read, refusal, write, xml

LIMIT = C + "root.a.maximum-capacity"
FINAL = "<final>true</final>"


@pytest.mark.parametrize(
    "rows",
    [
        pytest.param(prop(LIMIT, "1") + prop(LIMIT, "70"), id="the last wins"),
        pytest.param(prop(LIMIT, "70", FINAL) + prop(LIMIT, "1"), id="unless one is final"),
        pytest.param(prop(LIMIT, "70") + prop(LIMIT, ""), id="an empty value is no setting"),
        pytest.param(prop(f"\n {LIMIT} ", " 70\n"), id="white space"),
        pytest.param(f'<property name="{LIMIT}" value="70"/>', id="short form"),
        pytest.param(
            prop(LIMIT, "70", "<!-- <value>1</value> --><description>1</description>"), id="remarks"
        ),
        pytest.param(prop(LIMIT, "1", "<entry><value>70</value></entry>"), id="the last value at any depth"),
        pytest.param(prop(LIMIT, "70") + prop(LIMIT, "1", prop("x", "y")), id="an outer property vanishes"),
        pytest.param(prop(LIMIT, "${a}0") + prop("a", "${b}") + prop("b", "7"), id="variables"),
        pytest.param(prop(LIMIT, "7e1f"), id="a float as Java writes it"),
        pytest.param(prop(LIMIT, "70", "<a>" * 50_000 + "</a>" * 50_000), id="deep nesting"),
    ],
)
def test_ways_to_write_a_property(tmp_path, rows):
    assert queues(tmp_path, more=rows)["root.a"]["limit"] == "70%"


def test_the_schedulers_file_lies_over_the_sites_unless_that_is_final(tmp_path):
    write(tmp_path, TWO | {"root.a.maximum-capacity": "70", "root.b.maximum-capacity": "80"})
    site = xml({LIMIT: "1"}, more=prop(C + "root.b.maximum-capacity", "90", FINAL))
    (tmp_path / "yarn-site.xml").write_text(site)
    found = read_conf(tmp_path).policy["queues"]
    assert (found["root.a"]["limit"], found["root.b"]["limit"]) == ("70%", "90%")


def test_variables_cannot_make_a_huge_value(tmp_path):
    write(tmp_path, more=prop(LIMIT, "${a}${a}70") + prop("a", " " * 40_000))
    assert "past the limit of 65,536 characters" in refusal(tmp_path)


def test_the_site_file_alone_can_hold_the_queues(tmp_path):
    (tmp_path / "yarn-site.xml").write_text(xml(TWO, C))
    assert read_conf(tmp_path).policy["queues"]["root.a"] == {"guarantee": "40%"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    clean = read(tmp_path)
    (tmp_path / "capacity-scheduler.xml").write_text(xml(TWO, C), encoding=encoding, newline="\r\n")
    assert read_conf(tmp_path) == clean


@pytest.mark.parametrize(("text", "value"), [(" TRUE ", True), ("False", False), ("yes", False)])
def test_booleans(tmp_path, text, value):
    conf = read(tmp_path, site={P + "observe_only": text})
    assert conf.policy["plugins"]["capacity"]["observe_only"] is value
    assert any("neither true nor false" in warning for warning in conf.warnings) == (text == "yes")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "line 1: not well-formed XML"),
        ("<configuration>\n<property>", "line 2: not well-formed XML"),
        ('<!DOCTYPE c [<!ENTITY share "40">]><c/>', "the entity 'share' is not supported"),
        ('<!DOCTYPE c SYSTEM "other.dtd"><c/>', "the reference to 'other.dtd' is not supported"),
        ('<c xmlns:xi="x">\n<xi:include href="more.xml"/></c>', "line 2: the include of 'more.xml'"),
        ('<?xml version="1.0" encoding="nonesuch"?><c/>', "declared encoding"),
        pytest.param(" " * (17 << 20), "limit of 16 MiB", id="huge"),
    ],
)
def test_a_bad_file_is_named(tmp_path, content, cause):
    path = write(tmp_path) / "capacity-scheduler.xml"
    path.write_text(content)
    message = refusal(tmp_path)
    assert message.startswith(str(path))
    assert cause in message


@pytest.mark.parametrize("name", ["yarn-site.xml", "capacity-scheduler.xml"])
def test_a_missing_file_is_named(tmp_path, name):
    (write(tmp_path) / name).unlink()
    assert refusal(tmp_path).startswith(f"{tmp_path / name}: cannot be read")


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        (P + "max_wait_before_kill", "15s", "'15s' is not a whole number"),
        (P + "max_wait_before_kill", "-1", "must be at least 0, not -1"),
        (P + "total_preemption_per_round", "NaN", "'NaN' is not a number"),
        (P + "natural_termination_factor", "1001", "must be at most 1000"),
        (C + "root.a.minimum-user-limit-percent", "150", "must be at most 100"),
        (C + "user-limit-factor", "1e999", "must be at most"),
        (P + "max_ignored_over_capacity", "1_0", "'1_0' is not a number"),
        (P + "max_ignored_over_capacity", "${unset}", "no file sets the variable 'unset'"),
        (P + "max_ignored_over_capacity", f"${{{P}max_ignored_over_capacity}}", "cycle"),
        ("yarn.scheduler.minimum-allocation-mb", "0", "must be at least 1"),
        ("yarn.resourcemanager.scheduler.class", "x.fifo.FifoScheduler", "is not supported"),
    ],
)
def test_a_bad_value_is_reported_where_it_was_written(tmp_path, key, value, cause):
    message = refusal(write(tmp_path, site={MONITOR: "true", key: value}))
    assert message.startswith(f"{tmp_path / 'yarn-site.xml'}, line 3, {key}: ")
    assert cause in message
