"""Errors and remarks about a configuration, kept in parts so that a check can list them as findings."""

from pathlib import Path
from typing import Literal

import attrs

from giveway import InputError


@attrs.frozen
class Place:
    """A file, perhaps with a line and a key or an element. An override has its flag in place of a file."""

    file: Path | str
    line: int | None = None
    key: str = ""

    @classmethod
    def of_override(cls, key: str) -> "Place":
        return cls(f"--set {key}")

    def __str__(self) -> str:
        line = f"line {self.line}" if self.line else ""
        return ", ".join(filter(None, [str(self.file), line, self.key]))


@attrs.frozen
class Remark:
    """Something to report about one place in a configuration.

    Attributes:
        kind: Hadoop has `refused` or `ignored` it, or Hadoop accepts it and it is `unmodelled` in giveway.
        remedy: What to do about it. Only a check shows this.
        advice: A remedy that is also shown at the end of every message.
    """

    kind: Literal["refused", "ignored", "unmodelled"]
    place: Place
    problem: str
    remedy: str = ""
    advice: str = ""

    @classmethod
    def refused_at_startup(cls, place: Place, cause: str, remedy: str) -> "Remark":
        """Return a remark on an error that stops a ResourceManager, but not the conversion."""
        return cls("refused", place, f"Hadoop would refuse to start: {cause}", remedy)

    @property
    def message(self) -> str:
        return f"{self.problem}; {self.advice}" if self.advice else self.problem

    def __str__(self) -> str:
        return f"{self.place}: {self.message}."


class ConfError(InputError):
    """An error that leaves the configuration without a clear meaning, and so stops the conversion."""

    def __init__(self, place: Place, problem: str, remedy: str = "", advice: str = "") -> None:
        self.remark = Remark("refused", place, problem, remedy, advice)
        super().__init__(self.remark.message, str(place))
        self.args = place, problem, remedy, advice  # so that it can be pickled
