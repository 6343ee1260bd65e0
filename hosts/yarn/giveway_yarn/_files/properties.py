"""Hadoop's one name space of properties: layers, variables, typed values, and where each was written."""

import bisect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from giveway_yarn._common.diagnostics import ConfError, Place, Remark
from giveway_yarn._common.text import quoted
from giveway_yarn._common.units import FLOAT, LARGEST
from giveway_yarn._files.defaults import YARN_DEFAULTS
from giveway_yarn._files.property_file import Property, PropertyFile

MAX_SUBSTITUTIONS = 20
MAX_EXPANDED = 65_536

_VARIABLE = re.compile(r"\$\{([^}$ ]+)\}")
_FROM_ENVIRONMENT = re.compile(r"(env\.[^:-]+):?-(.*)", re.DOTALL)
_INTEGER = re.compile(r"[-+]?\d{1,19}|(-?0[xX][0-9a-fA-F]{1,16})", re.ASCII)


class Properties:
    """The properties of the files loaded so far, and the remarks that reading them has raised.

    `more_files` gives the files that only supply variables. It is called once, if a variable is unknown.
    """

    def __init__(
        self,
        overrides: Mapping[str, str] = {},
        more_files: Callable[[], Iterable[PropertyFile | ConfError]] = tuple,
    ) -> None:
        self._more_files = more_files
        self._left_out: list[ConfError] = []
        self.overrides = dict(overrides)
        self._set = {key: Property(Path(), 0, key, text) for key, text in overrides.items() if text}
        self._final = set(overrides)
        self._unread = dict.fromkeys(overrides)
        self._sorted_keys: list[str] = []
        self._last_file = Path()
        self._remarks: dict[Remark, None] = {}

    def load(self, file: PropertyFile) -> None:
        """Add a file's properties. They replace earlier ones, except those that are final or overridden."""
        for entry in file.properties:
            if entry.value and entry.name not in self._final:
                self._set[entry.name] = entry
            if entry.final:
                self._final.add(entry.name)
        self._sorted_keys = sorted(self._set)
        self._last_file = file.path

    def leave_out(self, error: ConfError) -> None:
        """Remark that a file which could set a variable cannot be read."""
        self._left_out.append(error)
        problem = f"{error.remark.problem}, so nothing in this file counts here"
        self._remarks[Remark("unmodelled", error.remark.place, problem)] = None

    def assume(self, path: Path, key: str, text: str, cause: str) -> None:
        """Give a key the value that a missing file most likely has, and say so."""
        self.load(PropertyFile(path, [Property(path, 0, key, text)]))
        if key not in self.overrides:
            self.note_unmodelled(
                key, f"{cause}, so this is taken to be {text}, and the rest of that file as its defaults"
            )

    def __contains__(self, key: str) -> bool:
        self.mark_read(key)
        return key in self._set

    def mark_read(self, key: str) -> None:
        """Record that a key was read, so that an override of it is not reported as unused."""
        self._unread.pop(key, None)

    def below(self, prefix: str) -> Iterator[str]:
        """Yield the rest of each key that starts with a prefix."""
        keys = self._sorted_keys
        for index in range(bisect.bisect_left(keys, prefix), len(keys)):
            if not keys[index].startswith(prefix):
                return
            yield keys[index].removeprefix(prefix)

    def text(self, key: str, default: str = "") -> str:
        """Return a value, untrimmed, with its variables replaced up to the first unknown one."""
        if key not in self:
            return default
        text = self._set[key].value
        for _ in range(MAX_SUBSTITUTIONS):
            variable = _VARIABLE.search(text)
            if not variable or (value := self._variable(key, variable[1])) is None:
                return text
            text = text[: variable.start()] + value + text[variable.end() :]
            if len(text) > MAX_EXPANDED:
                raise self.error(key, f"its variables expand past the limit of {MAX_EXPANDED:,} characters")
        raise self.error(key, f"its variables form a cycle, or take {MAX_SUBSTITUTIONS} replacements or more")

    def names(self, key: str) -> list[str]:
        """Return the names in a comma-separated value."""
        return [name for part in self.text(key).split(",") if (name := part.strip())]

    def switch(self, key: str) -> bool | None:
        """Return True or False if the value says so, and otherwise None."""
        return {"true": True, "false": False}.get(self.text(key).strip().lower())

    def flag(self, key: str, default: bool = False) -> bool:
        """Return a boolean value. Any other text gives the default, with a remark."""
        if (written := self.switch(key)) is not None:
            return written
        if key in self:
            problem = f"{quoted(self.text(key))} is neither true nor false, so Hadoop ignores it"
            self.note_ignored(key, problem, "write true or false")
        return default

    def integer(self, key: str, default: int, *, least: int = -LARGEST) -> int:
        if key not in self:
            return default
        text = self.text(key)
        if not (match := _INTEGER.fullmatch(text.strip())):
            raise self._not_a("whole number", key, text)
        value = int(match[0], 16 if match[1] else 10)
        self._check_range(key, value, least, 2**63 - 1)
        return value

    def number(self, key: str, default: float, *, least: float = 0, most: float = LARGEST) -> float:
        return self.as_number(key, self.text(key), least=least, most=most) if key in self else default

    def as_number(self, key: str, text: str, *, least: float = 0, most: float = LARGEST) -> float:
        """Parse a part of the key's value."""
        if not (match := FLOAT.fullmatch(text.strip())):
            raise self._not_a("number", key, text)
        value = float(match[1])
        self._check_range(key, value, least, most)
        return value

    def unexpanded(self, key: str) -> str:
        """Return a value without replacing its variables, so that a cycle among them is no error."""
        return self._set[key].value if key in self else ""

    def place(self, key: str) -> Place:
        """Return where a key is written. One that is not written is placed in the last file loaded."""
        if key in self.overrides:
            return Place.of_override(key)
        entry = self._set.get(key) or Property(self._last_file, 0)
        return Place(entry.path, entry.line or None, key)

    def error(self, key: str, cause: str, remedy: str = "", *, advice: str = "") -> ConfError:
        """Return an error at a key, for the caller to raise."""
        return ConfError(self.place(key), cause, remedy, advice)

    def note_refused(self, key: str, cause: str, remedy: str = "") -> None:
        """Remark that Hadoop would refuse to start because of this key."""
        self._remarks[Remark.refused_at_startup(self.place(key), cause, remedy)] = None

    def note_ignored(self, key: str, problem: str, remedy: str = "") -> None:
        self._remarks[Remark("ignored", self.place(key), problem, remedy)] = None

    def note_unmodelled(self, key: str, problem: str) -> None:
        self._remarks[Remark("unmodelled", self.place(key), problem)] = None

    @property
    def remarks(self) -> tuple[Remark, ...]:
        """The remarks so far, and one for each override that nothing has read. Read this last."""
        unread = "nothing reads this key in this configuration, so it changes nothing"
        return (*self._remarks, *(Remark("ignored", self.place(key), unread) for key in self._unread))

    def _variable(self, key: str, name: str) -> str | None:
        """Return a variable's value, or None if it is unknown.

        The daemon's environment is not known here, so only an override or a default can stand in for it.
        """
        with_default = _FROM_ENVIRONMENT.fullmatch(name)
        name = with_default[1] if with_default else name
        if name in self:
            return self._set[name].value
        if with_default:
            self.note_unmodelled(
                key, f"{quoted(name)} is unknown here, so its default {quoted(with_default[2])} is used"
            )
            return with_default[2]
        if name in YARN_DEFAULTS:
            return YARN_DEFAULTS[name]
        if entry := self._elsewhere.get(name):
            problem = f"{quoted(name)} is set only in {entry.path.name}, which a ResourceManager may not load"
            self.note_unmodelled(key, problem)
            return entry.value
        return None

    @cached_property
    def _elsewhere(self) -> dict[str, Property]:
        """The properties of the files that only supply variables."""
        others = Properties()
        for file in self._more_files():
            if isinstance(file, ConfError):
                self.leave_out(file)
            else:
                others.load(file)
        return others._set

    def _not_a(self, kind: str, key: str, text: str) -> ConfError:
        if variable := _VARIABLE.search(text):
            cause = f"needs a {kind}, but no file sets the variable {quoted(variable[1])}"
            cause += "".join(f", unless one that is left out does ({error})" for error in self._left_out[:1])
            return self.error(key, cause, "set the variable, or write its value here")
        return self.error(key, f"{quoted(text)} is not a {kind}", "write a plain number")

    def _check_range(self, key: str, value: float, least: float, most: float) -> None:
        if value < least:
            raise self.error(key, f"must be at least {least:g}, not {value:.10g}")
        if value > most:
            raise self.error(key, f"must be at most {most:g}, not {value:.10g}")
