"""What a check gives."""

from typing import Literal

import attrs

from giveway_yarn._remarks import Place

Kind = Literal["refused", "ignored", "never acts"]


@attrs.frozen
class Finding:
    """One fault. `key` is a property or an element, and is empty if the fault is the whole file's."""

    kind: Kind
    file: str
    line: int | None
    key: str
    problem: str
    remedy: str


@attrs.frozen
class Report:
    """All that a check found.

    Attributes:
        findings: Refusals first, then what is ignored, then what keeps preemption from acting.
        warnings: What Hadoop takes but giveway does not follow, and so could not check.
        error: Why the configuration has no plain meaning, if so. It is also the first finding.
    """

    findings: tuple[Finding, ...]
    warnings: tuple[str, ...] = ()
    error: str | None = None


def found(kind: Kind, place: Place, problem: str, remedy: str) -> Finding:
    return Finding(kind, str(place.file), place.line, place.key, problem, remedy)
