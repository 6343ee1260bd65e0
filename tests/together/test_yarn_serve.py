"""The rounds of `giveway yarn serve`, with a stand-in for the jar. tests/hadoop/bridge has the real one."""

import logging
import zlib
from base64 import b64encode

import pytest

from giveway_controller import decide_again, read_journal
from jar_support import GRACE, POLICIES, TIMEOUT, C, Jar, capacity, fair, gib

NOTHING = {"warn": [], "kill": [], "holds": {}}
NEWEST = ["a12", "a13", "a14", "a15"]
both = pytest.mark.parametrize("conf", [capacity(), fair()], ids=["capacity", "fair"])


@pytest.fixture(autouse=True)
def log(caplog):
    caplog.set_level(logging.INFO, "giveway_yarn")
    return caplog


def said(log, text):
    return [message for message in log.messages if text in message]


def events(journal, kind):
    return [line for line in read_journal(journal) if line["event"] == kind]


@both
def test_a_claim_from_the_warning_to_the_start(conf):
    jar = Jar(conf)
    assert jar.round() == NOTHING
    jar.ask()
    first = jar.round()
    assert (sorted(first["warn"]), first["kill"], first["holds"]) == (NEWEST, [], {})
    assert jar.round(GRACE - 1) == first
    answer = jar.round(2)
    assert (answer["warn"], sorted(answer["kill"]), answer["holds"]) == ([], NEWEST, {"n2": ["b"]})

    assert jar.round() == NOTHING | {"holds": {"n2": ["b"]}}, "the victims are still stopping"
    jar.reap()
    assert jar.round() == NOTHING | {"holds": {"n2": ["b"]}}
    jar.ask(count=0)
    jar.start("b1", "b", "n2", 4)
    assert jar.round() == NOTHING


def test_a_node_is_open_during_the_grace_of_the_claimants_next_victims():
    jar = Jar()
    jar.ask(size=2)
    assert jar.until_kill()["holds"] == {"n2": ["b"]}
    jar.reap()
    jar.start("b1", "b", "n2", 2)
    answer = jar.round()
    assert (sorted(answer["warn"]), answer["holds"]) == (["a12", "a13"], {})


@both
def test_the_victims_are_spared_when_the_claimant_ends(conf):
    jar = Jar(conf)
    jar.ask()
    assert jar.round()["warn"]
    del jar.apps["b"]
    assert jar.round(GRACE + 1) == NOTHING


def test_a_node_that_is_lost_takes_its_containers_along():
    jar = Jar()
    jar.ask()
    jar.round()
    del jar.nodes["n2"]
    jar.containers = {name: each for name, each in jar.containers.items() if each["node"] == "n1"}
    assert sorted(jar.round()["warn"]) == ["a4", "a5", "a6", "a7"]


@pytest.mark.parametrize(
    "asking", [{"blacklist": ["n2"]}, {"request": {"nodes": ["n1"]}}], ids=["blacklist", "strict"]
)
def test_room_is_made_only_where_the_claimant_may_run(asking):
    jar = Jar()
    jar.ask(**asking)
    assert jar.until_kill()["holds"] == {"n1": ["b"]}


@pytest.mark.parametrize(
    ("constraint", "victims"), [("notin,node,hbase", 0), ("in,node,yarn_node_partition/=[]", 4)]
)
def test_nobody_gives_way_for_a_placement_constraint(constraint, victims):
    jar = Jar()
    jar.ask(request={"constraint": constraint})
    assert len(jar.round()["warn"]) == victims


def test_nobody_gives_way_for_a_request_whose_only_host_is_gone():
    jar = Jar()
    jar.ask(request={"nodes": []})
    assert jar.round() == NOTHING


@pytest.mark.parametrize("queue", ["root.new", "root.p.new", "root.p.new.below"])
def test_an_app_may_be_in_a_queue_that_the_fair_scheduler_has_made_for_it(queue):
    jar = Jar(fair(TIMEOUT + "<queue name='p' type='parent'/>"))
    jar.ask(queue=queue)
    assert len(jar.round()["warn"]) == 4


def test_a_tag_is_a_label():
    jar = Jar(policy={"plugins": {"leastloss": {}, "protect": {}}})
    jar.ask()
    jar.apps["a"]["tags"] = ["protected"]
    assert jar.round() == NOTHING
    jar.apps["a"]["tags"] = []
    assert jar.round()["warn"]


def test_gpus_have_giveways_name_and_sharing_a_partition_keeps_the_cluster(tmp_path):
    jar = Jar(journal=tmp_path)
    jar.nodes["g"] = {"id": "g", "capacity": {"yarn.io/gpu": 2, **gib(1)}, "partition": "big"}
    jar.shared = ["big"]
    jar.ask()
    assert sorted(jar.round()["warn"]) == NEWEST
    jar.close()
    assert events(tmp_path, "policy")[-1]["shared_partitions"] == ["big"]
    assert events(tmp_path, "node")[-1]["node"]["capacity"] == {"gpu": 2, "memory": 1024}


def test_the_kills_of_a_round_are_capped():
    jar = Jar(max_kills=3)
    jar.ask()
    answer = jar.until_kill()
    assert (len(answer["kill"]), len(answer["warn"]), answer["holds"]) == (3, 1, {"n2": ["b"]})
    assert jar.round()["kill"] == answer["warn"]


def test_no_more_nodes_are_held_than_a_round_may_kill():
    jar = Jar(max_kills=1)
    jar.ask(size=1, request={"nodes": ["n1"]})
    jar.ask("c", size=1, request={"nodes": ["n2"]})
    assert len(jar.until_kill()["kill"]) == 1
    assert jar.round()["kill"] == []


def test_kills_beyond_the_hourly_cap_are_put_off_whole(log):
    jar = Jar(evictions_per_hour=5)
    jar.ask()
    assert len(jar.until_kill()["kill"]) == 4
    jar.reap()
    jar.start("b1", "b", "n2", 4)
    answer = jar.until_kill()
    assert (len(answer["warn"]), answer["kill"], answer["holds"]) == (4, [], {})
    assert said(log, "kills are put off")
    assert jar.round(30) == answer


@both
def test_kills_that_were_long_put_off_take_no_more_than_is_needed_and_hold_the_room(conf, tmp_path):
    jar = Jar(conf, evictions_per_hour=7, journal=tmp_path)
    jar.ask()
    jar.until_kill()
    jar.reap()
    jar.start("b1", "b", "n2", 4)
    jar.now += 3000
    answers = [jar.round(10) for _ in range(62)]
    assert max(len(answer["warn"]) for answer in answers) == 4
    [answer] = [answer for answer in answers if answer["kill"]]
    assert (len(answer["kill"]), answer["warn"], list(answer["holds"].values())) == (4, [], [["b"]])
    jar.close()
    assert all(decide_again(tmp_path, line["round"]).is_same for line in events(tmp_path, "round"))


def test_a_kill_that_failed_is_tried_again_and_counted_once(tmp_path):
    jar = Jar(journal=tmp_path)
    jar.ask()
    jar.round()
    assert sorted(jar.round(GRACE + 1, can_kill=False)["kill"]) == NEWEST
    assert sorted(jar.round()["kill"]) == NEWEST
    jar.round()
    jar.close()
    assert (len(events(tmp_path, "not-killed")), len(events(tmp_path, "kill"))) == (4, 4)


def test_a_claimant_that_leaves_its_room_unused_gets_no_more_for_a_while(log):
    jar = Jar()
    jar.ask()
    jar.until_kill()
    jar.reap()
    assert jar.round()["holds"]
    assert jar.round(61) == NOTHING
    for number in range(4):
        jar.start(f"again{number}", "a", "n2", 1)
    assert jar.round() == jar.round(290) == NOTHING
    assert len(jar.round(10)["warn"]) == 4
    assert len(said(log, "b has not used the room")) == 1


def test_the_next_child_keeps_the_warnings_the_holds_and_the_journal(tmp_path):
    options = {"enforce": True, "journal": tmp_path}
    jar = Jar(**options)
    jar.ask()
    jar.round()
    jar.close()
    jar.now += GRACE + 1
    assert jar.restart(**options) == NOTHING
    assert sorted(jar.round()["kill"]) == NEWEST
    jar.close()
    jar.restart(**options)
    assert jar.round() == NOTHING | {"holds": {"n2": ["b"]}}
    jar.close()
    kills = events(tmp_path, "kill")
    assert sorted(line["id"] for line in kills if "inferred" not in line) == NEWEST


@pytest.mark.parametrize("policy", [None, {}], ids=["leastloss", "hadoop"])
@pytest.mark.parametrize("is_restarted", [True, False], ids=["child", "queue"])
@both
def test_after_a_long_silence_the_grace_begins_anew(conf, is_restarted, policy):
    jar = Jar(conf, policy)
    jar.ask()
    assert jar.round()["warn"]
    if is_restarted:
        jar.now += 120
        jar.restart(enforce=True)
    else:
        jar.conf = capacity(b=500)
        assert jar.round() == jar.round(120) == NOTHING
        jar.conf = conf
    assert jar.round()["kill"] == jar.round(GRACE - 1)["kill"] == []
    assert any(jar.round()["kill"] for _ in range(GRACE))


def test_a_claimant_is_not_blamed_for_a_hold_that_a_failure_has_lifted():
    jar = Jar()
    jar.ask()
    jar.until_kill()
    jar.reap()
    assert jar.round()["holds"]
    for number in range(4):
        jar.start(f"again{number}", "a", "n2", 1)
    jar.now += 70
    jar.restart(enforce=True)
    assert len(jar.round()["warn"]) == 4


@pytest.mark.parametrize("record", [None, "nonsense", b64encode(zlib.compress(b'{"version": 2}')).decode()])
def test_without_a_record_the_grace_begins_anew(record):
    jar = Jar()
    jar.ask()
    jar.round()
    jar.now, jar.record = jar.now + GRACE + 1, record
    jar.restart(enforce=True)
    assert jar.round()["kill"] == jar.round(GRACE - 1)["kill"] == []
    assert jar.round(2)["kill"]


@both
def test_observing_changes_nothing_and_shows_what_enforcing_would_do(conf, log, tmp_path):
    jar = Jar(conf, enforce=False, journal=tmp_path)
    jar.ask()
    assert all(jar.round(20) == NOTHING for _ in range(20))
    jar.close()
    assert len(said(log, "would warn 4 containers of a for b")) == len(said(log, "would warn")) == 1
    assert len(said(log, "would kill 4 containers of a for b")) == len(said(log, "would kill")) == 1
    assert sorted(line["id"] for line in events(tmp_path, "kill") if line["observed"]) == NEWEST
    rerun = decide_again(tmp_path, 2)
    assert len(rerun.then) == 4 and rerun.is_same


def test_an_observed_victim_is_back_once_its_claimant_is_served(log):
    jar = Jar(enforce=False)
    for _ in range(2):
        jar.ask()
        jar.round()
        jar.round(GRACE + 1)
        jar.ask(count=0)
        jar.round(60)
    assert len(said(log, "would kill 4 containers")) == 2


def test_what_takes_an_observed_victims_place_is_not_counted_again(log):
    jar = Jar(enforce=False)
    jar.ask()
    jar.round()
    jar.round(GRACE + 1)
    for old, new in ("a15", "second"), ("second", "third"):
        del jar.containers[old]
        jar.round()
        jar.start(new, "a", "n2", 1)
        jar.round()
        jar.round(GRACE + 1)
    assert len(said(log, "would kill")) == 1
    jar.ask(count=0)
    jar.round(60)
    jar.ask()
    jar.round()
    jar.round(GRACE + 1)
    assert len(said(log, "would kill 4 containers")) == 2


def test_no_kill_follows_from_an_observed_warning():
    jar = Jar(enforce=False)
    jar.ask()
    jar.round()
    jar.now += GRACE + 1
    jar.restart(enforce=True)
    answer = jar.round()
    assert (len(answer["warn"]), answer["kill"]) == (4, [])


@pytest.mark.parametrize(
    ("conf", "key"),
    [
        (
            capacity(**{POLICIES: "giveway.yarn.GivewayPolicy, x.ProportionalCapacityPreemptionPolicy"}),
            POLICIES,
        ),
        (capacity(**{C + "lazy-preemption-enabled": "true"}), C + "lazy-preemption-enabled"),
        (fair(**{"yarn.scheduler.fair.preemption": "true"}), "yarn.scheduler.fair.preemption"),
    ],
)
def test_it_only_observes_beside_hadoops_own_preemption(conf, key, log):
    jar = Jar(conf)
    jar.ask()
    assert jar.round() == jar.round(GRACE + 1) == NOTHING
    assert len(said(log, f"cannot enforce: {key}")) == len(said(log, "would kill")) == 1
    jar.conf = capacity() if conf["scheduler"] == "capacity" else fair()
    assert len(jar.until_kill()["kill"]) == 4
