"""What `fair` needs of a host."""

import pytest

from giveway import Engine


@pytest.mark.parametrize(
    ("settings", "needs"),
    [
        ({}, []),
        ({"reservable_nodes": 0.5}, ["reservations"]),
        ({"node_offers": 0.5, "rack_offers": 0.5}, ["locality-delay"]),
        ({"node_wait": 3, "rack_wait": 3}, ["locality-delay"]),
    ],
)
def test_a_setting_says_what_it_needs(settings, needs):
    assert [need.code for need in Engine({"fair": settings}).needs()] == needs
