"""The policy of `giveway yarn serve`: Hadoop's configuration, with the operator's file over it."""

import pytest

from giveway import InputError
from giveway_controller import read_journal
from giveway_yarn import read_conf
from jar_support import GRACE, C, Jar, P, capacity, fair
from yarn_support import write

LEASTLOSS = {"plugins": {"leastloss": {}}}


def in_force(tmp_path, conf, policy):
    jar = Jar(conf, policy, journal=tmp_path / "journal")
    jar.round()
    jar.close()
    [line] = (line for line in read_journal(tmp_path / "journal") if line["event"] == "policy")
    return line["policy"]


@pytest.mark.parametrize(
    ("conf", "added", "plugins"),
    [
        (capacity(), [], ["capacity", "fifo"]),
        (capacity(), ["min-runtime"], ["capacity", "fifo", "min-runtime"]),
        (capacity(), ["leastloss", "min-runtime"], ["capacity", "leastloss", "min-runtime"]),
        (capacity(), ["fair"], ["fair"]),
        (fair(), ["leastloss"], ["fair", "leastloss"]),
        (fair(), ["capacity", "newest"], ["capacity", "newest"]),
    ],
)
def test_a_plugin_is_added_or_takes_the_place_of_hadoops(tmp_path, conf, added, plugins):
    policy = in_force(tmp_path, conf, {"plugins": {name: {} for name in added}})
    assert list(policy["plugins"]) == plugins
    assert policy.get("backoff", 300) == 300
    assert policy.get("hold", 60) == (0 if "fifo" in plugins else 60)


def test_the_files_settings_are_laid_over_hadoops(tmp_path):
    own = {"grace": 5, "plugins": {"capacity": {"damping": 0.5}}, "queues": {"root.a": {"grace": 7}}}
    policy = in_force(tmp_path, capacity(b=25), own)
    settings = policy["plugins"]["capacity"]
    assert (policy["grace"], settings["damping"], settings["dead_zone"]) == (5, 0.5, 0.1)
    assert (policy["queues"]["root.a"]["guarantee"], policy["queues"]["root.a"]["grace"]) == ("75%", 7)


def test_the_queues_are_those_that_the_files_would_give(tmp_path):
    keys = {
        "root.queues": "a,b",
        "root.a.capacity": 70,
        "root.b.capacity": 30,
        "root.a.user-limit-factor": 10,
    }
    from_files = read_conf(write(tmp_path, {key: str(value) for key, value in keys.items()})).policy["queues"]
    queues = in_force(tmp_path, capacity(b=30), {})["queues"]
    assert {
        path: {key: queues[path][key] for key in table} for path, table in from_files.items()
    } == from_files


def test_without_a_file_it_takes_what_hadoop_would_and_holds_nothing():
    jar = Jar(capacity(**{P + "natural_termination_factor": "1"}), {})
    jar.ask()
    answer = jar.until_kill()
    assert (sorted(answer["kill"]), answer["holds"]) == (["a12", "a13", "a14", "a15"], {})


def test_observing_hadoops_own_choice_takes_each_victim_once(caplog):
    caplog.set_level("INFO", "giveway_yarn")
    jar = Jar(capacity(**{P + "natural_termination_factor": "1"}), {}, enforce=False)
    jar.ask()
    for _ in range(20):
        jar.round(GRACE + 1)
    [line] = (message for message in caplog.messages if "would kill" in message)
    assert line.startswith("would kill 4 containers of a: ")


def test_an_entitlement_that_needs_a_selector_is_refused_without_one(caplog):
    Jar(fair(), {"plugins": {"capacity": {}}})
    assert "add a selector" in caplog.text


def test_a_refresh_changes_the_shares():
    jar = Jar(capacity(b=10))
    jar.ask()
    assert jar.round()["warn"] == []
    jar.conf = capacity(b=50)
    assert len(jar.round()["warn"]) == 4


def test_queues_that_cannot_be_read_stop_all_preemption(caplog):
    jar = Jar(fair())
    jar.ask()
    assert jar.round()["warn"]
    jar.conf = fair("<queue name='c'><weight>much</weight></queue>")
    assert jar.round(30) == jar.round() == {"warn": [], "kill": [], "holds": {}}
    [message] = caplog.messages
    assert message.startswith("the allocation file, line 1") and message.endswith("; nothing is done")
    jar.conf = fair()
    assert jar.round()["kill"]


def test_an_app_in_an_unknown_queue_stops_the_round(caplog):
    jar = Jar()
    jar.ask()
    jar.apps["x"] = {"id": "x", "queue": "root.gone"}
    assert jar.round()["warn"] == jar.round()["warn"] == []
    [message] = caplog.messages
    assert "this round does nothing" in message and "root.gone" in message
    del jar.apps["x"]
    assert jar.round()["warn"]


def test_the_file_is_read_again():
    jar = Jar(policy={"plugins": {"leastloss": {}, "min-runtime": {"seconds": 3600}}})
    jar.ask()
    assert jar.round()["warn"] == []
    jar.policy = LEASTLOSS
    assert jar.round()["warn"]


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (InputError("it is not TOML"), "it is not TOML"),
        ({"plugins": {"leastlos": {}}}, "is not installed"),
        ({"plugins": 3}, "plugins: expected a table"),
        ({"queues": []}, "queues: expected a table"),
        ({"grace": "soon"}, "grace"),
        ({"plugins": {"capacity": {"lazy": True}}}, "plugins.capacity.lazy: not for YARN"),
        ({"plugins": {"leastloss": {"move_within": 60}}}, "plugins.leastloss.move_within: not for YARN"),
    ],
)
def test_a_bad_file_leaves_the_last_good_one_in_force_even_over_a_refresh(policy, cause, caplog):
    jar = Jar(capacity(b=10))
    jar.ask()
    jar.policy = policy
    assert jar.round()["warn"] == []
    jar.conf = capacity(b=50)
    assert jar.until_kill()["holds"] == {"n2": ["b"]}
    [message] = caplog.messages
    assert cause in message and message.endswith("; the last good policy stays in force")


def test_a_bad_first_file_does_nothing_until_it_is_mended(caplog):
    jar = Jar(policy={"plugins": {"leastlos": {}}})
    jar.ask()
    assert jar.round()["warn"] == []
    assert caplog.messages[0].endswith("; nothing is done")
    jar.policy = LEASTLOSS
    assert jar.round()["warn"]


@pytest.mark.parametrize(
    ("conf", "policy", "remark"),
    [
        (fair(""), LEASTLOSS, "no queue has a preemption timeout"),
        (capacity(), {"plugins": {"backfill": {}}}, "backfill has no effect on YARN"),
        (capacity(), {"queues": {"root.c": {}}}, "the policy has the queue root.c"),
        (capacity(**{C + "root.a.disable_preemption": "yes"}), {}, "neither true nor false"),
    ],
)
def test_what_is_said_in_vain_is_logged_once(conf, policy, remark, caplog):
    jar = Jar(conf, policy)
    jar.round()
    jar.round()
    assert sum(remark in message for message in caplog.messages) == 1


def test_a_plugin_without_effect_bars_no_claim():
    queues = {"root.b": {"topology": {"require": "rack"}}}
    jar = Jar(policy={"plugins": {"leastloss": {}, "topology": {}}, "queues": queues})
    jar.ask(tags=["topology"])
    assert len(jar.round()["warn"]) == 4
