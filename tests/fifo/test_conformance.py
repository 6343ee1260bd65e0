import pytest

from giveway.testing import check_plugin

pytestmark = pytest.mark.slow


def test_it_conforms():
    check_plugin("fifo")
