import pytest

from giveway.testing import check_plugin

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("settings", [{}, {"per_app": True, "fair_timeout": 5, "cool_down": 29}], ids=str)
def test_it_conforms(settings):
    check_plugin("fair", settings)
