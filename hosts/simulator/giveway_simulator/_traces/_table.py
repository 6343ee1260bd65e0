"""What every format is read into: rows of text, and the columns that play each role."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import attrs

from giveway import InputError

T = TypeVar("T")


class Column(NamedTuple):
    """A column's name, and what turns its numbers into seconds or into whole units, if that is known."""

    name: str
    scale: float | None = None


Layout = Mapping[str, Column]


@attrs.frozen(kw_only=True)
class Table:
    """A trace as text. `rows` have a cell for each of `names`, and `lines` say where each is in the file."""

    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    layout: Layout
    dropped: Counter[str] = attrs.Factory(Counter)
    has_semicolons: bool = False

    def cells(self, name: str) -> list[str]:
        """Return a column, whatever the letter case and the spaces of its name."""
        found = [index for index, other in enumerate(self.names) if folded(other) == folded(name)]
        if not found:
            raise InputError(f"has no column {quoted(name)}; there are: {listed(self.names)}")
        if len(found) > 1:
            raise InputError(f"has {len(found)} columns called {quoted(name)}")
        return [row[found[0]].strip() for row in self.rows]

    def parsed(self, name: str, cells: Sequence[str], parse: Callable[[str], T]) -> list[T | None]:
        """Parse each different cell of a column once. An empty one is None."""
        values: dict[str, T] = {}
        for cell in filter(None, dict.fromkeys(cells)):
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                line = self.lines[cells.index(cell)]
                raise InputError(f"{listed([name])} is {quoted(cell)}: {error}", f"line {line}") from None
        return list(map(values.get, cells))


def plain_layout(**names: str) -> dict[str, Column]:
    """Return a layout whose numbers need no scaling."""
    return {role: Column(name) for role, name in names.items()}


def folded(name: str) -> str:
    """Return a column's name in the form in which it is compared."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def quoted(text: str) -> str:
    """Quote a trace's text in a message, however long it is."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str]) -> str:
    """List a trace's names in a message, however many there are."""
    shown = [quoted(name)[1:-1] for name in names if name]
    return ", ".join(shown[:40]) + (", ..." if len(shown) > 40 else "")
