from itertools import product

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from core_support import GPU, busy
from giveway import App, Cluster, Container, InputError, Node, Request, Resource, Snapshot

NODES, APPS, USERS, PARTITIONS = ["n1", "n2"], ["a1", "a2"], ["u1", "u2"], ["", "big"]
LEAVES = ["root.a.x", "root.b"]
one_of = st.sampled_from
sizes = one_of([{}, {"gpu": 1}, {"gpu": 3, "memory": 2}])
nodes = st.builds(Node, one_of(NODES), sizes, partition=one_of(PARTITIONS), schedulable=st.booleans())
requests = st.builds(Request, sizes, st.integers(0, 2), partition=one_of(PARTITIONS))
apps = st.builds(App, one_of(APPS), one_of(LEAVES), st.lists(requests, max_size=2), user=one_of(USERS))
containers = st.builds(
    Container,
    one_of(["c1", "c2", "c3"]),
    one_of(APPS),
    one_of(NODES),
    sizes,
    master=st.booleans(),
    reserved=st.booleans(),
    stopping=one_of([None, 5]),
)


class LedgerAgainstRecount(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.nodes = {"n1": Node("n1", GPU)}
        self.apps = {"a1": App("a1", "root.b", user="u1")}
        self.containers = {"c1": Container("c1", "a1", "n1", GPU)}
        self.cluster = Cluster(self.nodes.values(), self.apps.values(), self.containers.values())

    def table_of(self, value):
        return {Node: self.nodes, App: self.apps, Container: self.containers}[type(value)]

    @rule(values=st.lists(nodes | apps | containers, min_size=1, max_size=3))
    def put(self, values):
        known = {*self.nodes, *self.apps, *(value.id for value in values)}
        orphan = any(
            isinstance(value, Container) and not {value.app, value.node} <= known for value in values
        )
        if orphan or len({value.id for value in values}) < len(values):
            with pytest.raises(InputError):
                self.cluster.put(*values)
            return
        self.cluster.put(*values)
        for value in values:
            self.table_of(value)[value.id] = value

    @rule(values=st.lists(nodes | apps | containers, min_size=1, max_size=2))
    def remove(self, values):
        self.cluster.remove(*values)
        for value in values:
            self.table_of(value).pop(value.id, None)
        self.containers = {
            c.id: c for c in self.containers.values() if c.app in self.apps and c.node in self.nodes
        }

    @invariant()
    def indexes_agree(self):
        cluster, everything = self.cluster, self.containers.values()
        assert (cluster.nodes, cluster.apps, cluster.containers) == (self.nodes, self.apps, self.containers)
        assert cluster.reservations == {c.id: c for c in everything if c.reserved}
        assert cluster.asking == {a.id: a for a in self.apps.values() if any(r.count for r in a.requests)}
        for app in APPS:
            assert set(cluster.containers_of(app)) == {c for c in everything if c.app == app}
        for leaf in LEAVES:
            assert set(cluster.apps_in(leaf)) == {app for app in self.apps.values() if app.queue == leaf}
        for node in self.nodes.values():
            here = {c for c in everything if c.node == node.id}
            assert set(cluster.containers_on(node.id)) == here
            assert cluster.free(node.id) == node.capacity - Resource.sum(
                c.size for c in here if not c.reserved
            )
        for partition in PARTITIONS:
            members = {node for node in self.nodes.values() if node.partition == partition}
            assert set(cluster.nodes_in(partition)) == members
            idle = (cluster.free(node.id).positive() for node in members if not node.schedulable)
            capacity = (
                Resource.sum(node.capacity for node in members) - Resource.sum(idle) if members else None
            )
            assert cluster.partitions.get(partition) == capacity

    @invariant()
    def totals_agree(self):
        cluster, apps = self.cluster, self.apps.values()
        for partition in PARTITIONS:
            for name in APPS:
                self.recount(cluster.app_usage(name, partition), partition, [a for a in apps if a.id == name])
            for queue in ["root", "root.a", *LEAVES]:
                owners = [app for app in apps if app.queue.startswith(queue)]
                self.recount(cluster.queue_usage(queue, partition), partition, owners)
            for leaf, user in product(LEAVES, USERS):
                owners = [app for app in apps if (app.queue, app.user) == (leaf, user)]
                self.recount(cluster.user_usage(leaf, user, partition), partition, owners)

    def recount(self, usage, partition, owners):
        counted = [
            c
            for c in self.containers.values()
            if self.apps[c.app] in owners and self.nodes[c.node].partition == partition
        ]
        asked = [r.size * r.count for app in owners for r in app.requests if r.partition == partition]
        assert usage.used == Resource.sum(c.size for c in counted if not c.reserved)
        assert usage.masters == Resource.sum(c.size for c in counted if c.master and not c.reserved)
        assert usage.reserved == Resource.sum(c.size for c in counted if c.reserved)
        assert usage.asked == Resource.sum(asked)


TestLedger = LedgerAgainstRecount.TestCase
TestLedger.settings = settings(derandomize=True, max_examples=25, stateful_step_count=20, deadline=None)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (Container("x", "hogg", "n1", GPU), "unknown app 'hogg'; did you mean 'hog'?"),
        (Container("x", "hog", "elsewhere", GPU), "unknown node 'elsewhere'; there are: n1, n2"),
        (Node("n2", {}), "nodes[1].id: the id 'n2' is already that of nodes[0]"),
        ("n3", "expected a Node, an App or a Container, found 'n3'"),
    ],
)
def test_a_bad_update_is_refused_whole(bad, message):
    cluster = busy()
    with pytest.raises(InputError) as caught:
        cluster.put(Node("n2", GPU), App("hog", "root.a"), bad)
    assert message in str(caught.value)
    assert Snapshot(cluster).to_plain() == Snapshot(busy()).to_plain()


def test_a_node_may_be_overfull():
    cluster = busy()
    cluster.put(Node("n1", GPU))
    assert cluster.free("n1") == {"gpu": -3}
