"""Write a policy in its plain form as a policy file."""

from collections.abc import Iterator, Mapping
from typing import Any

import tomli_w


def as_toml(policy: Mapping[str, Any]) -> str:
    """Return the text of the policy file."""
    return "\n".join(_sections(policy))


def _sections(policy: Mapping[str, Any]) -> Iterator[str]:
    """Yield a table for each plugin and each queue. tomli-w alone would also give every amount one."""
    groups = ("plugins", "queues")
    yield _lines({name: value for name, value in policy.items() if name not in groups and value is not None})
    for group in groups:
        for name, table in policy[group].items():
            yield tomli_w.dumps({group: {name: {}}}) + _lines(table)


def _lines(table: Mapping[str, Any]) -> str:
    return "".join(f"{_pair(name, value)}\n" for name, value in table.items())


def _pair(name: str, value: object) -> str:
    key = tomli_w.dumps({name: 0}).removesuffix(" = 0\n")
    if isinstance(value, Mapping):
        pairs = ", ".join(_pair(*item) for item in value.items())
        return f"{key} = {{ {pairs} }}" if pairs else f"{key} = {{}}"
    if isinstance(value, list):
        return f"{key} = [{', '.join(_pair('_', item).removeprefix('_ = ') for item in value)}]"
    return tomli_w.dumps({name: value}).removesuffix("\n")
