"""The CEL expressions by which classes and claims select devices."""

import functools
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import Any

from kubernetes.utils import parse_quantity

from giveway_kubernetes._objects.devices import Device

# Tenants write these too. A long one, or a loop, could keep a round busy for minutes.
LONGEST = 1000
MOST_KINDS = 64
_LOOP = re.compile(r"\b(all|exists|exists_one|map|filter|reduce)\b\s*(\(|//)")
_RELEASE = re.compile(r"([0-9]+)\.([0-9]+)\.([0-9]+)")

_Facts = tuple[tuple[str, str, str], ...]


def selects_device(expressions: Iterable[str], device: Device) -> bool | None:
    """Return whether a device matches all the expressions, or None if one cannot be evaluated here."""
    for expression in expressions:
        if not (answer := _evaluate(expression, device.id[0], _facts_for(expression, device))):
            return answer
    return True


def is_too_costly(expressions: Iterable[str], devices: Collection[Device]) -> bool:
    """Return whether some expression would have to be evaluated for too many kinds of device."""
    return any(len({_facts_for(each, device) for device in devices}) > MOST_KINDS for each in expressions)


def _facts_for(expression: str, device: Device) -> _Facts:
    """Return the facts that an expression names. Without a serial number, say, many devices are alike."""
    return tuple(fact for fact in device.facts if fact[1].rpartition("/")[2] in expression)


@functools.lru_cache(maxsize=65536)
def _evaluate(expression: str, driver: str, facts: _Facts) -> bool | None:
    from celpy import celtypes  # it takes half a second to import, and many clusters have no devices

    program = _compile(expression)
    if program is None:
        return None
    try:
        answer = program.evaluate({"device": _as_cel(driver, facts, expression)})
    except Exception:  # the library reports a function or a type that it lacks in many ways
        return None
    return bool(answer) if isinstance(answer, bool | celtypes.BoolType) else None


@functools.lru_cache(maxsize=1024)
def _compile(expression: str) -> Any:
    """Return a program with Kubernetes' functions for quantities and versions, or None."""
    import celpy
    from celpy.celtypes import BoolType, IntType, StringType

    if len(expression) > LONGEST or _LOOP.search(expression):
        return None
    functions: dict[str, Any] = {
        "quantity": _quantity,
        "semver": _version,
        "compareTo": lambda a, b: IntType((a > b) - (a < b)),
        "isGreaterThan": lambda a, b: BoolType(a > b),
        "isLessThan": lambda a, b: BoolType(a < b),
        "lowerAscii": lambda text: StringType(text.lower()),
        "upperAscii": lambda text: StringType(text.upper()),
    }
    environment = celpy.Environment()
    try:
        return environment.program(environment.compile(expression), functions)
    except celpy.CELParseError:
        return None


def _as_cel(driver: str, facts: _Facts, expression: str) -> Any:
    """Return the variable `device`, whose attributes and capacities are grouped by their domains."""
    from celpy import celtypes, json_to_cel

    def as_map(values: dict[str, Any]) -> Any:
        return celtypes.MapType({celtypes.StringType(key): value for key, value in values.items()})

    def as_value(typed: dict[str, Any]) -> Any:
        if "value" in typed:
            return _quantity(typed["value"])
        return _version(typed["version"]) if "version" in typed else json_to_cel(*typed.values())

    device: dict[str, Any] = {"driver": json_to_cel(driver), "allowMultipleAllocations": json_to_cel(False)}
    for kind in "attributes", "capacity":
        # Kubernetes gives an empty map for a domain that the device does not have.
        domains = defaultdict[str, dict[str, Any]](
            dict, {each: {} for each in re.findall(r"[\w.-]+", expression)}
        )
        for _, qualified, value in (fact for fact in facts if fact[0] == kind):
            domain, _, name = qualified.rpartition("/")
            domains[domain or driver][name] = as_value(json.loads(value))
        device[kind] = as_map({domain: as_map(values) for domain, values in domains.items()})
    return as_map(device)


def _quantity(text: str) -> Decimal:
    amount: Decimal = parse_quantity(str(text))
    return amount


def _version(text: str) -> tuple[int, ...]:
    release = _RELEASE.fullmatch(text)
    if not release:
        raise ValueError(f"{text!r} is not the version of a release")
    return tuple(map(int, release.groups()))
