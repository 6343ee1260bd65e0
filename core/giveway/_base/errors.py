"""The two errors that a call can raise, and helpers for their messages."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

LARGEST = 2**63 - 1  # of any number that is read or saved


class InputError(ValueError):
    """A cluster, a policy or a saved state is wrong at `place`, such as `apps[3].queue`."""

    def __init__(self, cause: str, place: str = "") -> None:
        super().__init__(cause, place)
        self.cause = cause
        self.place = place

    def __str__(self) -> str:
        return f"{self.place}: {self.cause}" if self.place else self.cause


class PluginError(Exception):
    """A plugin cannot be loaded, raised, or broke a rule. The round changed nothing."""

    def __init__(self, plugin: str, cause: str) -> None:
        super().__init__(plugin, cause)
        self.plugin = plugin
        self.cause = cause

    def __str__(self) -> str:
        return f"plugin {self.plugin!r} {self.cause}"


def dotted(*keys: str) -> str:
    """Write a path of keys as TOML does."""
    return ".".join(
        key if re.fullmatch(r"[\w-]+", key, re.ASCII) else json.dumps(key, ensure_ascii=False) for key in keys
    )


def nested_in(error: InputError, *path: str | int) -> InputError:
    """Return the error with `path` put before its place."""
    place = error.place
    for step in reversed(path):
        head = f"[{step}]" if isinstance(step, int) else dotted(_shortened(step, 200))
        separator = "." if place and not place.startswith("[") else ""
        place = head + separator + place
    return InputError(error.cause, place)


@contextmanager
def errors_at(*path: str | int) -> Iterator[None]:
    """Put `path` before the place of any `InputError` in the block."""
    try:
        yield
    except InputError as error:
        raise nested_in(error, *path) from None


def describe(value: object) -> str:
    """Quote a user's value in a message, however large it is."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    text = json.dumps(value) if value is None or isinstance(value, bool) else repr(value)
    return _shortened(text, 80)


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return the end of a sentence about an unknown name: the likely one, or some that exist."""
    names = sorted(known)
    by_lower_case = {other.lower(): other for other in names}
    if matches := difflib.get_close_matches(name[:200].lower(), by_lower_case, n=1):
        return f"; did you mean {by_lower_case[matches[0]]!r}?"
    return f"; there are: {', '.join(names)}" if 0 < len(names) <= 30 else ""


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."
