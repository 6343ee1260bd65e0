"""What the readers have to say of a configuration, in parts, for a message or for a check's finding."""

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
    """Hadoop has `refused` or `ignored` something, or it takes what is `unmodelled` in giveway.

    Only a check shows the `remedy`. `advice` is one that every message ends with.
    """

    kind: Literal["refused", "ignored", "unmodelled"]
    place: Place
    problem: str
    remedy: str = ""
    advice: str = ""

    @classmethod
    def tolerated(cls, place: Place, cause: str, remedy: str) -> "Remark":
        """A fault that stops a ResourceManager, but leaves no doubt about the answer."""
        return cls("refused", place, f"Hadoop would refuse to start: {cause}", remedy)

    @property
    def message(self) -> str:
        return f"{self.problem}; {self.advice}" if self.advice else self.problem

    def __str__(self) -> str:
        return f"{self.place}: {self.message}."


class Refusal(InputError):
    """A fault that leaves the configuration without a plain meaning."""

    def __init__(self, place: Place, problem: str, remedy: str = "", advice: str = "") -> None:
        self.remark = Remark("refused", place, problem, remedy, advice)
        super().__init__(self.remark.message, str(place))
        self.args = place, problem, remedy, advice  # so that it can be pickled
