"""Turn a YARN cluster's configuration files into a giveway policy."""

from giveway_yarn._caveats import caveats
from giveway_yarn._check._finding import Finding, Report
from giveway_yarn._check._run import check_conf
from giveway_yarn._conf import Conf
from giveway_yarn._read import read_conf
from giveway_yarn._rest._access import Access
from giveway_yarn._rest._take import Capture, take_snapshot

__all__ = [
    "Access",
    "Capture",
    "Conf",
    "Finding",
    "Report",
    "caveats",
    "check_conf",
    "read_conf",
    "take_snapshot",
]
