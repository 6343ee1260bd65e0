"""A Capacity queue's minimum and maximum with legacy mode off, where each type may have its own form."""

import re
from collections.abc import Mapping

from giveway import Resource
from giveway_yarn._capacity.amounts import (
    DECLARE_IT,
    Maximum,
    Minimum,
    Vector,
    Weight,
    read_maximum,
    read_minimum,
)
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import MIB, UNITS, Percent
from giveway_yarn._files.properties import Properties

_BRACKETS = re.compile(r"\[([\w.,=/%-]+)\]\n?", re.ASCII)
_UNIFORM = re.compile(r"[0-9.]+w?(\n.*)?", re.DOTALL)
_ALL = re.compile(r"100(\.0*)?")
_PART = re.compile(r"(?P<number>[0-9.]+)(?P<suffix>[A-Za-z]*|%)")


def read_vector_minimum(properties: Properties, key: str, types: Mapping[str, str]) -> Minimum | None:
    """Return a queue's `capacity`, or None if Hadoop finds none, which also makes its limit 0."""
    compact = properties.text(key).replace(" ", "")
    if _BRACKETS.fullmatch(compact):
        return _vector(properties, key, types)
    minimum = read_minimum(properties, key, types)
    if _UNIFORM.fullmatch(compact):
        return minimum
    cause = f"Hadoop cannot read {quoted(compact)}" if key in properties else "it is not set"
    properties.note_ignored(key, f"{cause}, so with legacy queue mode off the queue can run nothing there")
    return None


def read_vector_maximum(
    properties: Properties, key: str, types: Mapping[str, str], *, labelled: bool
) -> Maximum:
    """Return a queue's `maximum-capacity`. None means that there is no maximum."""
    compact = properties.text(key).replace(" ", "")
    if _BRACKETS.fullmatch(compact):
        vector = _vector(properties, key, types)
        if isinstance(vector, Vector) and vector.weights:
            raise properties.error(key, "a maximum cannot have a weight")
        return vector
    maximum = read_maximum(properties, key, types, labelled=labelled)
    if maximum is None:  # A written 100 is multiplied out, which can lose a unit.
        return Percent(100) if _ALL.fullmatch(compact) else None
    if maximum == Percent(0) or not _UNIFORM.fullmatch(compact):
        properties.note_ignored(
            key, f"with legacy queue mode off, Hadoop takes {quoted(compact)} for no maximum"
        )
        return None
    return maximum


def _vector(properties: Properties, key: str, types: Mapping[str, str]) -> Resource | Vector:
    """Parse `[type=value,...]`. The result is a `Resource` if every value is an amount."""
    parts: dict[str, int | Percent | Weight] = {}
    for entry in filter(None, properties.text(key).replace(" ", "").strip("[]\n").split(",")):
        name, _, written = entry.partition("=")
        if name not in types or not written:
            problem = f"Hadoop drops {quoted(entry)}, whose type or amount it does not know"
            properties.note_ignored(key, problem, DECLARE_IT)
        else:
            parts[types[name]] = _part(properties, key, written)
    vector = Vector(parts)
    return vector.amounts if all(isinstance(part, int) for part in parts.values()) else vector


def _part(properties: Properties, key: str, written: str) -> int | Percent | Weight:
    """Parse one value of a vector."""
    if not (match := _PART.fullmatch(written)):
        raise properties.error(key, f"{quoted(written)} is not an amount, a percentage or a weight")
    number, suffix = properties.as_number(key, match["number"]), match["suffix"]
    if suffix in ("%", "w"):
        return Percent(number) if suffix == "%" else Weight(number)
    if suffix not in UNITS:
        problem = f"Hadoop knows no unit {quoted(suffix)}, and reads {quoted(written)} as {int(number)}"
        properties.note_ignored(key, problem, DECLARE_IT)
    amount = int(number) * UNITS.get(suffix, MIB) // MIB
    return int(properties.as_number(key, str(amount)))  # for its bound
