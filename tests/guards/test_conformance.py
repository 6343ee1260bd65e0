import pytest

from giveway.testing import check_plugin

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error")]


@pytest.mark.parametrize(
    ("name", "settings"), [("min-runtime", {}), ("budget", {"kills": 2, "hits": 1}), ("protect", {})], ids=str
)
def test_it_conforms(name, settings):
    check_plugin(name, settings)
