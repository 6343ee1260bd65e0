"""What a snapshot makes of Slurm's replies."""

import os
import select
import tomllib
from pathlib import Path

import pytest

from giveway import Engine, InputError, Resource
from giveway_slurm import Options, SlurmError, take_snapshot
from slurm_replies import number

EVERY = ()


def amounts(cpu, memory, gpu=0, **more):
    named = {name if name == "node" else f"gpu:{name}": count for name, count in more.items()}
    return Resource({"cpu": cpu, "memory": memory, "gpu": gpu, **named})


def test_a_running_job_is_a_gang_with_a_container_on_each_node(replies):
    cluster = replies.capture().snapshot.cluster
    pair, whole, plain = (cluster.apps[replies.id(name)] for name in ("pair", "whole", "plain"))
    assert (pair.queue, pair.user, pair.gang) == ("root.batch", "games", 2)
    assert {each.node: each.size for each in cluster.containers_of(pair.id)} == {
        node: amounts(1, 100, 2, v100=2) for node in ("n3", "n4")
    }
    assert cluster.containers[f"{whole.id}@n2"].size == amounts(8, 800, 4, a100=4)
    assert (plain.duration, pair.duration) == (1800, None)
    assert cluster.nodes["n1"].capacity == amounts(8, 8000, 4, a100=4, node=1)


def test_gpus_are_found_although_slurm_does_not_account_for_them(replies):
    replies.job("plain")["tres_alloc_str"] = "cpu=1,mem=100M,node=1"
    claimant = replies.submit("node", tres_req_str="cpu=1,mem=100M,node=1")
    cluster = replies.capture().snapshot.cluster
    assert cluster.containers[f"{replies.id('plain')}@n1"].size["gpu"] == 2
    assert cluster.apps[claimant].requests[0].size["gpu"] == 4


def test_a_suspended_job_keeps_its_gpus_although_another_has_its_cpus(replies):
    replies.job("whole")["job_state"] = ["SUSPENDED"]
    replies.job("plain").update(nodes="n2", gres_detail=[])
    replies.job("plain")["job_resources"]["nodes"]["allocation"][0]["name"] = "n2"
    replies.submit("node", required_nodes="n2")
    capture = replies.capture()
    decision = Engine.from_plain(capture.policy).decide(capture.snapshot.cluster, replies.now)
    assert [victim.container.app for victim in decision.victims] == [replies.id("whole")]


def test_no_task_goes_by_the_bare_id_of_its_array(replies):
    array = replies.job("array")["array_job_id"]["number"]
    names = {name for name in replies.capture().snapshot.cluster.apps if name.split("_")[0] == str(array)}
    assert names == {f"{array}_1", f"{array}_2"}


@pytest.mark.parametrize(
    ("name", "size", "count", "nodes"),
    [
        ("node", amounts(1, 100, 4), 1, EVERY),
        ("typed", amounts(1, 100, 4, a100=4), 2, ("n1", "n2")),
        ("halves", amounts(1, 100, 2, node=1), 2, EVERY),
        ("per-job", amounts(8, 800, 4), 1, EVERY),
        ("spread", amounts(1, 100, 4), 2, EVERY),
        ("per-task", amounts(4, 400, 4), 2, EVERY),
        ("tasks", amounts(8, 800), 4, EVERY),
        ("range", amounts(1, 100, 4), 1, EVERY),
        ("exclusive", amounts(8, 800, 4, a100=4), 1, ("n1", "n2")),
        ("half", amounts(1, 100, 1), 1, ("n3", "n4")),
        ("feature", amounts(1, 8000, 4), 1, ("n1", "n2")),
        ("named", amounts(1, 100, 1, v100=1), 1, ("n3",)),
        ("excluding", amounts(1, 100, 1), 1, ("n4",)),
    ],
)
def test_a_waiting_job_gets_a_shape(replies, name, size, count, nodes):
    app = replies.app(replies.submit(name))
    assert [(each.size, each.count, tuple(each.nodes)) for each in app.requests] == [(size, count, nodes)]
    assert (app.gang, app.queue) == (count, "root.science.lab")


@pytest.mark.parametrize(
    ("name", "fields", "words"),
    [
        ("held", {}, "is held"),
        ("after", {}, "dependency"),
        ("later", {}, "BeginTime"),
        ("later", {"state_reason": "None"}, "may not begin yet"),
        ("capped", {"state_reason": "Priority"}, "limit of the account capped"),
        ("qos", {"state_reason": "Priority"}, "limit of the QOS small"),
        ("mixed", {}, "heterogeneous"),
        ("partly-named", {}, "only some of its nodes"),
        ("counted", {}, "constraint"),
        ("node", {"features": "a&b|c"}, "constraint"),
        ("node", {"licenses": "matlab:1"}, "licenses"),
        ("node", {"resv_name": "site"}, "has a reservation"),
        ("node", {"tres_per_node": "gres/shard:2"}, "other than GPUs"),
        ("node", {"tres_per_node": "gres/gpu:5"}, "no open nodes"),
        ("node", {"tres_per_socket": "gres/gpu:1"}, "by socket"),
        ("node", {"shared": ["user"]}, "its like"),
    ],
)
def test_a_job_that_waits_for_more_than_room_claims_none(replies, name, fields, words):
    job = replies.submit(name, **fields)
    capture = replies.capture()
    assert not capture.snapshot.cluster.asking
    assert words in capture.snapshot.cluster.apps[job].labels["no-claim"]
    assert [each for each in capture.warnings if f"job {job} claims no room" in each]


@pytest.mark.parametrize(
    ("constraint", "nodes"),
    [("fast|x", ("n1", "n2")), ("ib", EVERY), ("(x|fast)&ib", ("n1", "n2")), ("(x&ib)|ib", EVERY)],
)
def test_features_choose_the_nodes(replies, constraint, nodes):
    assert tuple(replies.app(replies.submit("node", features=constraint)).requests[0].nodes) == nodes


@pytest.mark.parametrize(
    ("tasks", "throttle", "asking"),
    [
        ("1,3,5,7,9%2", 2, [1, 3]),
        ("2-8:3", 0, [2, 5, 8]),
        ("4,6,1...", 0, [4, 6]),
        ("0-999999", 0, range(16)),
    ],
)
def test_the_first_tasks_of_a_waiting_array_claim(replies, tasks, throttle, asking):
    array = replies.submit("throttled", array_task_string=tasks, array_max_tasks=number(throttle))
    assert set(replies.capture().snapshot.cluster.asking) == {f"{array}_{task}" for task in asking}


def test_waiting_jobs_share_a_limit_with_those_that_run(replies):
    replies.texts["assoc.txt"] = replies.texts["assoc.txt"].replace(
        "science||root|1|", "science||root|1|gres/gpu=9"
    )
    replies.job("whole")["account"] = "lab"
    first, _, small = replies.submit("node"), replies.submit("range"), replies.submit("half")
    assert set(replies.capture().snapshot.cluster.asking) == {first, small}


def test_a_job_of_several_nodes_stays_within_one_partition(replies):
    job = replies.submit("halves", partition="half,main")
    assert tuple(replies.app(job).requests[0].nodes) == ("n3", "n4")


def test_lists_of_nodes_keep_their_zeros(replies):
    for node, name in zip(replies.nodes, ["r1n09", "r1n10", "r2n09", "r2n1"], strict=True):
        node["name"] = name
    job = replies.submit("node", excluded_nodes="login,r[1-2]n[07,09-10]")
    assert tuple(replies.app(job).requests[0].nodes) == ("r2n1",)


def test_the_sites_reservations_and_closed_nodes_and_partitions_are_of_no_use(replies):
    replies.nodes[0]["state"] = ["MIXED", "DRAIN"]
    replies.reserve("now", "n2")
    replies.reserve("soon", "n3", start=3600, end=7200)
    endless, short = replies.submit("node"), replies.submit("range", time_limit=number(10))
    replies.submit("half")
    next(each for each in replies.partitions if each["name"] == "half")["partition"]["state"] = ["DOWN"]
    cluster = replies.capture().snapshot.cluster
    assert [node.schedulable for node in cluster.nodes.values()] == [False, False, True, True]
    asked = {name: tuple(app.requests[0].nodes) for name, app in cluster.asking.items()}
    assert asked == {endless: ("n4",), short: EVERY}


def test_cpus_come_in_whole_cores_and_memory_counts_only_if_slurm_counts_it(replies):
    for node in replies.nodes:
        node["threads"] = 2
    replies.configure("SelectTypeParameters", "CR_CORE")
    assert replies.app(replies.submit("node")).requests[0].size == Resource(cpu=2, gpu=4)


@pytest.mark.parametrize(("offset", "expected"), [(-100, -100), (10**6, 0), (-(10**6), None)])
def test_a_checkpoint_lies_between_the_start_and_now(replies, offset, expected):
    replies.job("plain")["comment"] = f"a|b\ngiveway:checkpointed={replies.now + offset} $(x)"
    container = replies.capture().snapshot.cluster.containers[f"{replies.id('plain')}@n1"]
    assert container.checkpointed == (None if expected is None else replies.now + expected)


@pytest.mark.parametrize(
    ("warning", "ready"), [("giveway:kill-at=50", True), ("giveway:kill-at=51", False), ("", False)]
)
def test_a_job_is_ready_only_for_the_warning_that_it_names(replies, warning, ready):
    replies.job("plain").update(comment="giveway:ready=50", admin_comment=warning)
    assert replies.capture().snapshot.cluster.containers[f"{replies.id('plain')}@n1"].ready == ready


def test_bytes_that_are_no_text_do_not_hide_a_job(replies):
    replies.job("plain").update(command="@@", comment="@@")
    replies.write()
    path = replies.folder / "jobs.json"
    path.write_bytes(path.read_bytes().replace(b"@@", b"\xff\xfe"))
    assert replies.id("plain") in take_snapshot(Options()).snapshot.cluster.apps


@pytest.mark.parametrize(
    "fields",
    [{"job_resources": None}, {"restart_cnt": "many"}, {"gres_detail": ["", ""]}, {"tres_alloc_str": "?"}],
)
def test_an_unreadable_job_closes_its_node_and_no_other(replies, fields):
    replies.job("plain").update(fields)
    capture = replies.capture()
    assert [name for name, node in capture.snapshot.cluster.nodes.items() if not node.schedulable] == ["n1"]
    assert len(capture.snapshot.cluster.apps) == 5
    assert capture.warnings[0].startswith(f"job {replies.id('plain')} cannot be read")


@pytest.mark.parametrize(
    ("queues", "options", "leaf"),
    [
        (["root.science.lab"], {}, "root.science.lab"),
        (["root.science"], {}, "root.science"),
        (["root.*"], {}, "root.science"),
        (["root.**"], {}, "root.science.lab"),
        (["root.science.lab.default"], {}, "root.science.lab.default"),
        (["root.x", "root.science.lab"], {"accounts": {"science": "root.x"}}, "root.x"),
        (["root.x", "root.science.lab"], {"users": {"daemon": "root.x"}}, "root.x"),
    ],
)
def test_an_account_is_charged_to_the_nearest_leaf(replies, queues, options, leaf):
    job = replies.submit("node")
    engine = Engine({"fair": {}}, queues={name: {} for name in queues})
    assert replies.capture(engine, **options).snapshot.cluster.apps[job].queue == leaf


def test_the_room_of_jobs_without_a_queue_is_not_there_to_share(replies):
    capture = replies.capture(Engine({"fair": {}}, queues={"root.science": {}}))
    cluster = capture.snapshot.cluster
    assert not cluster.apps and not any(node.capacity.get("gpu") for node in cluster.nodes.values())
    assert "the user games in the account batch has no queue" in capture.warnings[0]


def test_a_map_must_name_a_leaf(replies):
    with pytest.raises(InputError, match="which is not a leaf"):
        replies.capture(Engine({"fair": {}}, queues={"root.a.b": {}}), accounts={"lab": "root.a"})


def test_a_policy_is_derived_from_the_shares(replies):
    engine = Engine.from_plain(replies.capture().policy)
    weights = {name: queue.get("weight", 1) for name, queue in engine.to_plain()["queues"].items()}
    assert weights.items() >= {"root.batch": 1, "root.science.lab": 3, "root.science.capped": 1}.items()
    assert engine.dimensions == ("gpu",)


def test_a_derived_policy_has_a_queue_for_an_account_that_is_added_later(replies):
    engine = Engine.from_plain(replies.capture().policy)
    replies.texts["assoc.txt"] += "12|new||science|1||||\n"
    job = replies.submit("node", account="new")
    assert replies.capture(engine).snapshot.cluster.apps[job].queue == "root.science.new"


def test_the_policy_in_the_manual_gives_the_lab_its_guarantee_and_every_account_a_queue(replies):
    page = (Path(__file__).parents[2] / "docs" / "slurm.md").read_text("utf-8")
    engine = Engine.from_plain(tomllib.loads(page.partition("```toml")[2].partition("```")[0]))
    replies.submit("node", tres_per_node="", tres_per_job="gres/gpu:12")
    other = replies.submit("half", account="capped")
    cluster = replies.capture(engine).snapshot.cluster
    assert sum(each.container.size["gpu"] for each in engine.decide(cluster, replies.now).victims) >= 12
    assert cluster.apps[other].queue == "root.science.capped"


def test_without_accounting_sacctmgr_is_not_needed_and_accounts_are_not_trusted(replies):
    replies.configure("AccountingStorageType", "(null)")
    replies.configure("AccountingStorageEnforce", "none")
    (replies.folder / "sacctmgr").write_text("#!/bin/sh\nexit 1\n")
    capture = replies.capture()
    assert capture.policy is None and "a job can name any account" in capture.warnings[0]


def test_a_users_own_filters_do_not_hide_jobs(replies, monkeypatch):
    monkeypatch.setenv("SQUEUE_USERS", "nobody")
    replies.hook("before", '[ -z "$SQUEUE_USERS" ] || exit 1')
    assert replies.capture().snapshot.cluster.apps


@pytest.mark.slow
def test_a_command_that_hangs_is_ended_with_all_that_it_started(replies):
    os.mkfifo(replies.folder / "pipe")
    pipe = os.open(replies.folder / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    replies.hook("before", "(echo begun; sleep 600) > pipe")
    with pytest.raises(SlurmError, match="no answer in 3 s"):
        replies.capture(command_seconds=3)
    with open(pipe, "rb", buffering=0) as file:
        assert file.read(6) == b"begun\n"
        assert select.select([file], [], [], 100)[0] and file.read() == b""  # no writer is left


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo 'unable to find plugin: data_parser/v0.0.42' >&2; exit 1", "such as 24.11"),
        ("sed s/v0.0.42/v0.0.99/ jobs.json; exit", "version v0.0.99"),
        ("head -c 5000 jobs.json; exit", "truncated"),
        ("cat nodes.json; exit", "it has no jobs"),
        ("""sed 's/"errors": ../"errors": [{"error": "down"}]/' jobs.json; exit""", "down"),
    ],
)
def test_a_bad_reply_is_never_taken_for_an_empty_cluster(replies, script, words):
    replies.hook("before", f'if [ "$1" = squeue ]; then {script}; fi')
    with pytest.raises(SlurmError, match=words):
        replies.capture()
