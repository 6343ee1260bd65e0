"""The stored format: the kinds of line, and the fields that a reader relies on. docs/journal.md has them all.

Within a version, a kind or a field may be added, but none may go or change its meaning.
"""

import functools
import json
import reprlib
from collections.abc import Callable, Mapping
from typing import Any

import attrs

from giveway import InputError, Reason

Line = dict[str, Any]

VERSION = 1
TICK = 60
"""A writer adds a line at least this often, in seconds, so that a reader can tell calm from absence."""
LONGEST_SILENCE = 300

_LARGEST = 2**63
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def encoded(line: Line) -> bytes:
    """Return a line as it is stored: ASCII, whatever the names in it."""
    return _encode(line).encode() + b"\n"


def plain(value: Any) -> Any:
    """Return a node, an app or a container as a state file has it."""
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        return dict(value.items())
    cls: Any = type(value)
    fields = ((name, getattr(value, name), default) for name, default in _defaults(cls))
    return {name: plain(item) for name, item, default in fields if item is not default and item != default}


@functools.cache
def _defaults(cls: Any) -> list[tuple[str, object]]:
    return [(field.name, field.default) for field in attrs.fields(cls)]


def plain_reason(reason: Reason) -> Line:
    """Return the fields that hold a reason."""
    return {"code": reason.code, "reason": str(reason), "settings": list(map(str, reason.settings))}


@attrs.frozen
class _Type:
    name: str
    accepts: Callable[[Any], bool]


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and -_LARGEST <= value <= _LARGEST


def _is_amounts(value: Any) -> bool:
    return type(value) is dict and all(type(each) is int and _is_number(each) for each in value.values())


_TEXT = _Type("text", lambda value: type(value) is str)
_FLAG = _Type("true or false", lambda value: type(value) is bool)
_NUMBER = _Type("a number", _is_number)
_COUNT = _Type("a whole number", lambda value: type(value) is int and _is_number(value))
_AMOUNTS = _Type("whole amounts by dimension", _is_amounts)
_TABLE = _Type("an object", lambda value: type(value) is dict)
_TEXTS = _Type("a list of texts", lambda value: type(value) is list and all(map(_TEXT.accepts, value)))
_COUNTS = _Type(
    "a list of whole numbers", lambda value: type(value) is list and all(map(_COUNT.accepts, value))
)
_LABELS = _Type(
    "texts by name", lambda value: type(value) is dict and all(map(_TEXT.accepts, value.values()))
)


@attrs.frozen
class _Shape:
    """An object's fields. One whose shape is in a list holds a list of such objects."""

    required: Mapping[str, Any]
    optional: Mapping[str, Any] = attrs.field(factory=dict)


_APP = _Shape(
    {"id": _TEXT, "queue": _TEXT},
    {
        "user": _TEXT,
        "submitted": _NUMBER,
        "gang": _COUNT,
        "priority": _COUNT,
        "duration": _NUMBER,
        "restart": _NUMBER,
        "labels": _LABELS,
    },
)
_NODE = _Shape({"id": _TEXT, "capacity": _AMOUNTS}, {"partition": _TEXT})
_CONTAINER = _Shape(
    {"id": _TEXT, "app": _TEXT, "node": _TEXT, "size": _AMOUNTS},
    {"started": _NUMBER, "reserved": _FLAG, "stopping": _NUMBER},
)
_REASON = {"code": _TEXT, "reason": _TEXT}
_STAY = {"id": _TEXT, "app": _TEXT, "queue": _TEXT}
_VICTIM = {**_STAY, **_REASON, "node": _TEXT, "size": _AMOUNTS, "settings": _TEXTS, "round": _COUNT}
_CLAIM = {"for": _TEXT, "for_queue": _TEXT, "moves_to": _TEXT, "observed": _FLAG}
_KILL = _Shape({**_VICTIM, "lost": _NUMBER}, {**_CLAIM, "inferred": _FLAG, "warned_in": _COUNT})
_WARN = _Shape({**_VICTIM, "kill_at": _NUMBER}, {**_CLAIM, "again": _FLAG})
_ROUND = _Shape(
    {
        "round": _COUNT,
        "call": _Type('"decide" or "step"', lambda value: value in ("decide", "step")),
        "victims": [_Shape({"id": _TEXT, "phase": _TEXT, "kill_at": _NUMBER}, {"for": _TEXT})],
    },
    {
        "state": _TABLE,
        "fits": [_Shape({"app": _TEXT, "request": _TEXT, "nodes": _TEXTS, **_REASON})],
        "rule": [_Shape({"id": _TEXT, "taken": _COUNTS, **_REASON})],
        "taken": [_Shape({"id": _TEXT, "after": _COUNT})],
        "shown": _Shape({}, {"nodes": [_NODE], "apps": [_APP], "containers": [_CONTAINER]}),
        "hidden": _Shape({}, {"nodes": _TEXTS, "apps": _TEXTS, "containers": _TEXTS}),
    },
)
_SHAPES = {
    "journal": _Shape({"version": _COUNT, "rounds": _COUNT}),
    "tick": _Shape({}),
    "dropped": _Shape({"lines": _COUNT, "kills": _COUNT}),
    "policy": _Shape({"policy": _TABLE, "shared_partitions": _TEXTS}),
    "node": _Shape({"node": _NODE}),
    "node-gone": _Shape({"id": _TEXT}),
    "arrive": _Shape({"app": _APP}),
    "app": _Shape({"app": _APP}, {"ran": _FLAG}),
    "leave": _Shape({"id": _TEXT}),
    "start": _Shape({"container": _CONTAINER, "queue": _TEXT}, {"wait": _NUMBER}),
    "container": _Shape({"container": _CONTAINER}),
    "end": _Shape({**_STAY, "outcome": _TEXT}),
    "usage": _Shape(
        {"queue": _TEXT, "partition": _TEXT, "used": _AMOUNTS, "asked": _AMOUNTS, "guarantee": _AMOUNTS}
    ),
    "round": _ROUND,
    "warn": _WARN,
    "spare": _Shape(_STAY, {"observed": _FLAG}),
    "order": _KILL,
    "not-killed": _Shape(_STAY),
    "kill": _KILL,
    "carried": _Shape(
        {"id": _TEXT},
        {"warn": _WARN, "order": _Shape({**_KILL.required, "time": _NUMBER}, _KILL.optional), "kill": _KILL},
    ),
}
_EVERY_LINE = _Shape({"event": _TEXT, "time": _NUMBER})


def check(line: object) -> None:
    """Raise an `InputError` unless this is a sound line. A kind or a field that is not known is sound."""
    if type(line) is not dict:
        raise InputError(f"expected an object, found {reprlib.repr(line)}")
    if line.get("event") == "journal" and (version := line.get("version")) != VERSION:
        raise InputError(f"this release reads version {VERSION} of the journal, not {reprlib.repr(version)}")
    _check_fields(line, _EVERY_LINE, "")
    if shape := _SHAPES.get(line["event"]):
        _check_fields(line, shape, "")


def _check_fields(table: Line, shape: _Shape, prefix: str) -> None:
    for name in shape.required:
        if name not in table:
            raise InputError(f"the field {prefix}{name} is missing")
    for name, value in table.items():
        expected = shape.required.get(name) or shape.optional.get(name)
        if expected is not None and not (type(expected) is _Type and expected.accepts(value)):
            _check_nested(value, expected, prefix + name)


def _check_nested(value: object, expected: Any, place: str) -> None:
    if type(expected) is _Shape and type(value) is dict:
        _check_fields(value, expected, f"{place}.")
    elif type(expected) is list and type(value) is list:
        for position, item in enumerate(value):
            _check_nested(item, expected[0], f"{place}[{position}]")
    else:
        name = (
            expected.name if type(expected) is _Type else "a list" if type(expected) is list else "an object"
        )
        raise InputError(f"{place}: expected {name}, found {reprlib.repr(value)}")
