"""A journal tells what really happened, whatever befalls its writer."""

import errno
import json
import random
import shutil
from collections import Counter
from pathlib import Path

import attrs
import pytest

from giveway import App, Cluster, Container, Engine, InputError, Node, Reason, Request, Snapshot, Victim
from giveway_controller import Journal, decide_again, history_of, read_journal, read_past, summarize
from journal_support import POLICY, START, Crash, World, one_taking

FIRST = "journal-00000001.jsonl"


def journalled_kills(world):
    return [(line["id"], line["started"]) for line in world.lines("kill")]


def test_a_kill_has_its_reason_its_claimant_and_its_loss(tmp_path):
    world = one_taking(tmp_path)
    kill, _ = world.lines("kill")
    assert (kill["app"], kill["for"], kill["for_queue"]) == ("big", "small", "root.b")
    assert (kill["time"] - START, kill["lost"], kill["code"]) == (140, 120 + 5, "least-loss")
    events = [line["event"] for line in history_of(tmp_path, kill["id"])]
    assert events[:4] == ["start", "warn", "kill", "end"]


def test_the_figures_of_a_period(tmp_path):
    one_taking(tmp_path)
    summary = summarize(tmp_path, since=START + 100, until=START + 200)
    a, b = summary["queues"]
    assert summary["takings"] == [{"by": "root.b", "from": "root.a", "kills": 2, "lost": {"gpu": 250}}]
    assert (a["used"], a["guarantee"], a["borrowed"]) == ({"gpu": 15}, {"gpu": 8}, {"gpu": 7})
    assert (b["used"], b["short"], b["wait_mean"], b["arrived"]) == ({"gpu": 0.8}, {"gpu": 0.8}, 40, 1)
    assert summary["timeline"]["queues"]["root.a"]["used"]["gpu"] == [16] * 50 + [14] * 50
    before = summarize(tmp_path, until=START + 140)
    assert (before["kills"], before["warnings"], before["queues"][1]["waiting_longest"]) == (0, 2, 30)
    assert summarize(tmp_path, since=START + 10_000)["queues"] == []


@pytest.mark.parametrize(
    ("entitlement", "queue"), [("fair", {"weight": 2}), ("capacity", {"guarantee": "0%"})]
)
def test_a_queue_without_a_guarantee_borrows_all_that_it_uses(tmp_path, entitlement, queue):
    world = World(tmp_path)
    world.engine = Engine({entitlement: {}, "leastloss": {}}, queues={"root.a": queue, "root.b": {}})
    world.submit("big", "root.a", 20)
    for _ in range(5):
        world.round()
    world.journal.close()
    a = summarize(tmp_path, since=START + 20)["queues"][0]
    assert (a["used"], a["borrowed"], a["short"]) == ({"gpu": 16}, {"gpu": 16}, {})


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_lost_or_doubled_though_the_controller_dies_at_any_moment(tmp_path, seed):
    world = World(tmp_path, seed, max_bytes=800_000, was_killed=lambda *stay: stay in world.killed)
    dice = random.Random(seed)
    world.round()

    def crash():
        if dice.random() < 0.15:
            raise Crash

    for _ in range(120):
        try:
            world.busy_round(crash)
        except Crash:
            world.restart()
    world.round(), world.round()
    assert len(list(tmp_path.glob("*.jsonl"))) > 1
    assert Counter(journalled_kills(world)) == Counter(world.killed)
    assert summarize(tmp_path)["kills"] == len(world.killed) > 5
    assert [line["app"]["id"] for line in world.lines("arrive")] == world.arrived
    starts = Counter((line["container"]["id"], line["container"]["started"]) for line in world.lines("start"))
    assert set(starts.values()) == {1}
    assert all(decide_again(tmp_path, line["round"]).is_same for line in world.lines("round")[::3])


def test_a_write_that_is_cut_short_anywhere_is_made_good(tmp_path):
    world = World(tmp_path / "whole")
    world.round()
    before = (world.folder / FIRST).stat().st_size
    world.submit("job", "root.a", 2)
    world.cluster.put(Container("c", "job", "n1", {"gpu": 1}, started=world.now))
    decision = world.engine.decide(world.cluster, START + 20)
    world.journal.write(START + 20, world.cluster, world.engine, None, decision, enforcing=True)
    data, events = (world.folder / FIRST).read_bytes(), world.lines("arrive", "start", "usage")
    breaks = [at for at in range(before, len(data)) if data[at] == ord("\n")]
    for size in [*range(before, len(data), 37), *breaks]:
        world.folder = tmp_path / f"cut-{size}"
        world.folder.mkdir(exist_ok=True)
        (world.folder / FIRST).write_bytes(data[:size])
        summarize(world.folder)
        journal = Journal(world.folder)
        journal.write(START + 20, world.cluster, world.engine, None, decision, enforcing=True)
        journal.close()
        assert world.lines("arrive", "start", "usage") == events


def test_rounds_are_decided_again_with_the_hosts_refusals(tmp_path):
    world = World(tmp_path, 1)
    for _ in range(50):
        world.busy_round()
    rounds = world.lines("round")
    assert all(decide_again(tmp_path, line["round"]).is_same for line in rounds)
    lines = list(read_journal(tmp_path))
    for field in "fits", "rule":
        without = [{name: value for name, value in line.items() if name != field} for line in lines]
        (tmp_path / FIRST).write_text("\n".join(map(json.dumps, without)))
        assert not all(decide_again(tmp_path, line["round"]).is_same for line in rounds)


def test_a_round_has_the_whole_cluster(tmp_path):
    request = Request({"gpu": 1}, 2, id="r", nodes=["n"], racks=["k"], strict=True, labels={"a": "b"})
    app = App("x\udc80\n", "root.a", [request], user="u", gang=2, duration=5, elastic=True, labels={"c": "d"})
    container = Container("c", app.id, "n", {"gpu": 1}, started=1.5, partition="", checkpointed=0, ready=True)
    node = Node("n", {"gpu": 4}, rack="k", partition="p", schedulable=False)
    cluster, engine = Cluster([node], [app], [container], shared_partitions=["p"]), Engine.from_plain(POLICY)
    victim = Victim(container, "kill", 9, None, "host", Reason("stuck", "it is stuck"))
    journal = Journal(tmp_path)
    journal.write(9, cluster, engine, None, engine.decide(cluster, 9), enforcing=True, killing=[victim])
    assert decide_again(tmp_path, 1).snapshot.to_plain() == Snapshot(cluster, 9).to_plain()


@pytest.mark.parametrize(
    ("app", "container", "lost"),
    [
        ({}, {}, 100 + 7),
        ({}, {"checkpointed": 70}, 30 + 7),
        ({}, {"ready": True}, 7),
        ({"elastic": True, "gang": 1}, {}, 7),
        ({"elastic": True, "gang": 2}, {}, 100 + 7),
        ({"elastic": True}, {"master": True}, 100 + 7),
    ],
)
def test_lost_work(tmp_path, app, container, lost):
    containers = [Container(name, "x", "n", {"gpu": 2}, **container) for name in "cd"]
    cluster = Cluster([Node("n", {"gpu": 4})], [App("x", "root.a", restart=7, **app)], containers)
    engine, journal = Engine.from_plain(POLICY), Journal(tmp_path)
    victim = Victim(containers[0], "kill", 100, None, "host", Reason("stuck", "it is stuck"))
    for killed in False, True, True:  # refused, done, and ordered again in vain
        journal.write(
            100, cluster, engine, None, engine.decide(cluster, 100), enforcing=True, killing=[victim]
        )
        journal.confirm("c", killed=killed)
    summary = summarize(tmp_path)
    assert (summary["kills"], summary["lost"]) == (1, {"gpu": 2 * lost})


def warned_world(folder):
    world = World(folder)
    world.submit("big", "root.a", 16)
    world.round()
    world.submit("small", "root.b", 2)
    return world, [victim.container for victim in world.round().victims]


def test_a_victim_may_leave_by_itself_or_be_spared(tmp_path):
    world, (first, _) = warned_world(tmp_path)
    world.cluster.remove(first, world.cluster.apps["small"])
    del world.ends["small"]
    world.round()
    a = summarize(tmp_path)["queues"][0]
    assert (a["warnings"], a["left"], a["spared"], a["kills"]) == (2, 1, 1, 0)


def test_an_unanswered_order_counts_only_if_its_container_goes(tmp_path):
    world, (first, second) = warned_world(tmp_path)
    victims = [Victim(each, "kill", world.now, None, "host", Reason("x", "y")) for each in (first, second)]
    decision = world.engine.decide(world.cluster, world.now, world.state)
    world.journal.write(
        world.now, world.cluster, world.engine, world.state, decision, enforcing=True, killing=victims
    )
    world.restart()
    world.cluster.put(attrs.evolve(first, stopping=world.now + 30))
    world.round()
    assert [(line["id"], line["inferred"]) for line in world.lines("kill")] == [(first.id, True)]
    assert [line["id"] for line in world.lines("not-killed")] == [second.id]


def test_observing_counts_each_kill_once_and_apart(tmp_path):
    one_taking(tmp_path, enforcing=False)
    summary = summarize(tmp_path)
    assert (summary["kills"], summary["warnings"]) == (0, 0)
    kills = [line["id"] for line in read_journal(tmp_path) if line["event"] == "kill"]
    assert summary["observed"]["kills"] == len(kills) == len(set(kills)) >= 2


def test_its_size_is_bounded_and_any_file_stands_alone(tmp_path):
    world = World(tmp_path / "j", max_bytes=80_000)
    for _ in range(150):
        world.busy_round()
        assert sum(path.stat().st_size for path in world.folder.iterdir()) <= 80_000
    assert not (world.folder / FIRST).exists()
    assert decide_again(world.folder, world.lines("round")[0]["round"]).is_same
    assert journalled_kills(world) == world.killed[-len(journalled_kills(world)) :]


def test_new_files_change_no_figure(tmp_path):
    answers = []
    for max_bytes in 1 << 30, 800_000:
        world = World(tmp_path / str(max_bytes), max_bytes=max_bytes)
        for _ in range(80):
            world.busy_round()
        world.journal.close()
        answers.append((summarize(world.folder), read_past(world.folder)))
    assert len(list(world.folder.glob("*.jsonl"))) > 1
    assert answers[0] == answers[1]


def test_time_without_a_host_is_left_out(tmp_path):
    world = World(tmp_path)
    world.submit("job", "root.a", 4)
    for step in 10, 10, 60, 3600, 60:
        world.round(step)
    summary = summarize(tmp_path)
    assert (summary["silences"], summary["watched"]) == ([[START + 80, START + 3680]], 130)
    assert summary["queues"][0]["used"]["gpu"] == pytest.approx(4 * 120 / 130, abs=0.001)


@pytest.fixture
def disk(monkeypatch):
    """While it is full, a write stores part of its bytes and then fails."""
    real_open, state = Path.open, {"full": False}

    class FullFile:
        def __init__(self, file):
            self.file = file

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.file.close()

        def __getattr__(self, name):
            return getattr(self.file, name)

        def writelines(self, parts):
            self.file.write(b"".join(parts)[:30])
            raise OSError(errno.ENOSPC, "No space left on device")

    def opened(path, mode="r", *arguments, **options):
        file = real_open(path, mode, *arguments, **options)
        return FullFile(file) if state["full"] and mode in ("wb", "r+b") else file

    monkeypatch.setattr(Path, "open", opened)
    return state


@pytest.mark.parametrize("max_bytes", [1 << 30, 15_000])
def test_a_full_disk_stops_nothing(tmp_path, disk, max_bytes):
    world = World(tmp_path, max_bytes=max_bytes)
    world.round()
    disk["full"] = True
    for _ in range(60):
        world.busy_round()
    assert "No space left on device" in world.journal.fault
    assert summarize(tmp_path)["kills"] == 0
    disk["full"] = False
    world.round()
    summary = summarize(tmp_path)
    assert world.journal.fault is None
    assert summary["kills"] + summary["dropped"]["kills"] == len(world.killed) > 0
    assert bool(summary["dropped"]["lines"]) == (max_bytes == 15_000)


def test_a_folder_that_cannot_be_made_or_that_is_removed(tmp_path):
    (tmp_path / "j").touch()
    world = World(tmp_path / "j")
    world.round()
    assert "the journal cannot be written" in world.journal.fault
    (tmp_path / "j").unlink()
    world.round()
    shutil.rmtree(tmp_path / "j")
    world.round(), world.round()
    assert (world.journal.fault, len(world.lines("node"))) == (None, 4)


def test_one_writer_at_a_time(tmp_path):
    first, second = World(tmp_path), World(tmp_path)
    first.round(), second.round()
    assert (first.journal.fault, "another process is writing it" in second.journal.fault) == (None, True)
    first.journal.close()
    second.round()
    assert (second.journal.fault, len(second.lines("node"))) == (None, 4)


def test_a_writer_goes_on_after_damage(tmp_path):
    world, _ = warned_world(tmp_path)
    with (tmp_path / FIRST).open("ab") as file:
        file.write(b"\0\0\0\n")
    world.restart()
    world.round(), world.round()
    with pytest.raises(InputError, match=rf"{FIRST}: line \d+: not one JSON object"):
        summarize(tmp_path)
    damage = []
    summary = summarize(tmp_path, on_damage=damage.append)
    assert (summary["warnings"], summary["kills"], len(damage)) == (2, 2, 1)


def test_the_jobs_of_a_journal_are_without_their_lost_work(tmp_path):
    one_taking(tmp_path)
    past = read_past(tmp_path)
    big, small = past.jobs
    assert (big.containers, big.size, small.size, small.submitted) == (
        16,
        {"gpu": 16},
        {"gpu": 2},
        START + 110,
    )
    assert big.duration == pytest.approx((14 * 390 + 2 * (100 - 5)) / 16, abs=0.001)
    assert (len(past.nodes), past.policy["grace"], past.unstarted) == (4, 20, 0)


def test_work_that_was_lost_from_before_the_journal_does_not_shorten_a_job(tmp_path):
    world = World(tmp_path)
    world.submit("old", "root.a", 16, 400, restart=5)
    for start in world.engine.step(world.cluster, START).starts:
        world.cluster.start(start, START - 86_400)
    world.submit("new", "root.b", 2, 100)
    for _ in range(45):
        world.round()
    old = next(job for job in read_past(tmp_path).jobs if job.app["id"] == "old")
    # Fourteen run from 10 s to 400 s. Two lose all, start again at 100 s, and need 5 s to get going.
    assert len(world.killed) == 2 and old.duration == pytest.approx((14 * 390 + 2 * 295) / 16, abs=0.001)
