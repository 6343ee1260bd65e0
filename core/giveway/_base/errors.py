"""The two ways in which a call can fail."""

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


def under(error: InputError, *path: str | int) -> InputError:
    """Return the error as seen from further out, where `path` leads to its place."""
    place = error.place
    for step in reversed(path):
        head = (
            f"[{step}]" if isinstance(step, int) else dotted(step if len(step) <= 200 else step[:197] + "...")
        )
        place = f"{head}.{place}" if place and not place.startswith("[") else head + place
    return InputError(error.cause, place)


@contextmanager
def at(*path: str | int) -> Iterator[None]:
    """Put `path` before the place of any `InputError` in the block."""
    try:
        yield
    except InputError as error:
        raise under(error, *path) from None


def shown(value: object) -> str:
    """Quote a user's value in a message, however large it is."""
    if isinstance(value, dict):
        return "a table"
    if isinstance(value, list | tuple):
        return "a list"
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    text = json.dumps(value) if value is None or isinstance(value, bool) else repr(value)
    return text if len(text) <= 80 else text[:77] + "..."


def nearest(name: str, known: Iterable[str]) -> str:
    """Return the end of a sentence about an unknown name: the likely one, or some that exist."""
    names = sorted(known)
    by_lower_case = {other.lower(): other for other in names}
    if matches := difflib.get_close_matches(name[:200].lower(), by_lower_case, n=1):
        return f"; did you mean {by_lower_case[matches[0]]!r}?"
    return f"; there are: {', '.join(names)}" if 0 < len(names) <= 30 else ""
