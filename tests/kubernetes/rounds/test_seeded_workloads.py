"""On seeded clusters, workloads of every kind meet pools, volumes, affinities, budgets and guards."""

import random
import re

import pytest

import kube_hardware as hw
from kube_rounds import Rounds
from kube_seeded import PLUGINS, add_workloads


@pytest.mark.parametrize("seed", range(8))
def test_gangs_stay_whole_and_nobody_gives_way_in_vain(seed):
    rng = random.Random(seed)
    nodes = [hw.host(f"n{i}", rng.choice([2, 4]), rng.choice("ew"), pool=rng.choice("xy")) for i in range(5)]
    rounds = Rounds(
        [*nodes, hw.host("c", 0, "e", pool="c")],
        partition_by=rng.choice([None, "pool", "pool"]),
        plugins=rng.choice(PLUGINS) + "\n[plugins.protect]",
        b=rng.choice([50, 90]),
    )
    rounds.budget({"budgeted": ""})
    gangs, claimants, started = list(add_workloads(rng, rounds, "team-a", 8)), set(), set()
    for step in range(9):
        if step == 2:
            gangs += add_workloads(rng, rounds, "team-b", 3)
        rounds.round(after=30)
        rounds.stop(*(name for name in rounds.running if name.partition("-")[0] in rounds.suspended))
        assert all(gang <= rounds.running or not gang & rounds.running for gang in gangs)
        assert rounds.gated <= rounds.events("Waiting").keys()
        for name in rounds.stopping:
            assert "protected" not in rounds.pods[name]["metadata"]["labels"]
        claimants |= {
            re.search(r"for [\w-]+/\w+/(\w+)", note)[1] for note in rounds.events("GaveWay").values()
        }
        started |= {name.partition("-")[0] for name in rounds.running}
        rounds.exit()
    assert not rounds.warned and claimants <= started
