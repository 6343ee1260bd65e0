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
