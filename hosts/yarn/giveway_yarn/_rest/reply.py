"""JSON as any release of Hadoop writes it: a list of one may be bare, an empty one null, a number text."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator

import attrs

from giveway import InputError

_WHOLE = re.compile(r"-?[0-9]{1,19}")


@attrs.frozen
class Reply:
    """A part of a reply that knows where it came from. A part that is missing is false."""

    value: object
    url: str
    path: str = ""

    @classmethod
    def parse(cls, body: bytes, url: str) -> "Reply":
        try:
            return cls(json.loads(body, object_pairs_hook=_gather_repeats), url)
        except RecursionError:
            raise InputError("the reply is nested too deeply", url) from None
        except ValueError:
            start = body[:60].decode(errors="replace")
            raise InputError(f"the reply is not JSON; it starts with {start!r}", url) from None

    def __bool__(self) -> bool:
        return self.value not in (None, "", {}, [])

    def __contains__(self, key: str) -> bool:
        return isinstance(self.value, dict) and key in self.value

    def __getitem__(self, key: str) -> "Reply":
        if self and not isinstance(self.value, dict):
            raise self.error("expected an object")
        value = self.value.get(key) if isinstance(self.value, dict) else None
        return Reply(value, self.url, f"{self.path}.{key}" if self.path else key)

    def __iter__(self) -> Iterator["Reply"]:
        if isinstance(self.value, list):
            for index, item in enumerate(self.value):
                yield Reply(item, self.url, f"{self.path}[{index}]")
        elif self:
            yield self

    def unwrapped(self, key: str) -> "Reply":
        """Return the value under a key if there is one, or else this: only some releases wrap it."""
        if key not in self:
            return self
        return self[key]

    def required(self, key: str) -> "Reply":
        """Return the part under a key, which may be empty. Raise if the key is missing."""
        if key not in self:
            raise self[key].error("missing")
        return self[key]

    def text(self, default: str | None = None) -> str:
        if not self and default is not None:
            return default
        if self and type(self.value) in (str, int):  # some releases write a name of digits as a number
            return str(self.value)
        raise self.error("expected text")

    def integer(self, default: int | None = None) -> int:
        if not self and default is not None:
            return default
        if type(self.value) in (str, int) and _WHOLE.fullmatch(str(self.value)):
            return int(str(self.value))
        raise self.error("expected a whole number")

    def count(self) -> int:
        if not 0 <= (number := self.integer()) <= 10**15:
            raise self.error("expected a whole number from 0 to 10^15")
        return number

    def flag(self, default: bool) -> bool:
        if not self:
            return default
        if type(self.value) in (str, bool) and (word := str(self.value).lower()) in ("true", "false"):
            return word == "true"
        raise self.error("expected true or false")

    def error(self, cause: str) -> InputError:
        """Return an error at this part of the reply, for the caller to raise."""
        return InputError(cause, f"{self.url}: {self.path}" if self.path else self.url)


def _gather_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    """Make an object in which a repeated key has a list of its values.

    Older releases write a map as one object with the key `entry` repeated.
    """
    table = dict(pairs)
    if len(table) == len(pairs):
        return table
    gathered = defaultdict(list)
    for key, value in pairs:
        gathered[key].append(value)
    return {key: values if len(values) > 1 else values[0] for key, values in gathered.items()}
