"""Run every check on one configuration."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import get_args

from giveway import Cluster, Engine, InputError
from giveway_yarn._check.finding import Finding, Kind, Report, finding_at
from giveway_yarn._check.ignored_keys import IgnoredKeys
from giveway_yarn._common.diagnostics import ConfError, Place, Remark
from giveway_yarn._conversion import Conversion
from giveway_yarn._detect import read
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.property_file import read_property_file
from giveway_yarn._files.sources import find_sources

ANY_REMEDY = "correct it, or remove it to get the default"


def check_conf(path: Path | str, cluster: Cluster | None = None) -> Report:
    """Check what `read_conf` reads. With a cluster, also check the settings against its nodes."""
    path = Path(path)
    nodes = Cluster(cluster.nodes.values()) if cluster else None
    try:
        conversion = read(path)
        findings = [
            *(_finding(remark.kind, remark) for remark in conversion.remarks if remark.kind != "unmodelled"),
            *IgnoredKeys(conversion.properties).findings(),
            *_never_acting(path, conversion, nodes),
        ]
        in_vain = Engine.from_plain(conversion.policy).remarks(nodes, 0) if nodes else ()
    except InputError as error:
        ignored = IgnoredKeys(_readable_properties(path)).findings()
        return Report(findings=(_refused(error), *ignored), error=str(error))
    findings.sort(key=lambda finding: (get_args(Kind).index(finding.kind), finding.file, finding.line or 0))
    warnings = [str(remark) for remark in conversion.remarks if remark.kind == "unmodelled"]
    warnings += [f"{path}: {remark}" for remark in in_vain]
    return Report(findings=tuple(findings), warnings=tuple(warnings))


def _finding(kind: Kind, remark: Remark) -> Finding:
    return finding_at(kind, remark.place, remark.problem, remark.advice or remark.remedy or ANY_REMEDY)


def _refused(error: InputError) -> Finding:
    """Return the finding for an error, which comes either from a converter or from the engine."""
    if isinstance(error, ConfError):
        return _finding("refused", error.remark)
    return finding_at("refused", Place(error.place), error.cause, ANY_REMEDY)


def _readable_properties(path: Path) -> Properties:
    """Return as many of the properties as can be read before an error occurs."""
    properties = Properties()
    with suppress(InputError):
        sources = find_sources(path)
        properties = sources.properties()
        if sources.types:
            properties.load(sources.types)
        properties.load(sources.capacity or read_property_file(sources.folder / "capacity-scheduler.xml"))
    return properties


def _never_acting(path: Path, conversion: Conversion, cluster: Cluster | None) -> Iterator[Finding]:
    """Yield the obstacles as findings. A property that is not written is reported where it belongs."""
    properties, site = conversion.properties, path / "yarn-site.xml" if path.is_dir() else path
    for key, problem, remedy, place in conversion.obstacles(cluster):
        place = place or (properties.place(key) if key in properties else Place(site, key=key))
        yield finding_at("never acts", place, problem, remedy)
