import pytest

from giveway.testing import check_plugin

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


def test_it_conforms():
    check_plugin("backfill", {"after": 0})
