"""Tests of labels, which affinities, spread and disruption budgets have in common."""

import re
from collections.abc import Iterable, Mapping

import attrs

from giveway_kubernetes._objects.keys import Json

_INTEGER = re.compile(r"[+-]?[0-9]{1,19}")


@attrs.frozen
class Requirement:
    """One test of a label. Its names are part of the stored format: see `_mapping.requests`."""

    key: str
    operator: str
    values: tuple[str, ...] = ()

    def is_met(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        match self.operator, self.values:
            case "In", values:
                return value in values
            case "NotIn", values:
                return value not in values
            case "Exists", _:
                return value is not None
            case "DoesNotExist", _:
                return value is None
            case (("Gt" | "Lt"), [bound]) if (
                value and _INTEGER.fullmatch(value) and _INTEGER.fullmatch(bound)
            ):
                return int(value) > int(bound) if self.operator == "Gt" else int(value) < int(bound)
        return False


Selector = tuple[Requirement, ...]


def expressions(listed: Iterable[Json]) -> Selector:
    return tuple(Requirement(each["key"], each["operator"], tuple(each.get("values", ()))) for each in listed)


def equalities(labels: Mapping[str, str]) -> Selector:
    return tuple(Requirement(key, "In", (value,)) for key, value in sorted(labels.items()))


def label_selector(selector: Json | None) -> Selector | None:
    """Read a label selector. A missing one selects nothing and is None, while an empty one selects all."""
    if selector is None:
        return None
    return equalities(selector.get("matchLabels", {})) + expressions(selector.get("matchExpressions", ()))


def selects(selector: Selector, labels: Mapping[str, str]) -> bool:
    return all(requirement.is_met(labels) for requirement in selector)
