"""The rows of two plans that differ."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]

# For each part of a plan: the fields that name a row, and those that count as a change.
_PARTS = {
    "shares": (("queue", "partition"), ("due",)),
    "victims": (("container",), ("kill_at", "phase")),
    "waiting": (("app",), ("code",)),
}


def differences(before: Row, after: Row) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for part, (names, fields) in _PARTS.items():
        old = _by_name(before[part], names)
        new = _by_name(after[part], names)
        found[part] = [
            {**dict(zip(names, key, strict=True)), "before": old.get(key), "after": new.get(key)}
            for key in sorted(old.keys() | new.keys())
            if key not in old or key not in new or any(old[key][field] != new[key][field] for field in fields)
        ]
    return found


def _by_name(rows: Iterable[Row], names: Sequence[str]) -> dict[tuple[str, ...], Row]:
    return {tuple(row[name] for name in names): row for row in rows}
