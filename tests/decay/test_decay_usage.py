"""What `decay` remembers, and the factors that it gives, as seen by an entitlement that does nothing else."""

import json
import random

import attrs
import pytest

from giveway import Container, Engine, InputError, Node, State
from giveway.plugin import hookimpl
from giveway.testing import check_plugin, cluster_of, job

HOUR = 3600
STEP = 2 ** (1 / 8)


@attrs.define(eq=False)
class Watcher:
    """An entitlement that only notes the factors."""

    @hookimpl
    def giveway_claims(self, round):
        SEEN.clear()
        SEEN.update(round.weight_factors)


SEEN = {}


class Host:
    """Runs rounds, and passes the state through JSON between them."""

    def __init__(self, cluster, queues=None, **more):
        queues = queues or {"root.a": {}, "root.b": {}}
        self.engine = Engine({"watcher": Watcher(), "decay": {"half_life": HOUR}}, queues=queues, **more)
        self.cluster, self.state = cluster, None

    def factors(self, now):
        self.decision = self.engine.decide(self.cluster, now, self.state)
        self.state = State.from_plain(json.loads(json.dumps(self.decision.state.to_plain())))
        return dict(SEEN)

    def says(self, now, app):
        self.factors(now)
        return next(str(row.reason) for row in self.decision.waiting if row.app == app)

    def end(self, app):
        self.cluster.remove(self.cluster.apps[app])


def both_ask(host):
    host.cluster.put(*job("next-a", "a", asks=1), *job("next-b", "b", asks=1))


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
def test_it_conforms():
    check_plugin("decay")


@pytest.mark.parametrize("half_life", [0, -1, "1d", float("nan")])
def test_a_bad_half_life_is_refused(half_life):
    with pytest.raises(InputError, match="half_life"):
        Engine({"watcher": Watcher(), "decay": {"half_life": half_life}})


@pytest.mark.parametrize("rounds", [[], [1, 1, 2], range(0, HOUR, 7)], ids=["none", "at one time", "many"])
def test_a_job_is_charged_in_full_however_many_rounds_see_it(rounds):
    host = Host(cluster_of(8, job("a", runs=1, size=8)))
    for now in (0, *rounds):
        host.factors(now)
    host.end("a")
    both_ask(host)
    assert "root.a has used 1.5 times its share lately" in host.says(2 * HOUR, "next-a")


def test_usage_halves_in_a_half_life():
    host = Host(cluster_of(8, job("a", runs=1, size=8)))
    host.factors(0)
    host.end("a")
    both_ask(host)
    said = [host.says(hours * HOUR, "next-a") for hours in (20, 21, 22)]
    assert [text.split("has used ")[1][:3] for text in said] == ["2.0", "1.0", "0.5"]


@pytest.mark.parametrize("containers", [1, 40])
@pytest.mark.parametrize("is_first", [False, True])
def test_a_start_between_rounds_is_charged_from_its_own_time(containers, is_first):
    host = Host(cluster_of(40))
    if not is_first:
        host.factors(0)
    host.cluster.put(*job("a", runs=containers, size=40 // containers, started=9 * HOUR))
    both_ask(host)
    assert "has used 1.0 times" in host.says(10 * HOUR, "next-a")


def test_the_first_round_of_a_large_cluster_charges_about_what_each_queue_has_used():
    rng, nodes = random.Random(0), [f"n{n + 1}" for n in range(400)]
    cluster = cluster_of(20, job("a"), job("b"), job("rare", runs=1, on="n2"), nodes=400)
    for number in range(7600):
        app = "ab"[number // 400 % 2]
        age = rng.uniform(0, 0.2 if app == "a" else 40) * HOUR
        cluster.put(Container(f"c{number}", app, nodes[number % 400], {"slots": 1}, started=-age))
    host = Host(cluster, {"root.a": {}, "root.b": {}, "root.rare": {}})
    both_ask(host)
    assert "has used 0.1 times" in host.says(0, "next-a")
    assert "has used 1.3 times its share lately and its siblings 0.1 times theirs" in host.says(0, "next-b")


def test_old_containers_are_not_charged_twice_when_a_queue_grows():
    host = Host(cluster_of(8, job("a", runs=1, size=4)))
    host.factors(20 * HOUR)
    host.cluster.put(*job("more", "a", runs=1, size=4, started=21 * HOUR))
    both_ask(host)
    assert "has used 1.5 times" in host.says(22 * HOUR, "next-a")


def test_reservations_and_starts_to_come_are_not_charged():
    host = Host(cluster_of(8, job("a", runs=1, size=4, started=100 * HOUR), job("b", asks=1)))
    host.cluster.put(Container("place", "a", "n1", {"slots": 4}, reserved=True))
    assert host.factors(10 * HOUR) == {}


def test_no_time_passes_when_the_clock_steps_back():
    host = Host(cluster_of(8, job("a", runs=1, size=8)))
    both_ask(host)
    assert "has used 1.0 times" in host.says(HOUR, "next-a")
    assert "has used 1.0 times" in host.says(-5 * HOUR, "next-a")
    assert "has used 1.5 times" in host.says(-4 * HOUR, "next-a")


def test_the_dominant_dimension_counts_among_those_that_are_shared():
    jobs = job("a", runs=1, size={"gpu": 8, "cpu": 1}), job("b", runs=1, size={"cpu": 16})
    assert Host(cluster_of({"gpu": 8, "cpu": 64}, *jobs)).factors(9 * HOUR)["root.a"] < 1
    assert Host(cluster_of({"gpu": 8, "cpu": 64}, *jobs), dimensions=["cpu"]).factors(9 * HOUR)["root.a"] > 1


def test_usage_is_measured_against_the_guarantees_and_the_limits():
    jobs = job("a", runs=6), job("b", runs=2)
    for written in {"guarantee": "75%"}, {"weight": 3}:
        assert Host(cluster_of(8, *jobs), {"root.a": written, "root.b": {}}).factors(9 * HOUR) == {}
    queues = {"root.a": {"guarantee": "0%"}, "root.b": {"guarantee": "0%", "limit": "0%"}}
    assert Host(cluster_of(8, *jobs), queues).factors(9 * HOUR)["root.b"] == pytest.approx(2**-19)


def test_a_partition_counts_by_its_nodes():
    cluster = cluster_of(8, job("a", runs=3, size=8, on=["n1", "n2", "n3"]), job("b", asks=1), nodes=3)
    alone = Host(cluster).factors(20 * HOUR)["root.b"]
    cluster.put(Node("other", {"slots": 8}, partition="p"))
    cluster.put(*job("a2", "a", runs=1, size=4, on="other"), *job("b2", "b", runs=1, size=4, on="other"))
    assert Host(cluster).factors(20 * HOUR)["root.b"] == pytest.approx(alone ** (3 / 4))


def test_each_wake_is_for_a_change_and_none_is_missed():
    host = Host(cluster_of(8, job("a", runs=1, size=8), job("b", asks=1)))
    seen = [host.factors(0)]
    while (wake := host.decision.wake) is not None:
        seen.append(host.factors(wake))
        assert seen[-1] != seen[-2]
    assert len(seen) <= 13
    assert seen[-1] == pytest.approx({"root.a": STEP**-4, "root.b": STEP**7})


def test_there_is_no_wake_while_nobody_waits():
    host = Host(cluster_of(8, job("a", runs=7), job("b", runs=1)))
    host.factors(0)
    assert host.decision.wake is None


def test_a_quiet_round_leaves_the_state_as_it_is():
    host = Host(cluster_of(8, job("a", runs=8), job("b", asks=1)))
    host.factors(9 * HOUR)
    assert host.engine.decide(host.cluster, 9 * HOUR + 60, host.state).state == host.state


def test_queues_that_are_gone_are_forgotten():
    host = Host(cluster_of(8, job("ann", runs=8), job("bob", asks=1)), {"root.*": {}})
    assert host.factors(HOUR).keys() == {"root.ann", "root.bob"}
    host.end("ann")
    host.end("bob")
    host.factors(HOUR)
    assert "ann" in json.dumps(host.state.to_plain())
    host.factors(30 * HOUR)
    assert host.state == State()
