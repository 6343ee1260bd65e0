"""Run every check on one configuration."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args

from giveway import Cluster, InputError
from giveway_yarn._check._finding import Finding, Kind, Report, found
from giveway_yarn._check._ignored_keys import IgnoredKeys
from giveway_yarn._check._never_capacity import capacity_obstacles
from giveway_yarn._check._never_fair import fair_obstacles
from giveway_yarn._check._reading import as_written
from giveway_yarn._check._remarks import of_error, of_warning
from giveway_yarn._conf import Conf
from giveway_yarn._fair._keys import FairKeys
from giveway_yarn._fair._values import AT_THE_TOP, IN_A_QUEUE
from giveway_yarn._files._properties import Properties
from giveway_yarn._files._property_file import read_property_file
from giveway_yarn._read import read_conf
from giveway_yarn._sources import find_sources


def check_conf(path: Path, cluster: Cluster | None = None) -> Report:
    """Check what `read_conf` reads. With a cluster, also check the settings against its nodes' sizes."""
    try:
        conf = read_conf(path)
        remarks = {warning: of_warning(warning) for warning in conf.warnings}
        nodes = Cluster(cluster.nodes.values()) if cluster else None
        ignored = IgnoredKeys(as_written(conf).properties).findings()
        findings = [*filter(None, remarks.values()), *ignored]
        findings += _never_acting(path, conf, nodes)
    except InputError as error:
        ignored = IgnoredKeys(_readable_properties(path)).findings()
        return Report((of_error(error), *ignored), error=str(error))
    findings.sort(key=lambda finding: (get_args(Kind).index(finding.kind), finding.file, finding.line or 0))
    return Report(tuple(findings), tuple(warning for warning, finding in remarks.items() if not finding))


def _readable_properties(path: Path) -> Properties:
    properties = Properties()
    with suppress(InputError):
        sources = find_sources(path)
        for file in filter(None, (sources.site, sources.types)):
            properties.lay(file)
        properties.lay(sources.capacity or read_property_file(sources.folder / "capacity-scheduler.xml"))
    return properties


def _never_acting(path: Path, conf: Conf, cluster: Cluster | None) -> Iterator[Finding]:
    is_fair = isinstance(as_written(conf), FairKeys)
    for key, problem, remedy in fair_obstacles(conf) if is_fair else capacity_obstacles(conf, cluster):
        yield found("never acts", _place(path, conf, key), problem, remedy)


def _place(path: Path, conf: Conf, key: str) -> str:
    """Where a property or an element is, or else where it belongs."""
    written = as_written(conf)
    if key in written.properties:
        return written.properties.fault(key, "").place
    if isinstance(written, FairKeys) and (key in AT_THE_TOP or key in IN_A_QUEUE):
        root = written.allocations.queues["root"]
        own = root.written.get(IN_A_QUEUE.get(key, "")) or written.allocations.defaults.get(
            AT_THE_TOP.get(key, "")
        )
        return own.element.fault("").place if own else f"{root.element.path}, {key}"
    return f"{path / 'yarn-site.xml' if path.is_dir() else path}, {key}"
