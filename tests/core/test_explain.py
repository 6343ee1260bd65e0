"""`giveway.explain`, for a host whose plugins are objects that are not installed."""

import json
import pickle

import attrs
import pytest

from core_support import GPU, NO, QUEUES, blind, busy, claim_of, engine, placing, plugin
from giveway import App, Cluster, Container, Engine, InputError, Node, Reason, Request, Setting
from giveway.explain import diff, why
from giveway.plugin import Share, Waiting, hookimpl, setting


@attrs.frozen(eq=False)
class Switched:
    """Owes root.a what it asks for, once it is `on` and that queue is `served`."""

    on: bool = setting(False, "Whether to claim at all.")
    served: bool = setting(True, "Whether to claim for a queue.", scope="queue")

    @hookimpl
    def giveway_claims(self, round):
        if not self.on:
            yield waits("off", Setting("on", "switched", worth_trying=True))
        elif not round.queues.options(self, "root.a").served:
            yield waits("not-served", Setting("served", "switched", "root.a", worth_trying=True))
        else:
            yield claim_of(round)


@attrs.frozen(eq=False)
class WithinGuarantee:
    """Owes root.a what it asks for, if it has any guarantee in the partition `big`."""

    @hookimpl
    def giveway_claims(self, round):
        if round.queues.quota("root.a", "big").guarantee.get("gpu"):
            yield claim_of(round)
        else:
            yield waits("no-guarantee", Setting("guarantee", queue="root.a", partition="big"))


def waits(code, *settings):
    return Waiting("needy", Reason(code, "it has to wait", settings=settings))


def switched(queues=QUEUES, **settings):
    return Engine({"switched": Switched(), "select": plugin(select=placing)}, queues=queues, **settings)


def advised(explanation):
    [finding] = explanation.findings
    return [{change.key: change.value for change in advice.changes} for advice in finding.advice]


def test_a_waiting_app_gets_its_reason_and_a_change_to_a_plugin_object():
    explanation = why(switched(), busy(), 0, "needy")
    assert explanation.findings[0].reason.code == "off"
    assert advised(explanation) == [{"plugins.switched.on": True}]


def test_an_obstacle_behind_another_gets_both_changes():
    queues = {"root.a": {"switched": {"served": False}}, "root.b": {}}
    assert advised(why(switched(queues), busy(), 0, "needy")) == [
        {"plugins.switched.on": True, 'queues."root.a".switched.served': True}
    ]


def test_a_guarantee_is_changed_in_the_partition_of_the_request():
    apps = [App("hog", "root.b"), App("needy", "root.a", [Request(GPU, partition="big")])]
    cluster = Cluster([Node("n1", GPU, partition="big")], apps, [Container("c", "hog", "n1", GPU)])
    queues = {"root.a": {"guarantee": "0%"}, "root.b": {}}
    host = Engine({"owes": WithinGuarantee(), "select": plugin(select=placing)}, queues=queues)
    assert advised(why(host, cluster, 0, "needy")) == [{'queues."root.a".partitions.big.guarantee': GPU}]


def test_a_victim_is_told_what_gives_it_time_and_what_spares_it():
    explanation = why(engine(grace=100), busy(), 0, "c3")
    assert explanation.app == "hog"
    assert advised(explanation) == [{"grace": 400}, {'queues."root.b".preemptable': False}]


def test_the_saved_state_is_used():
    host, cluster = engine(grace=100), busy()
    state = host.decide(cluster, 0).state
    assert "in 40 s" in why(host, cluster, 60, "c3", state).findings[0].verdict
    assert "in 100 s" in why(host, cluster, 60, "c3").findings[0].verdict


@pytest.mark.parametrize("veto", [{"fits": lambda app, request, node: NO}, {"rule": lambda *_: NO}])
def test_a_change_that_the_host_would_veto_is_not_advised(veto):
    assert advised(why(switched(), busy(), 0, "needy", **veto)) == []


def test_the_round_that_is_explained_has_the_hosts_rule():
    assert why(engine(), busy(), 0, "c3").findings[0].reason is not None
    assert why(engine(), busy(), 0, "c3", rule=lambda *_: NO).findings[0].reason is None


def test_trial_rounds_keep_the_engines_other_settings():
    seen = []
    spy = plugin(guard=lambda round: seen.append(tuple(round.dimensions)))
    cluster = busy()
    cluster.put(Node("n1", {"gpu": 4, "memory": 1}))
    host = Engine({**switched().plugins, "spy": spy}, queues=QUEUES, dimensions=["gpu"])
    assert advised(why(host, cluster, 0, "needy"))
    assert len(seen) > 1
    assert set(seen) == {("gpu",)}


@pytest.mark.parametrize(
    "suggestion",
    [
        Setting("unknown", worth_trying=1),
        Setting("grace", worth_trying=-1),
        Setting("on", "absent", worth_trying=True),
        Setting("on", "owes", worth_trying=True),
        Setting("on", "owes", "root.a", worth_trying=True),
    ],
    ids=str,
)
def test_a_suggestion_that_cannot_be_applied_is_left_out(suggestion):
    host = Engine({"owes": plugin(claims=lambda: [waits("off", suggestion)])}, queues=QUEUES)
    assert advised(why(host, busy(), 0, "needy")) == []


def test_nothing_that_is_passed_in_changes():
    host = switched({"root.a": {"switched": {"served": False}}, "root.b": {}})
    cluster = busy()
    before = host.decide(cluster, 0)
    saved = json.dumps([host.to_plain(), before.state.to_plain()])
    assert advised(why(host, cluster, 0, "needy", before.state))
    assert json.dumps([host.to_plain(), before.state.to_plain()]) == saved
    assert host.decide(cluster, 0) == before


def test_a_host_with_its_own_format_names_and_applies_the_changes():
    def engine_for(changes):
        assert [(change.key, change.text) for change in changes] == [("ENABLED", "yes")]
        return engine(blind)

    own = {"name_change": lambda setting, value: ("ENABLED", "yes"), "engine_for": engine_for}
    [finding] = why(switched(), busy(), 0, "needy", **own).to_plain(lambda setting: ["ENABLED"])["findings"]
    assert (finding["settings"], finding["advice"][0]["set"]) == (["ENABLED"], {"ENABLED": "yes"})
    assert advised(why(switched(), busy(), 0, "needy", name_change=lambda setting, value: None)) == []


def test_the_steps_lead_from_the_cluster_to_the_container():
    steps = why(engine(), busy(), 0, "c0").steps
    assert [(step.level, step.name, step.figures["used"]) for step in steps] == [
        ("cluster", "root", GPU * 4),
        ("queue", "root.b", GPU * 4),
        ("app", "hog", GPU * 4),
        ("container", "c0", GPU),
    ]


def test_an_unknown_subject_is_refused():
    with pytest.raises(InputError, match="did you mean 'needy'"):
        why(engine(), busy(), 0, "neddy")


def test_an_explanation_is_a_value_that_can_be_read():
    explanation = why(switched(), busy(), 0, "needy")
    assert {pickle.loads(pickle.dumps(explanation))} == {why(switched(), busy(), 0, "needy")}
    assert str(explanation).splitlines()[:4] == [
        "Nothing is preempted for needy.",
        "  off: it has to wait",
        "  With plugins.switched.on = true, 1 container of hog would be warned.",
        "cluster: capacity gpu=4; used gpu=4; waiting gpu=1",
    ]


def test_diff_pairs_the_rows_that_differ():
    before, after = switched().decide(busy(), 0), engine().decide(busy(), 0)
    found = diff(before, after)
    assert [(each.key, each.before, each.after) for each in found.victims] == [
        (("c3",), None, *after.victims)
    ]
    assert found.to_plain()["waiting"] == [
        {"app": "needy", "before": before.to_plain()["waiting"][0], "after": None}
    ]
    assert str(found).splitlines() == [
        "container c3: not a victim -> warned (kill at 15)",
        "app needy: waits (off) -> not left waiting",
    ]


def test_diff_sees_another_time_or_share_but_not_another_claimant():
    before = attrs.evolve(engine().decide(busy(), 0), shares=[Share("root.a", "", GPU)])
    [victim] = before.victims
    assert not diff(before, attrs.evolve(before, victims=[attrs.evolve(victim, claimant="other")]))
    assert diff(before, attrs.evolve(before, victims=[attrs.evolve(victim, kill_at=99)]))
    assert diff(before, attrs.evolve(before, shares=[Share("root.a", "", GPU * 2)]))


def test_each_side_of_a_diff_can_name_its_own_settings():
    found = diff(engine(grace=1).decide(busy(), 0), engine(grace=2).decide(busy(), 0))
    [row] = found.to_plain(lambda setting: ["old"], lambda setting: ["new"])["victims"]
    assert (row["before"]["settings"], row["after"]["settings"]) == (["old"], ["new"])
