"""The closed loop treats the dead as the laws assume, and notices killing that does not stop."""

import laws_host
from laws_host import PAIRINGS, closed_loop, one_round
from laws_model import App, Container, Request, World

QUEUES = {"root.a": {"guarantee": "0%"}, "root.b": {"guarantee": "100%"}}


def owner_and_master():
    """The owner needs the room of a master, whose worker runs on another node."""
    guest, owner = App("guest", "root.a"), App("owner", "root.b")
    containers = [
        Container("master", Request("m", guest, {"gpu": 2}, master=True), "n"),
        Container("worker", Request("w", guest, {"gpu": 1}), "m"),
    ]
    return World({"n": {"gpu": 2}, "m": {"gpu": 1}}, QUEUES, containers, [Request("w", owner, {"gpu": 2})])


def test_a_master_takes_its_app_along():
    loop = closed_loop(owner_and_master(), PAIRINGS["capacity+leastloss"])
    assert [[container.id for container in dead] for _, dead in loop.kills] == [["master", "worker"]]
    assert not loop.violations


def test_a_master_is_asked_for_first():
    world = owner_and_master()
    world.pending = [container.request for container in world.containers]
    assert [request.id for request in world.asked()] == ["m"]


def test_too_many_kills_break_law_8(monkeypatch):
    monkeypatch.setattr(laws_host, "MOST_KILL_ROUNDS", 0)
    loop = closed_loop(owner_and_master(), PAIRINGS["capacity+leastloss"])
    assert [violation.law for violation in loop.violations] == [8]


def test_an_engine_that_only_observes_breaks_law_4():
    judged = one_round(owner_and_master(), {"capacity": {"observe_only": True}, "leastloss": {}})
    assert [violation.law for violation in judged.violations] == [4]
