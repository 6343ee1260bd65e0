"""Reads a YARN cluster in giveway's terms: its configuration as a policy, and its state as a snapshot.

Each layer imports only from those below it:

    live                     `serve`, which governs a ResourceManager together with the jar in ../jar
    _live/                   its parts; start at `server`
    _conf, _check/, _rest/   `read_conf`, `check_conf` and `take_snapshot`
    _detect                  finds out which scheduler is configured
    _capacity/, _fair/       convert one scheduler's configuration; start at `policy` in each
    _conversion              what either of those returns
    _files/                  reads Hadoop's files as properties and XML elements
    _common/                 units, diagnostics and text

Both converters have modules of the same names. `keys` finds Hadoop's keys for one of our settings, and
`overrides` the text that gives it a value. `obstacles` finds settings under which preemption never acts, and
`caveats` says where Hadoop may act differently on a given cluster.
"""

from giveway_yarn._check.finding import Finding, Report
from giveway_yarn._check.run import check_conf
from giveway_yarn._conf import Conf, read_conf
from giveway_yarn._rest.access import Access
from giveway_yarn._rest.take import Capture, take_snapshot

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
