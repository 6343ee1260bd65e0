"""A YARN cluster in giveway's terms: its configuration as a policy, and its state as a snapshot."""

from giveway_yarn._check._finding import Finding, Report
from giveway_yarn._check._run import check_conf
from giveway_yarn._conf import Conf, read_conf
from giveway_yarn._rest._access import Access
from giveway_yarn._rest._take import Capture, take_snapshot

__all__ = [
    "Access",
    "Capture",
    "Conf",
    "Finding",
    "Report",
    "check_conf",
    "read_conf",
    "take_snapshot",
]
