from giveway.testing import check_plugin


def test_it_conforms():
    check_plugin("fifo")
