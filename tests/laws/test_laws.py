"""Every pairing keeps the laws on a quick sample of clusters. `tox -e laws` tries many more."""

import pytest

from laws_clusters import world_of
from laws_host import ADDITIONS, PAIRINGS, closed_loop, one_round, plugins_of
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


@pytest.mark.parametrize("added", [*([name] for name in ADDITIONS), list(ADDITIONS)], ids="+".join)
def test_the_laws_hold_with_plugins_that_add_to_the_policy(added):
    preempted = 0
    for pairing in PAIRINGS:
        seeds, plugins = sample(pairing, 5), plugins_of(pairing, added)
        for seed in seeds:
            judged = one_round(world_of(seed), plugins)
            assert not judged.violations, f"seed {seed} {pairing} {show_round(judged)}"
            preempted += bool(judged.decision.victims)
        loop = closed_loop(world_of(seeds[0]), plugins)
        assert not loop.violations, f"seed {seeds[0]} {pairing} {show_loop(loop)}"
    assert preempted


def test_idle_room_that_a_soft_hold_kept_from_a_claimant_is_held_beside_its_victim():
    judged = one_round(world_of(79), plugins_of("capacity:intra:balance+newest", ["backfill"]))
    assert not judged.violations, show_round(judged)
    assert sum(hold.count for hold in judged.decision.holds) == 2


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
        pytest.param(939, "capacity:intra+newest:cluster", id="a victim frees a limit for another app"),
        pytest.param(1995, "capacity:balance+newest", id="a later pass holds the surplus of an earlier one"),
        pytest.param(2003, "capacity:intra:balance+leastloss", id="nobody dies only so that more is owed"),
        pytest.param(2224, "capacity:intra:balance+leastloss", id="another app's surplus spares nobody"),
        pytest.param(
            8925, "capacity+leastloss:cluster", id="a swap does not count the victims that it spares"
        ),
        pytest.param(8952, "capacity:balance+newest", id="places move to where a dying gang ran"),
        pytest.param(9060, "capacity:intra+newest:cluster", id="nobody dies for a gang that dies"),
        pytest.param(9789, "fair+leastloss", id="a swap does not take a gang's more important member"),
        pytest.param(10987, "capacity:intra+newest:cluster", id="a swap needs what another victim used up"),
        pytest.param(11293, "capacity:balance+newest", id="a gang takes the less important on other nodes"),
        pytest.param(11565, "capacity+leastloss", id="a master elsewhere frees both a limit and the node"),
        pytest.param(
            11885, "capacity:intra:balance+leastloss", id="a hopeless request does not hide the next"
        ),
        pytest.param(11948, "fair+leastloss", id="a gang that dies whole has its highest priority"),
        pytest.param(12602, "fair", id="more is scarce for a gang than for its first member"),
        pytest.param(15763, "capacity+leastloss:cluster", id="what failed on top of a batch is tried again"),
        pytest.param(16349, "capacity:intra+newest:cluster", id="a place moves to the victim under a limit"),
        pytest.param(
            20694, "capacity:intra+newest:cluster", id="a second container takes a borrower elsewhere"
        ),
    ],
)
def test_a_rare_cluster_keeps_the_laws(seed, pairing):
    judged = one_round(world_of(seed), PAIRINGS[pairing])
    assert not judged.violations, show_round(judged)
