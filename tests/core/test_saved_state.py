import pickle

from hypothesis import given, settings
from hypothesis import strategies as st

from core_support import GPU, Rounds, blind, busy, change, end, engine, needy, placing, through_json
from giveway import Cluster, Container
from giveway.plugin import Terms

events = st.sampled_from(["nothing", "ask", "exit", "stop", "start"])
steps = st.lists(st.tuples(events, st.integers(0, 3), st.sampled_from([-5, 1, 15, 70])), max_size=10)


def happen(cluster, event, number, now):
    name = f"c{number}"
    if event == "ask":
        cluster.put(needy(number))
    elif event == "start" and name not in cluster.containers:
        cluster.put(Container(name, "needy" if number % 2 else "hog", "n1", GPU, started=now))
    elif event == "exit" and name in cluster.containers:
        end(cluster, name)
    elif event == "stop" and name in cluster.containers:
        change(cluster, name, stopping=now + 5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.sampled_from([blind, placing]), st.booleans(), steps)
def test_neither_saving_the_state_nor_rebuilding_the_cluster_changes_a_decision(select, firm, steps):
    cluster, now = busy(2), 100
    rounds = Rounds(engine(select, Terms(firm=firm)), cluster)
    for event, number, seconds in steps:
        happen(cluster, event, number, now := now + seconds)
        tables = cluster.nodes, cluster.apps, cluster.containers
        backwards = Cluster(*(list(table.values())[::-1] for table in tables))
        assert rounds.engine.decide(backwards, now, rounds.state) == rounds.at(now)
        assert through_json(rounds.state) == rounds.state


def test_a_decision_can_be_sent_to_another_process():
    decision = engine(placing).decide(busy(), 0)
    assert pickle.loads(pickle.dumps(decision)) == decision
