"""Every pairing keeps the laws on a quick sample of clusters. `tox -e laws` tries many more."""

import pytest

from laws_clusters import world_of
from laws_host import PAIRINGS, closed_loop, one_round
from laws_show import show_loop, show_round


def sample(pairing, count):
    """Return seeds that differ from pairing to pairing, so that together they cover more clusters."""
    first = 1000 * list(PAIRINGS).index(pairing)
    return range(first, first + 3 * count, 3)


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_a_round_keeps_the_laws(pairing):
    preempted = 0
    for seed in sample(pairing, 30):
        judged = one_round(world_of(seed), PAIRINGS[pairing])
        assert not judged.violations, f"seed {seed} {show_round(judged)}"
        preempted += bool(judged.decision.victims)
    assert preempted


@pytest.mark.parametrize("pairing", PAIRINGS)
def test_the_killing_stops_in_a_closed_loop(pairing):
    for seed in sample(pairing, 8):
        loop = closed_loop(world_of(seed), PAIRINGS[pairing])
        assert not loop.violations, f"seed {seed} {show_loop(loop)}"


@pytest.mark.parametrize(
    ("seed", "pairing"),
    [
        pytest.param(216, "fair", id="a node that fails again is not reopened for ever"),
        pytest.param(275, "capacity:balance+leastloss", id="a share names every dimension"),
        pytest.param(467, "capacity:balance+newest", id="a guarantee takes only in what it names"),
        pytest.param(558, "capacity:intra+newest:cluster", id="a gang is judged as a whole"),
        pytest.param(542, "capacity:intra:balance+leastloss", id="a mix counts the guarantee under balance"),
        pytest.param(1153, "fair", id="a gang's request is split between two wants"),
        pytest.param(1214, "fair+newest", id="another member of a dying gang makes the room"),
        pytest.param(1917, "fair", id="a container is owed by itself but not with the others"),
        pytest.param(2786, "fair", id="a master's workers make the room"),
        pytest.param(14045, "capacity:balance+newest:cluster", id="a later pick uses a master's app"),
    ],
)
def test_a_rare_cluster_keeps_the_laws(seed, pairing):
    judged = one_round(world_of(seed), PAIRINGS[pairing])
    assert not judged.violations, show_round(judged)
