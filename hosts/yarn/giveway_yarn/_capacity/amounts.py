"""The forms in which a Capacity queue's minimum and maximum are written."""

import re
from collections.abc import Mapping

import attrs

from giveway import Resource
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import AMOUNT, LARGEST, MIB, UNITS, Percent
from giveway_yarn._files.properties import Properties

MAX_WEIGHT = 10_000
DECLARE_IT = "declare the type in yarn.resource-types; write units as Mi or Gi"

_VECTOR = re.compile(r" *\[[\w.,=/% -]+\] *\n?", re.ASCII)


@attrs.frozen
class Weight:
    """A capacity that is written as a weight, such as `2w`."""

    value: float


@attrs.frozen
class Vector:
    """A capacity by resource type that has percentages or weights in it. It needs legacy mode off."""

    parts: Mapping[str, int | Percent | Weight]

    @property
    def amounts(self) -> Resource:
        return Resource({name: part for name, part in self.parts.items() if isinstance(part, int)})

    @property
    def weights(self) -> dict[str, float]:
        return {name: part.value for name, part in self.parts.items() if isinstance(part, Weight)}


Minimum = Percent | Weight | Resource | Vector
Maximum = Percent | Resource | Vector | None


def read_minimum(properties: Properties, key: str, types: Mapping[str, str]) -> Minimum:
    """Return a queue's `capacity` as legacy mode reads it."""
    text = properties.text(key)
    if _VECTOR.fullmatch(text):
        amounts = _absolute(properties, key, text, types)
        return Percent(0) if amounts is None else amounts
    if text.endswith("w"):
        return Weight(properties.as_number(key, text[:-1], most=MAX_WEIGHT))
    _refuse_percent_sign(properties, key, text)
    return Percent(properties.number(key, 0, most=100))


def read_maximum(properties: Properties, key: str, types: Mapping[str, str], *, labelled: bool) -> Maximum:
    """Return a queue's `maximum-capacity` as legacy mode reads it. None means all the parent may have."""
    text = properties.text(key)
    if _VECTOR.fullmatch(text):
        return _absolute(properties, key, text, types) or None
    if labelled and text.endswith("w"):
        properties.note_ignored(key, "a maximum cannot be a weight, so Hadoop ignores it")
        return None
    _refuse_percent_sign(properties, key, text)
    if labelled:
        percent = properties.number(key, 100, most=100)
    elif properties.number(key, 100, least=-1) == -1:
        percent = 100
    else:
        percent = properties.number(key, 100)
    return None if percent == 100 else Percent(percent)


def _refuse_percent_sign(properties: Properties, key: str, text: str) -> None:
    if text.rstrip().endswith("%"):
        raise properties.error(
            key, f"{quoted(text)} is not a number", advice="write a percentage without the % sign"
        )


def _absolute(properties: Properties, key: str, text: str, types: Mapping[str, str]) -> Resource | None:
    """Return the amounts in a vector, or None if Hadoop does not read it as an absolute amount."""
    if "%" in text or text != text.strip(" "):
        properties.note_ignored(
            key, "in legacy queue mode, Hadoop ignores a vector with % in it or spaces around it"
        )
        return None
    amounts = {}
    for entry in filter(str.strip, text.strip("[] \n").strip().split(",")):
        name, _, written = entry.partition("=")
        parts = AMOUNT.fullmatch(written)
        if written and not parts:
            raise properties.error(key, f"{quoted(entry.strip())} needs a whole number right after the =")
        if parts and parts["unit"] == "w":
            raise properties.error(
                key, "weights in a vector are not supported in legacy queue mode", advice="turn it off"
            )
        if not parts or parts["unit"] not in UNITS or name.strip() not in types:
            problem = f"Hadoop drops {quoted(entry.strip())}, whose type or unit it does not know"
            properties.note_ignored(key, problem, DECLARE_IT)
        elif (amount := int(parts["digits"]) * UNITS[parts["unit"]] // MIB) > LARGEST:
            raise properties.error(key, f"{quoted(entry.strip())} is too large")
        else:
            amounts[types[name.strip()]] = amount
    if not amounts.get("memory"):
        if any(amounts.values()):
            properties.note_ignored(key, "it has no memory, so Hadoop takes all of it as 0")
        return Resource()
    return Resource(amounts)
