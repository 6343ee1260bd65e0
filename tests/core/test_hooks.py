import pytest

from core_support import GPU, NO, QUEUES, Rounds, blind, busy, claim_of, engine, owes, plugin, victims
from giveway import Engine, Node, PluginError, Queue
from giveway.plugin import Owed, Pick, Quota, Share


def test_hooks_run_by_stage_and_then_as_listed():
    calls = []

    def spy(name, *hooks):
        return plugin(**{hook: lambda hook=hook: calls.append(f"{name}.{hook}") for hook in hooks})

    def claims(round):
        calls.append("claims")
        yield claim_of(round, selector=blind)
        calls.append(f"resumed with {[container.id for container in round.taken]}")

    hooks = "select", "guard", "queues"
    plugins = {"z": spy("z", *hooks), "owes": plugin(claims=claims), "a": spy("a", *hooks)}
    Engine(plugins, queues=QUEUES).decide(busy(), 0)
    assert calls == [
        *("z.queues", "a.queues", "z.guard", "a.guard"),
        *("claims", "z.select", "a.select", "resumed with ['c3']"),
    ]


@pytest.mark.parametrize(("pinned", "picker"), [(False, "first"), (True, "owes")])
def test_a_claim_gets_one_selector(pinned, picker):
    plugins = {
        "owes": owes(selector=blind, pinned=pinned),
        "first": plugin(select=blind),
        "second": plugin(select=blind),
    }
    assert [victim.plugin for victim in Engine(plugins, queues=QUEUES).decide(busy(), 0).victims] == [picker]


def test_a_claim_needs_a_selector():
    with pytest.raises(PluginError, match="'owes' needs a selector"):
        Engine({"owes": owes()}, queues=QUEUES).decide(busy(), 0)


def test_each_plugin_gets_the_queues_of_the_last():
    more = {
        "replace": plugin(queues=lambda now: [Queue("root.a", weight=now)]),
        "extend": plugin(queues=lambda queues: [*queues, Queue("root.b")]),
    }
    timed = engine(more=more)
    assert [timed.queues(busy(), now).quota("root.a").guarantee["gpu"] for now in (1, 3)] == [2, 3]


def test_a_plugin_that_changes_the_queues_can_ask_to_be_woken():
    by_time = plugin(queues=lambda now, wake_at: wake_at(now + 7))
    assert engine(more={"by-time": by_time}).decide(busy(0), 100).wake == 107


def test_all_wants_end_at_the_limits_of_the_queues():
    def claims(round):
        wants = round.all_wants(round.cluster.apps["needy"])
        yield from (Owed(want.app, want.request.size * want.count) for want in wants)

    limited = Engine({"all": plugin(claims=claims)}, queues={**QUEUES, "root.a": {"limit": {"gpu": 2}}})
    assert limited.decide(busy(3), 0).owed == (Owed("needy", GPU * 2),)


def test_a_trial_is_checked_again_once_more_is_taken():
    def stale(round, claim):
        trials = [round.trial(), round.trial()]
        for trial, name in zip(trials, ["c3", "c2"], strict=True):
            assert trial.add(round.cluster.containers[name]) is None
        return [Pick(trial.victims, NO) for trial in trials]

    one_at_most = owes(selector=stale, rule=lambda container, taken: NO if taken else None)
    with pytest.raises(PluginError, match="'c2' may not go"):
        Engine({"owes": one_at_most}, queues=QUEUES).decide(busy(2), 0)


def test_the_entitlement_is_asked_for_quotas_only_when_something_changed():
    asked = []

    def quotas(totals):
        asked.append(totals[""]["gpu"])
        return {("root.a", ""): Quota(totals[""])}

    own, cluster = Engine({"own": plugin(claims=lambda: None, quotas=quotas)}, queues=QUEUES), busy()
    own.decide(cluster, 0)
    own.decide(cluster, 1)
    cluster.put(Node("n2", GPU))
    assert own.queues(cluster, 2).quota("root.a").guarantee == {"gpu": 5}
    assert asked == [4, 5]


def test_the_last_share_of_a_queue_stands():
    shares = plugin(claims=lambda: [Share("root.a", "", GPU), Share("root.a", "", GPU * 2)])
    plain = Engine({"shares": shares}, queues=QUEUES).decide(busy(), 0).to_plain()
    assert plain["shares"] == [{"queue": "root.a", "partition": "", "due": {"gpu": 2}}]


def test_guards_and_the_host_can_each_veto():
    guard = plugin(guard=lambda: lambda container, taken: NO if container.id == "c3" else None)
    decision = engine(more={"guard": guard}).decide(busy(), 0, rule=lambda c, _: NO if c.id == "c2" else None)
    assert list(victims(decision)) == ["c1"]


def test_a_rule_sees_what_is_taken_before():
    def two_at_most(container, taken):
        assert taken.app_usage("hog").used == GPU * len(taken)
        return NO if len(taken) >= 2 else None

    assert list(victims(engine().decide(busy(4), 0, rule=two_at_most))) == ["c3", "c2"]


def test_each_plugin_has_a_memory_of_its_own():
    def counter(step):
        return plugin(guard=lambda memory: memory.update(count=memory.get("count", 0) + step))

    rounds = Rounds(engine(more={"ones": counter(1), "tens": counter(10)}), busy())
    rounds.at(0)
    assert rounds.at(1).state.to_plain()["memories"] == {"ones": {"count": 2}, "tens": {"count": 20}}
