import pytest

from giveway.testing import check_plugin

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


def test_it_conforms():
    check_plugin("fair")


def test_with_per_app_it_conforms_but_masters_take_from_each_other():
    with pytest.warns(UserWarning, match="does not stop killing .* masters that compete in one leaf"):
        check_plugin("fair", {"per_app": True, "fair_timeout": 5, "cool_down": 29})
