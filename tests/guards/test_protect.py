import attrs
import pytest

from clusters import kill_times, losses, victims
from giveway.testing import job
from guards_support import engine, refusal, why, world

PROTECTED = {"protected": "true"}


def label(run, container):
    run.cluster.put(attrs.evolve(run.cluster.containers[container], labels=PROTECTED))


@pytest.mark.parametrize(
    ("settings", "labels", "is_safe"),
    [
        ({}, {}, False),
        ({}, {"protected": "true"}, True),
        ({}, {"protected": ""}, True),
        ({}, {"protected": "false"}, False),
        ({}, {"protected": "False"}, False),
        ({"label": "tier"}, {"tier": "gold"}, True),
        ({"label": "tier"}, {"protected": "true"}, False),
        ({"label": "tier", "value": "gold"}, {"tier": "gold"}, True),
        ({"label": "tier", "value": "gold"}, {"tier": "tin"}, False),
        ({"label": "evict", "value": "false"}, {"evict": "false"}, True),
        ({"label": ""}, {"": "true", "protected": "true"}, False),
    ],
)
def test_which_labels_protect_an_app(settings, labels, is_safe):
    run = world(engine("protect", settings), job("a", runs=2, labels=labels), asks=2).until(60)
    assert kill_times(run) == ([] if is_safe else [15, 15])


def test_a_label_on_a_container_protects_that_one_alone():
    run = world(engine("protect"), job("a", runs=3), asks=3)
    label(run, "a-2")
    assert victims(run.step(0)) == ["a-3", "a-1"]


def test_a_label_given_after_the_warning_spares_and_another_gets_a_full_wait():
    run = world(engine("protect"), job("a", runs=2), asks=1).until(12)
    assert victims(run.decision) == ["a-2"]
    label(run, "a-2")
    assert [(time, container.id) for time, container in run.until(60).kills] == [(30, "a-1")]


def test_one_protected_member_keeps_its_gang():
    run = world(engine("protect"), job("a", runs=3, gang=3), asks=1)
    label(run, "a-1")
    assert victims(run.step(0)) == []
    assert refusal(run.decision) == ("protected", {"owner": "a-1", "label": "protected"})


def test_a_subtree_can_have_its_own_value_and_a_leaf_no_protection():
    options = {"root.team": {"value": "gold"}, "root.team.y": {"label": ""}}
    jobs = [
        job(f"{queue}-{value}", queue, runs=1, labels={"protected": value})
        for queue in ("a", "team.x", "team.y")
        for value in ("gold", "tin")
    ]
    decision = world(engine("protect", {}, options), *jobs, asks=6).step(0)
    assert set(losses(decision)) == {"team.x-tin", "team.y-gold", "team.y-tin"}


@pytest.mark.parametrize(
    ("options", "key"),
    [
        ({"root.team": {"value": "true"}}, "plugins.protect.label"),
        ({"root.team": {"label": "keep"}}, 'queues."root.team".protect.label'),
        ({"root.team.x": {"label": "protected"}}, 'queues."root.team.x".protect.label'),
    ],
)
def test_the_reason_names_the_setting_where_it_is_written(options, key):
    app = job("x", "team.x", runs=1, labels={**PROTECTED, "keep": "true"})
    assert why(world(engine("protect", {}, options), app, asks=1).step(0)) == ("protected", key)
