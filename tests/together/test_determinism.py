"""The same input gives the same decision: in any order, in any process, and after a restart."""

import json
import os
import random
import subprocess
import sys

import pytest

from clusters import random_cluster
from giveway import Cluster, Engine, State

pytestmark = pytest.mark.thorough

HADOOP = {"hadoop_rounding": True, "firm": False, "overpick": True, "budget": 0.5, "min_user_percent": 50}
POLICIES = {
    "own": {"capacity": {}, "fifo": {}},
    "balance": {"capacity": {"balance": True, "balance_wait": 20, "order": "fair"}, "fifo": {}},
    "fair": {"fair": {"fair_timeout": 5}},
    "fair per app": {"fair": {"per_app": True, "cool_down": 29, "reuse_surplus": False}},
    "fair with fifo": {"fair": {}, "fifo": {}},
    "leastloss": {"capacity": {}, "leastloss": {}, "budget": {"kills": 3, "hits": 2}},
    "newest": {"fair": {}, "newest": {}, "min-runtime": {"seconds": 20}},
    "hadoop": {"capacity": {**HADOOP, "balance": True}, "fifo": {}},
}
SEEDS = range(24)


def history(policy, seed, *, shuffle=None, restart=False, explain=True):
    """Run some rounds, killing what is due, and return everything that the engine said."""
    queues, *values = random_cluster(seed, gangs=True)
    if shuffle:
        queues = dict(shuffle.sample(sorted(queues.items()), len(queues)))
        values = [shuffle.sample(each, len(each)) for each in values]
    engine, cluster, state, said = Engine(POLICIES[policy], queues=queues), Cluster(*values), None, []
    if restart:
        engine = Engine.from_plain(json.loads(json.dumps(engine.to_plain())))
    for now in (0, 9, 15, 21, 80):
        decision = engine.step(cluster, now, state, explain=explain)
        state = decision.state
        started = [each.id + each.node for start in decision.starts for each in cluster.start(start, now)]
        said.append([decision.to_plain(), state.to_plain(), started])
        cluster.remove(*(victim.container for victim in decision.victims if victim.phase == "kill"))
        if restart:
            state = State.from_plain(json.loads(json.dumps(state.to_plain())))
    return said


def everything():
    return json.dumps([history(policy, seed) for policy in POLICIES for seed in SEEDS[:8]])


@pytest.mark.parametrize("policy", POLICIES)
def test_the_random_clusters_have_victims(policy):
    assert sum(bool(history(policy, seed)[1][0]["victims"]) for seed in SEEDS) >= 4


@pytest.mark.parametrize("policy", POLICIES)
def test_the_order_of_the_input_does_not_matter(policy):
    for seed in SEEDS:
        assert history(policy, seed, shuffle=random.Random(seed)) == history(policy, seed), seed


@pytest.mark.parametrize("policy", POLICIES)
def test_saving_and_restoring_between_rounds_changes_nothing(policy):
    for seed in SEEDS[:12]:
        assert history(policy, seed, restart=True) == history(policy, seed), seed


@pytest.mark.parametrize("policy", POLICIES)
def test_doing_without_explanations_changes_no_action(policy):
    def actions(said):
        return [(plan["victims"], plan["wake"], state, started) for plan, state, started in said]

    for seed in SEEDS:
        assert actions(history(policy, seed, explain=False)) == actions(history(policy, seed)), seed


def test_the_hash_seed_does_not_matter():
    program = f"import runpy; print(runpy.run_path({__file__!r})['everything']())"
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "PYTHONHASHSEED": "4242"}
    other = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, check=True)
    assert other.stdout.decode().strip() == everything()
