"""Killable containers, and their totals through every kind of change."""

import attrs
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from capacity_support import engine
from clusters import ask, end, kill_times, percentages
from giveway import Cluster, Node, Resource
from giveway.testing import Run, cluster_of, job

HALVES = percentages(a=50, b=50)


def with_killable(asks=3, queues=HALVES, size=1):
    cluster = cluster_of(10, job("a", runs=10), job("b", asks=asks, size={"slots": size}))
    return Run(engine(queues, lazy=True), cluster).until(300, place=False)


def test_a_due_container_runs_on_and_is_not_picked_again():
    run = with_killable()
    assert [victim.phase for victim in run.decision.victims] == ["killable"] * 3
    assert not run.kills
    assert run.engine.killable(run.cluster, run.now, run.state).total == {"slots": 3}


def test_it_dies_when_a_start_needs_its_room_and_no_more_than_that():
    run = with_killable(asks=2, size=2)
    ask(run, "b", 1)
    run.until(330)
    assert (len(run.kills), run.running("b")) == (2, 1)


def test_free_room_is_used_first_and_the_killable_are_then_spared():
    run = with_killable()
    end(run, "a-1", "a-2", "a-3")
    run.until(330)
    assert (run.kills, run.running("b"), run.decision.victims) == ([], 3, ())


def test_it_does_not_die_for_a_queue_above_its_guarantee():
    run = with_killable()
    run.engine = engine(percentages(a=100, b=0), lazy=True)
    assert not run.until(330).kills


def test_it_dies_to_get_a_parent_back_under_its_limit():
    queues = {"root.p": {"guarantee": "50%", "limit": "70%"}, "root.p.a": {}, "root.b": {}}
    run = Run(engine(queues, lazy=True), cluster_of(10, job("a", "p.a", runs=10))).until(300)
    assert kill_times(run) == [15] * 3


def test_it_dies_for_a_sibling_that_a_parents_limit_holds_back():
    queues = {"root.p": {"guarantee": "40%", "limit": "40%"}, "root.p.x": {}, "root.p.y": {}, "root.q": {}}
    cluster = cluster_of(10, job("x", "p.x", runs=4), job("y", "p.y", asks=4))
    run = Run(engine(queues, lazy=True), cluster).until(300)
    assert (run.running("x"), run.running("y"), len(run.kills)) == (2, 2, 2)


LEAVES = ["root.p.x", "root.p.y", "root.q"]
PARTITIONS = ["", "big"]


@settings(max_examples=25, stateful_step_count=25, derandomize=True, deadline=None)
class Killable(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.cluster = Cluster([Node("n1", {"slots": 6}), Node("n2", {"slots": 6})])
        self.cluster.put(*job("x", "p.x", runs=6), *job("y", "p.y", runs=6, on="n2"), *job("q", asks=8))
        self.queues = {leaf: {} for leaf in LEAVES}
        self.now, self.state = 0, None
        self.replace_the_tree("root.q", 1, True)
        self.decide()
        self.decide()
        assert len(self.killable) == 6

    @rule()
    def decide(self):
        self.now += 15
        decision = self.engine.decide(self.cluster, self.now, self.state)
        self.state = decision.state
        self.killable = {victim.container.id for victim in decision.victims if victim.phase == "killable"}

    @precondition(lambda self: self.cluster.containers)
    @rule(data=st.data(), slots=st.integers(0, 3))
    def end_or_resize(self, data, slots):
        container = self.cluster.containers[data.draw(st.sampled_from(sorted(self.cluster.containers)))]
        if slots:
            self.cluster.put(attrs.evolve(container, size={"slots": slots}))
        else:
            self.cluster.remove(container)

    @rule(app=st.sampled_from("xy"), leaf=st.sampled_from(LEAVES))
    def move(self, app, leaf):
        self.cluster.put(attrs.evolve(self.cluster.apps[app], queue=leaf))

    @rule(node=st.sampled_from(["n1", "n2"]), partition=st.sampled_from(PARTITIONS))
    def relabel(self, node, partition):
        self.cluster.put(attrs.evolve(self.cluster.nodes[node], partition=partition))

    @rule(leaf=st.sampled_from(LEAVES), weight=st.integers(1, 3), preemptable=st.booleans())
    def replace_the_tree(self, leaf, weight, preemptable):
        self.queues[leaf] = {"weight": weight, "preemptable": preemptable}
        self.engine = engine(self.queues, lazy=True)

    @invariant()
    def sums_equal_a_recount(self):
        for queue in ["root", "root.p", *LEAVES]:
            for partition in [None, *PARTITIONS]:
                recount = [
                    container
                    for name, container in sorted(self.cluster.containers.items())
                    if name in self.killable
                    and (leaf := self.cluster.apps[container.app].queue).startswith(queue)
                    and self.queues[leaf].get("preemptable", True)
                    and partition in (None, self.cluster.nodes[container.node].partition)
                ]
                answer = self.engine.killable(self.cluster, self.now, self.state, queue, partition)
                assert list(answer.containers) == recount
                assert answer.total == Resource.sum(container.size for container in recount)


TestKillable = Killable.TestCase
