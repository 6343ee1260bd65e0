import math

import attrs
import pytest

from clusters import ask, end, kill_times, losses, restart, victims
from giveway import InputError, State
from giveway.testing import job
from guards_support import engine, refusal, why, world


def budget(options=None, **settings):
    return engine("budget", settings, options)


def hit(run, now):
    """Ask for one more container, and say whether one was killed for it."""
    kills = len(run.kills)
    ask(run, "needy", 1)
    run.step(now)
    run.until(now + 18)
    return len(run.kills) > kills


def test_by_default_there_is_no_limit():
    assert kill_times(world(budget(), job("a", runs=6), asks=6).until(30)) == [15] * 6


def test_so_many_kills_in_each_period():
    run = world(budget(kills=2, period=60), job("a", runs=6), asks=5).until(300)
    assert kill_times(run) == [15, 15, 90, 90, 165]


def test_a_period_is_an_hour_unless_given():
    run = world(budget(kills=1), job("a", runs=2), asks=2).until(30)
    code, facts = refusal(run.decision)
    assert (code, facts["owner"], facts["period"], run.decision.wake) == ("over-budget", "root.a", 3600, 3615)


def test_each_kill_stops_counting_at_its_own_time():
    run = world(budget(kills=2, period=100), job("a", runs=6), asks=1).until(18)
    assert hit(run, 30)
    ask(run, "needy", 2)
    assert (victims(run.step(60)), run.decision.wake) == ([], 115)
    assert kill_times(run.until(200)) == [15, 45, 130, 160]


def test_the_round_of_a_kill_already_wakes_the_host_for_the_end_of_its_period():
    run = world(budget(kills=1, period=30), job("a", runs=2), asks=2)
    run.step(0)
    assert (run.step(15).wake, kill_times(run)) == (45, [15])


@pytest.mark.parametrize("settings", [{"kills": 0}, {"hits": 0}, {"resource": {"slots": 0}}], ids=str)
def test_zero_allows_nothing_and_waiting_does_not_help(settings):
    decision = world(budget(**settings), job("a", runs=2), asks=1).step(0)
    assert (victims(decision), decision.wake) == ([], None)


def test_resource_counts_the_dimensions_that_it_names():
    jobs = job("gpus", "a", runs=3, size={"slots": 1, "gpu": 2}), job("plain", "a", runs=3)
    run = world(budget(resource={"gpu": 5}, period=60), *jobs, asks=6)
    assert losses(run.step(0)) == {"gpus": 2, "plain": 3}
    assert kill_times(run.until(200)) == [15] * 5 + [90]


@pytest.mark.parametrize(("kills", "slots", "taken"), [(1, 9, 1), (9, 4, 2)])
def test_the_tighter_of_two_limits_decides(kills, slots, taken):
    run = world(budget(kills=kills, resource={"slots": slots}), job("a", runs=4, size={"slots": 2}), asks=8)
    assert len(run.until(90).kills) == taken


@pytest.mark.parametrize(
    ("per", "lost"), [("queue", {"p": 1, "r": 1}), ("app", {"p": 1, "q": 1, "r": 1})], ids=["queue", "app"]
)
def test_each_leaf_or_each_app_has_a_budget_of_its_own(per, lost):
    jobs = job("p", "team.x", runs=2), job("q", "team.x", runs=2), job("r", "team.y", runs=2)
    run = world(budget(kills=1, per=per), *jobs, asks=6)
    assert losses(run.step(0)) == lost
    assert len(run.until(90).kills) == len(lost)


def test_a_queues_own_budget_and_period_hold_below_it():
    options = {"root.team": {"kills": 2}, "root.team.y": {"period": 30}}
    jobs = job("a", runs=4), job("x", "team.x", runs=4), job("y", "team.y", runs=4)
    run = world(budget(options, kills=1), *jobs, asks=12).until(120)
    times = {app: [time for time, container in run.kills if container.app == app] for app in "axy"}
    assert times == {"a": [15], "x": [15, 15], "y": [15, 15, 60, 60]}


def test_a_queues_budget_is_still_spent_when_the_app_has_ended():
    run = world(budget(kills=1), job("p", "a", runs=1), job("q", "a", runs=1), asks=1).until(18)
    run.cluster.remove(run.cluster.apps["p"])
    assert (kill_times(run), hit(run, 30)) == ([15], False)


def test_a_warning_that_ends_without_a_kill_costs_nothing():
    run = world(budget(kills=1, hits=1), job("a", runs=3), asks=1).until(6)
    end(run, *victims(run.decision))
    run.until(30)
    assert (run.running("needy"), run.kills) == (1, [])
    assert hit(run, 33)


def test_a_container_that_stops_by_itself_costs_nothing():
    run = world(budget(kills=1), job("a", runs=3), asks=3)
    run.cluster.put(attrs.evolve(run.cluster.containers["a-3"], stopping=50))
    assert victims(run.step(0)) == ["a-2"]


@pytest.mark.parametrize("limit", [{"kills": 2}, {"resource": {"slots": 2}}, {"hits": 2}], ids=str)
@pytest.mark.parametrize("confirmed", [False, True], ids=["running", "stopping"])
def test_a_slow_victim_counts_once(limit, confirmed):
    run = world(budget(**limit), job("a", runs=4), asks=1, exit_after=lambda _: 45).until(15)
    if confirmed:
        run.cluster.put(attrs.evolve(run.cluster.containers["a-4"], stopping=60))
    ask(run.until(27), "needy", 2)
    assert kill_times(run.until(120)) == [15, 45]
    assert not hit(run, 123)


@pytest.mark.parametrize("limit", [{"kills": 1}, {"hits": 1}], ids=str)
def test_a_kill_that_used_the_budget_up_stands_and_none_follows_if_it_hangs(limit):
    run = world(budget(**limit), job("a", runs=3), asks=1, exit_after=lambda _: math.inf).until(300)
    assert [(victim.container.id, victim.phase) for victim in run.decision.victims] == [("a-3", "kill")]
    assert len(run.warnings) == 1


def test_containers_that_die_together_are_one_hit_and_hits_outlast_the_period():
    run = world(budget(hits=2, period=10), job("a", runs=6), asks=3).until(30)
    assert (kill_times(run), hit(run, 100), hit(run, 1000)) == ([15] * 3, True, False)
    assert refusal(run.decision) == ("hit-too-often", {"app": "a", "hits": 2})
    assert run.decision.wake is None


def test_the_last_hit_spares_those_who_were_warned_later():
    run = world(budget(hits=1), job("a", runs=3), asks=1).until(3)
    ask(run, "needy", 2)
    assert (kill_times(run.until(90)), len(run.warnings)) == ([15], 2)


def test_hits_can_be_capped_in_one_queue_alone():
    run = world(budget({"root.team": {"hits": 1}}), job("a", runs=2), job("x", "team.x", runs=9), asks=0)
    assert [hit(run, now) for now in (0, 30, 60, 90)] == [True, True, True, False]
    assert sorted(container.app for _, container in run.kills) == ["a", "a", "x"]


@pytest.mark.parametrize("limit", [{"kills": 2}, {"hits": 2}], ids=str)
def test_a_clock_that_goes_back_refunds_nothing(limit):
    run = world(budget(**limit), job("a", runs=4), asks=0)
    assert [hit(run, now) for now in (1000, 100, 200)] == [True, True, False]


@pytest.mark.parametrize("limit", [{"kills": 3}, {"resource": {"slots": 3}}], ids=str)
@pytest.mark.parametrize(("members", "times"), [(3, [15] * 3), (4, [])])
def test_a_gang_goes_only_if_the_budget_covers_all_of_it(limit, members, times):
    run = world(budget(**limit), job("a", runs=members, gang=members), asks=1).until(90)
    assert (kill_times(run), len(run.warnings), run.decision.wake) == (times, len(times), None)


def test_a_gang_waits_until_enough_of_the_budget_is_back():
    jobs = job("gang", "a", runs=2, gang=2), job("single", "a", runs=1)
    run = world(budget(kills=2, period=60), *jobs, asks=1)
    run.cluster.put(attrs.evolve(run.cluster.containers["single-1"], started=5))
    ask(run.until(18), "needy", 1)
    assert kill_times(run.until(200)) == [15, 90, 90]


@pytest.mark.parametrize("limit", [{"kills": 2}, {"hits": 1}], ids=str)
def test_a_gangs_kill_is_seen_through_though_it_spent_the_budget(limit):
    delays = iter([0, 30])
    run = world(budget(**limit), job("a", runs=2, gang=2), asks=1, exit_after=lambda _: next(delays)).until(
        30
    )
    assert [victim.phase for victim in run.decision.victims] == ["kill"]


@pytest.mark.parametrize("limit", [{"kills": 1}, {"resource": {"slots": 1}}, {"hits": 1}], ids=str)
def test_what_is_spent_is_in_the_saved_state(limit):
    run = world(budget(**limit), job("a", runs=3), asks=1).until(30)
    restart(run)
    run.engine = budget(**limit)
    assert not hit(run, 60)
    run.state = None
    assert hit(run, 90)


def test_nothing_is_remembered_once_the_period_is_over_and_the_app_has_ended():
    run = world(budget(kills=5, hits=5, period=60), job("a", runs=1), asks=1).until(30)
    assert run.state != State()
    run.cluster.remove(run.cluster.apps["a"])
    assert run.step(75).state == State()


@pytest.mark.parametrize(
    ("settings", "options", "reason"),
    [
        ({"kills": 0}, {}, ("over-budget", "plugins.budget.kills", "plugins.budget.period")),
        (
            {"kills": 9},
            {"root.team": {"resource": {"slots": 0}}, "root.team.x": {"period": 5}},
            ("over-budget", 'queues."root.team".budget.resource', 'queues."root.team.x".budget.period'),
        ),
        ({"hits": 0}, {"root.team": {"kills": 9}}, ("hit-too-often", "plugins.budget.hits")),
        ({"hits": 0}, {"root.team": {"hits": 0}}, ("hit-too-often", 'queues."root.team".budget.hits')),
    ],
)
def test_the_reason_names_the_settings_where_they_are_written(settings, options, reason):
    assert why(world(budget(options, **settings), job("x", "team.x", runs=1), asks=1).step(0)) == reason


@pytest.mark.parametrize(
    "bad",
    [{"per": "user"}, {"period": -1}, {"kills": -1}, {"kills": 1.5}, {"resource": {"gpu": -1}}, {"hits": -1}],
    ids=str,
)
def test_a_bad_setting_is_refused_with_its_place(bad):
    (name,) = bad
    with pytest.raises(InputError, match=rf"plugins\.budget\.{name}"):
        budget(**bad)
    with pytest.raises(InputError, match=rf'"root\.a"\.budget\.{name}'):
        budget({"root.a": bad})
