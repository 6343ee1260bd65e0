import pytest

from giveway.testing import check_plugin

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


@pytest.mark.parametrize(
    ("name", "settings"),
    [("leastloss", {}), ("leastloss", {"price": 10, "move_within": 10**6}), ("newest", {})],
    ids=str,
)
def test_it_conforms(name, settings):
    check_plugin(name, settings)
