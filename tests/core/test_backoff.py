"""The back-off, against an entitlement that loops on purpose: any app that asks may take from any other."""

import pickle
from itertools import pairwise

import pytest

from core_support import BECAUSE, NO, codes, plugin, through_json
from giveway import App, Engine, InputError, Node, State
from giveway.plugin import Claim, Pick, Source, Terms
from giveway.testing import Run, cluster_of, job

HOUR, DAY = 3600, 86400


def with_places(round, claim):
    def find(trial, want):
        found = next(trial.victim_sets("n1", trial.candidates("n1")), None)
        return found if found and found.place(want, "n1") else None

    for _, trial in round.make_room(claim, find, rank=lambda container: container.id):
        yield Pick(trial.victims, BECAUSE, trial.places)


def with_a_claimant(round, claim):
    """Name the claimant but no place, and take no notice of the claim's wants."""
    claimant = claim.kind
    for container in round.cluster.containers_on("n1"):
        if round.trial().add(container) is None:
            yield Pick([container], BECAUSE, claimant=claimant)


def looping(select=with_places, turn=0, terms=Terms(), **settings):  # noqa: B008
    """Return an engine under which a container may go once it has run for a `turn`."""

    def claims(round):
        def has_had_its_turn(container, taken):
            return None if round.now - container.started >= turn else NO

        apps = round.cluster.apps
        for name in sorted(apps):
            if wants := round.all_wants(apps[name]):
                sources = [Source(sorted(apps.keys() - {name}))]
                yield Claim(name, wants, sources, rule=has_had_its_turn, terms=terms, selector=select)

    return Engine({"loop": plugin(claims=claims)}, queues={"root.a": {}}, **settings)


def loop_of(engine, size=1):
    """`first` runs and `second` asks. There is room for one of them."""
    return Run(engine, cluster_of(size, job("first", "a", runs=size), job("second", "a", asks=size)))


def kill_rounds(run):
    return sorted({time for time, _ in run.kills})


def waits(run, app):
    """Return the time from each kill of an app to the first warning that is given for it."""
    kills = sorted({time for time, container in run.kills if container.app == app})
    warnings = [time for time, container in run.warnings if container.app != app]
    return [min(each for each in warnings if each >= kill) - kill for kill in kills if kill <= max(warnings)]


def backing_off(**settings):
    """Return a run in which `second` has just been killed for the second time, at 75 s."""
    return loop_of(looping(hold=5, **settings)).until(80, every=DAY)


@pytest.mark.parametrize("select", [with_places, with_a_claimant])
@pytest.mark.parametrize("size", [1, 4])
def test_an_app_claims_again_at_once_and_then_after_waits_that_double(select, size):
    run = loop_of(looping(select, hold=5, backoff=100), size).until(3000, every=DAY)
    assert waits(run, "second")[:5] == [5, 100, 200, 400, 800]


def test_the_wait_has_a_reason_and_wakes_the_host():
    decision = backing_off().decision
    (waiting,) = decision.waiting
    assert (waiting.app, waiting.reason.code, decision.wake) == ("second", "backing-off", 375)
    assert [setting.name for setting in waiting.reason.settings] == ["backoff"]


def test_the_wait_ends_on_time():
    run = backing_off()
    assert not run.step(374).victims
    assert [victim.claimant for victim in run.step(375).victims] == ["second"]


def test_an_app_that_has_stopped_asking_wakes_nobody():
    run = backing_off()
    run.cluster.put(App("second", "root.a"))
    assert run.step(85).wake is None


def test_an_app_that_backs_off_starts_on_idle_room():
    run = backing_off()
    run.cluster.put(Node("n2", {"slots": 1}))
    assert [start.app for start in run.step(85).starts] == ["second"]


def test_other_apps_claim_while_one_backs_off():
    run = backing_off()
    run.cluster.put(*job("third", "a", asks=1))
    assert [victim.claimant for victim in run.step(85).victims] == ["third"]


def test_an_app_is_remembered_while_the_host_does_not_list_it():
    run = backing_off()
    second = run.cluster.apps["second"]
    run.cluster.remove(second)
    run.step(85)
    run.cluster.put(second)
    assert codes(run.step(90)) == {"second": "backing-off"}


def test_a_clock_that_goes_back_does_not_lengthen_the_wait():
    run = backing_off(turn=-DAY)
    assert [run.step(now).wake for now in (-5000, -4900)] == [-4700, -4700]


@pytest.mark.parametrize(("calm", "wait"), [(600, 600), (2 * HOUR, 5)], ids=["short", "long"])
def test_only_a_long_undisturbed_run_is_forgiven(calm, wait):
    run = backing_off()
    run.until(390, every=DAY)
    assert run.running("second") == 1
    first = run.cluster.apps["first"]
    run.cluster.put(App("first", "root.a"))
    run.until(390 + calm, every=600)
    run.cluster.put(first)
    assert waits(run.until(390 + calm + 1500, every=600), "second")[2] == wait


def test_nothing_is_kept_of_apps_that_ended_long_ago():
    run = backing_off()
    run.cluster = cluster_of(1)
    assert run.step(DAY).state == State()


def test_with_0_no_app_waits_and_nothing_is_saved():
    run = loop_of(looping(hold=5, backoff=0)).until(150, every=DAY)
    assert kill_rounds(run) == list(range(15, 151, 20))
    assert not run.state.to_plain().get("backoffs")


def test_turning_it_off_ends_a_wait_that_has_begun():
    run = backing_off()
    run.engine = looping(backoff=0)
    assert [victim.claimant for victim in run.step(85).victims] == ["second"]


@pytest.mark.parametrize("copy", [through_json, lambda state: pickle.loads(pickle.dumps(state))])
def test_a_restart_after_every_round_changes_nothing(copy):
    unbroken, restarted = loop_of(looping()), loop_of(looping())
    for now in range(0, 1200, 30):
        assert restarted.step(now) == unbroken.step(now)
        restarted.state = copy(restarted.state)
    assert "backing-off" in codes(restarted.decision).values()


def test_a_state_without_records_of_it_opens_and_no_app_waits():
    run = backing_off()
    saved = run.state.to_plain()
    del saved["backoffs"]
    run.state = State.from_plain(saved)
    assert [victim.claimant for victim in run.step(85).victims] == ["second"]


@pytest.mark.parametrize("value", [-1, float("nan"), float("inf"), "300", True])
def test_a_bad_value_is_refused_by_name(value):
    with pytest.raises(InputError, match=r"^backoff: expected"):
        looping(backoff=value)
    with pytest.raises(InputError, match=r"^backoff: expected"):
        Engine.from_plain({"version": 1, "backoff": value})


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"select": with_a_claimant},
        {"select": with_a_claimant, "terms": Terms(firm=False)},
        {"grace": 0},
        {"grace": 2400},
        {"turn": 1800},
    ],
    ids=["places", "a claimant", "not firm", "no grace", "long grace", "half-hour turns"],
)
def test_a_loop_makes_under_30_rounds_of_kills_in_a_day(settings):
    run = loop_of(looping(**settings)).until(DAY, every=1200)
    assert 10 < len(kill_rounds(run)) < 30


def test_a_loop_of_three_apps_makes_under_30_rounds_of_kills_in_a_day():
    run = loop_of(looping())
    run.cluster.put(*job("third", "a", asks=1))
    assert 10 < len(kill_rounds(run.until(DAY, every=1200))) < 30


def test_a_loop_makes_under_30_rounds_of_kills_in_a_day_of_slow_rounds():
    run = loop_of(looping(hold=HOUR))
    for now in range(0, DAY, 600):
        run.step(now)
    assert 10 < len(kill_rounds(run)) < 30


def test_turns_that_are_hours_apart_are_not_slowed():
    rounds = kill_rounds(loop_of(looping(turn=2 * HOUR)).until(2 * DAY, every=HOUR))
    assert len(rounds) > 20
    assert {later - earlier for earlier, later in pairwise(rounds)} == {2 * HOUR + 75}
