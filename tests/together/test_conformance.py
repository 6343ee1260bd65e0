"""Each plugin's own tests check it alone. Here the entitlements meet every selector and guard."""

import pytest

from giveway.testing import check_plugin

pytestmark = [pytest.mark.thorough, pytest.mark.filterwarnings("error")]


@pytest.mark.parametrize("name", ["capacity", "fair"])
def test_it_conforms_beside_every_counterpart(name):
    check_plugin(name)
