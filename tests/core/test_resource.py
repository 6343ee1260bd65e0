import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from giveway import InputError, Resource

NAMES = ["gpu", "memory", "vcores"]
resources = st.dictionaries(st.sampled_from(NAMES), st.integers(-3, 3)).map(Resource)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(resources, resources, st.integers(-2, 2))
def test_arithmetic_goes_by_dimension_and_stores_no_zero(a, b, times):
    for result, each in [
        (a + b, lambda x, y: x + y),
        (Resource.sum([a, b]), lambda x, y: x + y),
        (a - b, lambda x, y: x - y),
        (a * times, lambda x, _: x * times),
        (a & b, min),
        (a | b, max),
        (a.positive(), lambda x, _: max(x, 0)),
    ]:
        assert dict(result) == {name: amount for name in NAMES if (amount := each(a[name], b[name]))}


def test_a_missing_dimension_is_zero():
    resource = Resource({"gpu": 2}, memory=0)
    assert (resource["memory"], resource.get("memory"), "memory" in resource) == (0, None, False)
    assert resource == {"gpu": 2, "vcores": 0}
    assert resource != 2
    assert not Resource(gpu=0)


@pytest.mark.parametrize("amounts", [{"gpu": 1.5}, {"gpu": True}, {"gpu": "1"}, {1: 1}])
def test_only_names_and_whole_numbers_are_taken(amounts):
    with pytest.raises(InputError, match="names to whole numbers"):
        Resource(amounts)


def test_it_cannot_be_scaled_by_a_fraction():
    with pytest.raises(TypeError):
        Resource(gpu=2) * 0.5


def test_a_fit_tests_only_the_dimensions_asked_for():
    assert Resource(gpu=2).fits(Resource(gpu=2, memory=-5))
    assert not Resource(gpu=2, memory=1).fits(Resource(gpu=2))


@pytest.mark.parametrize(
    ("size", "room", "times"), [({"gpu": 2}, 5, 2), ({"gpu": 2}, 99, 9), ({"gpu": 2}, -1, 0), ({}, 0, 9)]
)
def test_times_in(size, room, times):
    assert Resource(size).times_in(Resource(gpu=room), 9) == times


def test_it_helps_only_where_something_is_lacking():
    assert Resource(gpu=1, memory=1).helps(Resource(memory=4))
    assert not Resource(gpu=1).helps(Resource(gpu=-1, memory=4))


def test_dominant_share_ignores_what_the_total_lacks():
    assert Resource(gpu=1, memory=2, disk=9).dominant_share({"gpu": 2, "memory": 8, "disk": 0}) == 0.5
    assert Resource(gpu=1).dominant_share({}) == 0


def test_order_shows_in_neither_hash_nor_text():
    one, other = Resource(memory=2, gpu=1), Resource(gpu=1, memory=2)
    assert len({one, other, pickle.loads(pickle.dumps(one))}) == 1
    assert (str(one), repr(one)) == ("gpu=1, memory=2", "Resource({'gpu': 1, 'memory': 2})")
    assert str(one.only(["disk"])) == "nothing"
