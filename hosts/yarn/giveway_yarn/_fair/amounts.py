"""The five spellings of a Fair queue's minimum and maximum."""

import re
from collections.abc import Mapping

from giveway import InputError
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import Percent
from giveway_yarn._files.elements import Element

Amounts = str | Mapping[str, int | str]

_NUMBER = r"(?<![0-9.])(-?[0-9]{1,18})(\.[0-9]*)?\s*"
_SPELLINGS = "write '4096 mb, 4 vcores', 'memory-mb=4096, vcores=4', '50%' or '50% memory, 30% cpu'"


def read_minimum(element: Element, types: Mapping[str, str]) -> Amounts:
    """Return `minResources`. A type that it leaves out is 0."""
    amounts = read_amounts(element, types)
    nothing = dict.fromkeys(types.values(), 0)
    if isinstance(amounts, str) or "%" in element.text():
        element.note_ignored(
            "Hadoop takes a percentage here for no minimum at all",
            "write an amount, such as 4096 mb, 4 vcores",
        )
        return nothing
    return {**nothing, **amounts}


def read_maximum(element: Element, types: Mapping[str, str]) -> Amounts:
    """Return a maximum. What holds for a type that it leaves out depends on the spelling."""
    amounts, text = read_amounts(element, types), element.text()
    if isinstance(amounts, str):
        return amounts
    if "=" not in text:
        return {**dict.fromkeys(types.values(), 0), **amounts}
    if "%" in text:
        return {**dict.fromkeys(types.values(), "100%"), **amounts}
    if "vcores" not in amounts:
        element.note_ignored(
            "it leaves out vcores, so Hadoop allows none beyond the minimum", advice="add vcores=NUMBER"
        )
    return {"vcores": 0, **amounts}


def read_amounts(element: Element, types: Mapping[str, str]) -> Amounts:
    """Parse any of the spellings. A single percentage is returned as text."""
    text = element.text()
    if "=" in text:
        return _by_name(element, text, types)
    text = text.lower().rstrip(",")
    if "%" not in text:
        return _memory_and_vcores(element, text)
    if re.fullmatch(_NUMBER + "%", text):
        return _percent(_number_before("%", element, text))
    if "," not in text:
        raise _not_an_amount(element)
    return {
        "memory": _percent(_number_before(r"%\s*memory", element, text)),
        "vcores": _percent(_number_before(r"%\s*cpu", element, text)),
    }


def _memory_and_vcores(element: Element, text: str) -> Amounts:
    """Parse the spelling `4096 mb, 4 vcores`."""
    memory, vcores = _number_before("mb", element, text), _number_before("vcores", element, text)
    rest = text.replace(memory[0], "", 1).replace(vcores[0], "", 1)
    if any(map(str.isalpha, rest)):
        raise _not_an_amount(element)
    if any(map(str.isdigit, rest)):
        element.note_ignored(f"Hadoop reads this as {int(memory[1])} mb, {int(vcores[1])} vcores")
    if max(int(memory[1]), int(vcores[1])) >= 2**31:
        element.note_refused("so large an amount has to be written as memory-mb=NUMBER, vcores=NUMBER")
    return {"memory": int(memory[1]), "vcores": int(vcores[1])}


def _by_name(element: Element, text: str, types: Mapping[str, str]) -> Amounts:
    """Parse the spelling `memory-mb=4096, vcores=4`, with amounts or with percentages."""
    amounts: dict[str, int | str] = {}
    in_percent = "%" in text
    for entry in text.rstrip(",").split(","):
        name, _, value = (part.strip() for part in entry.partition("="))
        if name not in types or name == "memory":
            known = ", ".join(known for known in types if known != "memory")
            raise element.error(f"{quoted(name)} is not a resource type; the types are {known}")
        if in_percent and re.fullmatch(_NUMBER + "%", value):
            amounts[types[name]] = _percent(_number_before("%", element, value))
        elif not in_percent and re.fullmatch(r"\+?[0-9]{1,18}", value):
            amounts[types[name]] = int(value)
        else:
            needed = "a percentage, as all must be if one is" if in_percent else "a whole number, 0 or more"
            raise element.error(f"{quoted(entry.strip())} needs {needed}")
    return amounts


def _number_before(unit: str, element: Element, text: str) -> re.Match[str]:
    """Match the number in front of a unit. The groups are its whole part and its decimals."""
    if not (match := re.search(_NUMBER + unit, text)):
        raise _not_an_amount(element)
    if match[1].startswith("-"):
        raise element.error(f"{quoted(element.text())} is negative")
    return match


def _not_an_amount(element: Element) -> InputError:
    return element.error(f"{quoted(element.text())} is not an amount", advice=_SPELLINGS)


def _percent(number: re.Match[str]) -> str:
    return str(Percent(float(number[1] + (number[2] or ""))))
