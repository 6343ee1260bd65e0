"""What the user says about a trace with `--columns`."""

from collections.abc import Collection

import attrs

from giveway import InputError
from giveway_simulator._traces._layouts import (
    LABEL,
    NEEDS,
    ROLES,
    SPELLINGS,
    column_for,
    dimension,
    is_dimension,
    scale_of,
)
from giveway_simulator._traces._table import Column, quoted

WAYS = {"decimal": ("point", "comma"), "dates": ("day-first", "month-first")}
_NO_COLUMN = "-"


@attrs.frozen
class Options:
    """The parts of `--columns`.

    Attributes:
        fields: The names of the columns of a file without a header.
        mapping: The column of each role that the user names.
        unread: The roles that no column is to play.
        ways: For some of `WAYS`, the one in which the file is written.
    """

    fields: list[str] = attrs.Factory(list)
    mapping: dict[str, Column] = attrs.Factory(dict)
    unread: set[str] = attrs.Factory(set)
    ways: dict[str, str] = attrs.Factory(dict)


def parse_columns(text: str, dimensions: Collection[str]) -> Options:
    """Read `--columns`, whose roles include the node's `dimensions`."""
    sizes = dict.fromkeys([*SPELLINGS, *map(dimension, dimensions)])
    options, seen = Options(), set()
    for item in filter(None, map(str.strip, text.split(","))):
        key, equals, value = map(str.strip, item.partition("="))
        if not equals:
            options.fields.append(item.partition("%")[0])  # sacct's --format may give a width.
            continue
        role = key if key.startswith((LABEL, NEEDS)) else dimension(key)
        if (is_dimension(role) and role not in sizes and role not in WAYS) or role in (LABEL, NEEDS):
            roles = ", ".join([*ROLES, *sizes, "label.NAME", "needs.LABEL", *WAYS])
            raise InputError(f"{quoted(key)} is no dimension of --node and none of: {roles}", "--columns")
        if role in seen or not value:
            raise InputError(f"{quoted(key)} needs exactly one column", "--columns")
        seen.add(role)
        if role in WAYS:
            if value.lower() not in WAYS[role]:
                raise InputError(f"{role} is {' or '.join(WAYS[role])}, not {quoted(value)}", "--columns")
            options.ways[role] = value.lower()
        elif value == _NO_COLUMN:
            options.unread.add(role)
        else:
            name, _, unit = value.rpartition(":")
            scale = scale_of(role, unit) if name else None
            options.mapping[role] = Column(name, scale) if scale else column_for(role, value)
    return options
