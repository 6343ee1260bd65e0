import pytest

from giveway.testing import check_plugin

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


@pytest.mark.parametrize("settings", [{}, {"balance": True, "intra_queue": True, "lazy": True}], ids=str)
def test_it_conforms(settings):
    check_plugin("capacity", settings)
