"""What a check gives."""

import re
from typing import Literal

import attrs

Kind = Literal["refused", "ignored", "never acts"]

_PLACE = re.compile(r"(?P<file>.*?)(?:, line (?P<line>\d+))?(?:, (?P<key>(?(line).*|[^,/]*)))?", re.DOTALL)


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


def found(kind: Kind, place: str, problem: str, remedy: str) -> Finding:
    """`place` is as the readers write it: a file, then perhaps a line and a key."""
    parts = _PLACE.fullmatch(place)
    assert parts
    line = int(parts["line"] or 0) or None
    return Finding(kind, parts["file"], line, parts["key"] or "", problem, remedy)
