"""The shared loop by itself, on a host in memory."""

import logging
import socket
from http.client import HTTPConnection
from itertools import pairwise

import pytest

from giveway import InputError
from giveway_controller import decide_again, read_journal
from giveway_controller.live import HostError
from memory_host import GRACE, MemoryHost, policy

SETTLED = GRACE + 20


class Crash(BaseException):
    pass


@pytest.fixture
def host(caplog):
    caplog.set_level(logging.INFO)
    host = MemoryHost()
    host.ask("b1")
    return host


def waiting(seconds=SETTLED):
    yield seconds


def kills_in(journal):
    return [line for line in read_journal(journal) if line["event"] == "kill"]


def test_a_victim_goes_after_its_grace_and_the_record_is_saved_before(host):
    def script():
        yield GRACE - 1
        assert not host.killed and host.metric("leader") == host.metric("view_live") == 1
        yield 20

    host.run(script())
    assert host.killed == ["a1"] and "b1" in host.cluster.containers
    assert all(before[0] == "save" for before, call in pairwise(host.calls) if call[0] == "kill")
    assert host.metric("actions_total", action="kill", outcome="done") == 1


@pytest.mark.parametrize("needed", ["is_held", "is_live", "can_save"])
def test_nothing_is_done_without_the_lock_a_view_and_a_store(host, needed):
    def script():
        yield 2
        setattr(host, needed, False)
        yield 30
        assert not host.killed and host.metric("view_live") == 0
        assert host.metric("leader") == (needed == "is_live")
        setattr(host, needed, True)
        yield SETTLED

    host.run(script())
    assert host.killed == ["a1"]


def test_a_fault_that_recurs_is_logged_once(host, caplog):
    host.can_save = False
    host.run(waiting())
    assert caplog.text.count("the store is full; nothing is done") == 1


def test_a_view_that_cannot_be_read_is_tried_again(host, caplog):
    def fail():
        del host.observe
        raise HostError("no answer")

    host.observe = fail
    host.run(waiting())
    assert "no answer; nothing is done" in caplog.text and host.killed == ["a1"]


@pytest.mark.parametrize("mishap", [lambda host: setattr(host, "is_held", False), lambda host: host.pause(4)])
def test_the_rest_of_a_plan_is_dropped_when_the_lock_is_lost_or_the_plan_is_old(host, mishap, tmp_path):
    def kill(name, confirm):
        host.remove(name, confirm)
        mishap(host)

    def script():
        while not host.killed:
            yield 0
        assert host.killed == ["a1"]

    host.kill = kill
    host.ask("b2")
    host.run(script(), journal=tmp_path)
    outcomes = [(each["event"], each["id"]) for each in read_journal(tmp_path) if "kill" in each["event"]]
    assert outcomes == [("kill", "a1"), ("not-killed", "a2")]


def test_a_bad_policy_leaves_the_last_good_one_in_force(host):
    def script():
        yield 2
        host.policy = {"grace": "soon"}
        yield 2
        assert host.metric("policy_sound") == 0
        yield SETTLED
        assert not host.killed
        host.policy = policy()
        yield SETTLED

    host.policy = policy(b=0)
    host.run(script())
    assert host.killed == ["a1"] and host.metric("policy_sound") == 1


def test_a_bad_policy_or_record_at_the_start_is_raised(host):
    host.stored, host.is_held = '{"version": 2}', False
    with pytest.raises(InputError, match="later release"):
        host.run(waiting())
    host.policy = {"grace": "soon"}
    with pytest.raises(InputError, match="the file"):
        host.run(waiting(), policy_name="the file")


def test_a_message_is_repeated_only_every_half_hour(host):
    host.policy = policy(b=0)
    host.run(waiting(1900))
    assert host.calls.count(("tell", "b1")) == 2


def test_the_hourly_cap_holds_across_a_restart():
    host = MemoryHost(per_hour=1)
    host.ask("b1")
    host.ask("b2")
    host.run(waiting())
    host.run(waiting())
    assert host.killed == ["a1"]
    host.pause(3600)
    host.run(waiting())
    assert host.killed == ["a1", "a2"]


@pytest.mark.parametrize(("per_hour", "killed"), [(0, 0), (1, 4), (3, 4), (4, 4)])
def test_a_gang_that_is_larger_than_the_caps_gives_way_unless_all_kills_are_stopped(per_hour, killed):
    host = MemoryHost(gang=True, per_round=1, per_hour=per_hour)
    host.ask("b1")
    host.run(waiting())
    assert len(host.killed) == killed


def test_a_victim_that_cannot_be_killed_is_passed_over(host):
    def kill(name, confirm):
        if name == "a1":
            raise PermissionError
        host.remove(name, confirm)

    host.kill = kill
    host.run(waiting(3 * SETTLED))
    assert host.killed == ["a2"]
    assert host.metric("actions_total", action="kill", outcome="failed") == 1
    assert host.metric("queue_evictions_total", queue="root.a") == 1


def test_observing_remembers_its_rounds_and_changes_nothing(host, tmp_path, caplog):
    host.run(waiting(600), enforce=False, journal=tmp_path)
    assert not host.calls and caplog.text.count("would kill") == 1
    [kill] = kills_in(tmp_path)
    assert kill["id"] == "a1" and kill["observed"] and decide_again(tmp_path, kill["round"]).is_same
    assert host.metric("queue_evictions_total", queue="root.a") == 0


def test_each_queue_has_its_usage_waits_and_losses(host, tmp_path):
    def gpus(name, queue):
        return host.metric(f"queue_{name}", queue=queue, partition="", dimension="gpu")

    def script():
        yield 7
        assert (gpus("usage", "root.a"), gpus("usage", "root.b"), gpus("guarantee", "root.b")) == (4, 0, 2)
        assert [host.metric("queue_waiting_apps", queue=each) for each in ("root.a", "root.b")] == [0, 1]
        assert 5 <= host.metric("queue_longest_wait_seconds", queue="root.b") <= 7
        assert host.metric("queue_lost_work_seconds_total", queue="root.a", dimension="gpu") == 0
        yield SETTLED
        assert (gpus("usage", "root.a"), gpus("usage", "root.b")) == (3, 1)
        assert host.metric("queue_waiting_apps", queue="root.b") == 0
        host.is_held = False
        yield 1
        assert gpus("usage", "root.a") is None

    host.run(script(), journal=tmp_path)
    [kill], [start] = kills_in(tmp_path), [each for each in read_journal(tmp_path) if "wait" in each]
    assert (
        host.metric("queue_lost_work_seconds_total", queue="root.a", dimension="gpu") == kill["lost"] > 1100
    )
    assert host.metric("queue_wait_seconds_sum", queue="root.b") == start["wait"] > GRACE
    assert [host.metric("queue_wait_seconds_count", queue=each) for each in ("root.a", "root.b")] == [0, 1]


@pytest.mark.parametrize("error", [Crash(), HostError("no answer")])
@pytest.mark.parametrize("has_worked", [False, True])
def test_a_kill_that_was_never_confirmed_is_counted_once(host, tmp_path, error, has_worked):
    def kill(name, confirm):
        host.kill = host.remove
        if has_worked:
            host.remove(name, lambda *_: None)
        raise error

    host.kill = kill
    if isinstance(error, Crash):
        with pytest.raises(Crash):
            host.run(waiting(), journal=tmp_path)
    host.run(waiting(), journal=tmp_path)
    [kill] = kills_in(tmp_path)
    assert host.killed == [kill["id"]] and "inferred" not in kill


def test_a_journal_that_cannot_be_written_stops_nothing(host, tmp_path):
    def script():
        yield SETTLED
        assert host.killed == ["a1"] and host.metric("journal_sound") == 0
        (tmp_path / "file").unlink()
        yield 6
        assert host.metric("journal_sound") == 1

    (tmp_path / "file").touch()
    host.run(script(), journal=tmp_path / "file" / "journal")


def test_a_term_without_a_round_leaves_the_journal_as_it_was(host, tmp_path):
    host.run(waiting(), journal=tmp_path)
    before, host.is_live = list(read_journal(tmp_path)), False
    host.run(waiting(), journal=tmp_path)
    assert list(read_journal(tmp_path)) == before


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


@pytest.mark.parametrize("loopback", ["127.0.0.1", "::1"])
def test_with_no_host_it_listens_on_both_families(host, caplog, loopback):
    def script():
        yield 1
        [port] = [line.rpartition(":")[2] for line in caplog.messages if line.startswith("serving")]
        for path, text in ("/healthz", b"200 OK"), ("/metrics", b"giveway_leader 1"):
            connection = HTTPConnection(loopback, int(port), timeout=60)
            connection.request("GET", path)
            assert text in connection.getresponse().read()
            connection.close()

    if loopback == "::1" and not has_ipv6_loopback():
        pytest.skip("this machine has no IPv6")
    host.run(script(), listen=("", 0))
