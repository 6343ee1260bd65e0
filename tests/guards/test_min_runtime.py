import pytest

from clusters import kill_times, losses, victims, warning_times
from giveway import Container, InputError, Reason
from giveway.plugin import Release, hookimpl
from giveway.testing import job
from guards_support import NeedyTakesAll, engine, refusal, why, world


def guarded(seconds, options=None):
    return engine("min-runtime", {"seconds": seconds}, options)


def test_a_container_is_safe_for_five_minutes_and_then_gets_its_whole_warning():
    run = world(engine("min-runtime"), job("a", runs=1), asks=1).until(400)
    assert (warning_times(run), kill_times(run)) == ([300], [315])


def test_an_older_container_goes_in_place_of_a_young_one():
    assert victims(world(guarded(10), job("a", runs=4, started=4), asks=1).step(12)) == ["a-2"]


def test_the_host_is_woken_when_the_first_container_comes_of_age():
    run = world(guarded(100), job("a", runs=3, started=3), asks=1)
    assert run.step(10).wake == 101
    assert victims(run.step(101)) == ["a-1"]


@pytest.mark.parametrize(("now", "age"), [(41, 40), (0, 0)])
def test_the_reason_gives_the_age(now, age):
    decision = world(guarded(100), job("a", runs=1, started=1), asks=1).step(now)
    assert refusal(decision) == ("too-young", {"container": "a-1", "age": age, "seconds": 100})


def test_zero_protects_nothing_even_if_the_clock_is_behind():
    assert victims(world(guarded(0), job("a", runs=1, started=1), asks=1).step(0)) == ["a-1"]


def test_a_queues_own_time_holds_below_it_until_another_is_given():
    options = {"root.team": {"seconds": 50}, "root.team.y": {"seconds": 20}}
    jobs = job("a", runs=1), job("x", "team.x", runs=1), job("y", "team.y", runs=1)
    run = world(guarded(80, options), *jobs, asks=3).until(100, every=1)
    assert {container.id: time for time, container in run.warnings} == {"y-1": 20, "x-1": 50, "a-1": 80}


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"root.a": {"seconds": 50}}, "plugins.min-runtime.seconds"),
        ({"root.team.x": {"seconds": 50}}, 'queues."root.team.x".min-runtime.seconds'),
        ({"root.team": {"seconds": 50}}, 'queues."root.team".min-runtime.seconds'),
        ({"root.team.x": {"seconds": 100}}, 'queues."root.team.x".min-runtime.seconds'),
    ],
)
def test_the_reason_names_the_setting_where_it_is_written(options, key):
    decision = world(guarded(100, options), job("x", "team.x", runs=1), asks=1).step(10)
    assert why(decision) == ("too-young", key)


def test_a_gang_is_safe_until_its_youngest_member_comes_of_age():
    run = world(guarded(100), job("a", runs=3, gang=3, started=3), asks=1)
    assert (losses(run.step(102)), run.decision.wake) == ({}, 103)
    assert losses(run.step(103)) == {"a": 3}


def test_a_longer_time_spares_those_already_warned():
    run = world(guarded(5), job("a", runs=1), asks=1)
    assert victims(run.step(10)) == ["a-1"]
    run.engine = guarded(100)
    assert victims(run.step(25)) == []


def test_a_reservation_has_no_work_to_protect(monkeypatch):
    def release(self, round):
        return [Release(round.cluster.containers["r"], Reason("in-the-way", "it is in the way"))]

    monkeypatch.setattr(NeedyTakesAll, "giveway_select", hookimpl(release))
    reservation = Container("r", "a", "n1", {"slots": 1}, reserved=True)
    assert victims(world(guarded(100), [*job("a", runs=1), reservation], asks=1).step(5)) == ["r"]


def test_a_negative_time_is_refused():
    with pytest.raises(InputError, match=r"min-runtime\.seconds.*0 or more"):
        guarded(-1)
