"""The results of a check."""

from typing import Literal

import attrs

from giveway_yarn._common.diagnostics import Place

Kind = Literal["refused", "ignored", "never acts"]


@attrs.frozen(kw_only=True)
class Finding:
    """One fault of a configuration.

    Attributes:
        kind: Hadoop has `refused` or `ignored` it, or it means that preemption `never acts`.
        file: Where it is written, or else where it belongs.
        line: None if it is not written, or the file's form has no lines.
        key: A property or an element; empty if the fault is the whole file's.
    """

    kind: Kind
    file: str
    line: int | None
    key: str
    problem: str
    remedy: str


@attrs.frozen(kw_only=True)
class Report:
    """All that `check_conf` found.

    Attributes:
        findings: Refusals first, then what is ignored, then what keeps preemption from acting.
        warnings: What Hadoop takes but giveway does not follow, and so could not check. With a
            cluster, also what `Engine.remarks` says of the configuration on its nodes.
        error: Why the configuration has no plain meaning, if so. It is also the first finding.
    """

    findings: tuple[Finding, ...]
    warnings: tuple[str, ...] = ()
    error: str | None = None


def finding_at(kind: Kind, place: Place, problem: str, remedy: str) -> Finding:
    return Finding(
        kind=kind, file=str(place.file), line=place.line, key=place.key, problem=problem, remedy=remedy
    )
