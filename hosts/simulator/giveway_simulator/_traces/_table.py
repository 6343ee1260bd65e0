"""What every format is read into: rows of text, and the columns that play each role."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from operator import itemgetter
from typing import NamedTuple, TypeVar

import attrs

from giveway import InputError

T = TypeVar("T")

REPEATED = "repeats a job of another dump"


class Column(NamedTuple):
    """A column's name, and what turns its numbers into seconds or into whole units.

    `scale` is None if nothing states the unit. `usual` is then the unit that a public trace has there.
    """

    name: str
    scale: float | None = None
    usual: str = ""


Layout = Mapping[str, Column]


class Guess(NamedTuple):
    """How something was read that could mean two things, the flag that changes it, and the role affected."""

    sentence: str
    flag: str = "--columns"
    role: str = ""


@attrs.frozen(kw_only=True)
class Table:
    """A trace as text.

    Attributes:
        rows: Each has a cell for each of `names`.
        lines: Where each row is in the file.
        layout: The format's own. Without one, the names of the columns say what they hold.
        separator: Between the cells of a file that a spreadsheet may have written; otherwise empty.
        joints: The lines at which further dumps begin, if several were joined.
        lacking: The columns that one of those dumps lacks, with the line at which it begins.
        is_padded: Whether a value that ends in `+` was cut short.
        has_unique_ids: Whether rows with one id are one job, even within one dump.
    """

    names: Sequence[str]
    rows: Sequence[Sequence[str]]
    lines: Sequence[int]
    layout: Layout = attrs.Factory(dict)
    separator: str = ""
    joints: Sequence[int] = ()
    lacking: Mapping[str, int] = attrs.Factory(dict)
    is_padded: bool = False
    has_unique_ids: bool = False
    dropped: Counter[str] = attrs.Factory(Counter)
    guesses: Sequence[Guess] = ()

    def cells(self, name: str) -> list[str]:
        """Return a column, whatever the letter case and the spaces of its name."""
        found = [index for index, other in enumerate(self.names) if folded(other) == folded(name)]
        if not found:
            raise InputError(f"has no column {quoted(name)}; there are: {listed(self.names)}")
        if len(found) > 1:
            raise InputError(f"has {len(found)} columns called {quoted(name)}")
        if line := self.lacking.get(folded(name)):
            raise InputError(f"begins a dump without the column {quoted(name)}", f"line {line}")
        return list(map(str.strip, map(itemgetter(found[0]), self.rows)))

    def spelled_alike(self, name: str) -> list[str]:
        """Return a column of names, each in one spelling: with its accents composed, and 18.0 as 18."""
        cells = self.cells(name)
        spellings = {
            cell: re.sub(r"^(\d+)\.0$", r"\1", unicodedata.normalize("NFC", cell))
            for cell in set(cells)
            if cell.endswith(".0") or not cell.isascii()
        }
        return [spellings.get(cell, cell) for cell in cells] if spellings else cells

    def parsed(self, name: str, cells: Iterable[str], parse: Callable[[str], T]) -> dict[str, T]:
        """Parse some cells of a column. `parse` raises ValueError with what it expected."""
        values: dict[str, T] = {}
        for cell in cells:
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                raise self.fault(name, cell, str(error)) from None
        return values

    def fault(self, name: str, cell: str, cause: str) -> InputError:
        """Return the error for a column's cell, at the first line that has it."""
        line = self.lines[self.cells(name).index(cell)]
        return InputError(f"{listed([name])} is {quoted(cell)}: {cause}", f"line {line}")

    def first_cut(self, name: str) -> str | None:
        """Return the first value of a column that was cut short to fit its width."""
        cut = (cell for cell in self.cells(name) if cell.endswith("+")) if self.is_padded else iter(())
        return next(cut, None)

    def require_whole(self, name: str) -> None:
        """Refuse a column in which a value was cut short."""
        if cell := self.first_cut(name):
            advice = f"give sacct --parsable2, or widen the field, as in --format {listed([name])}%80"
            raise self.fault(name, cell, f"it is cut short; {advice}")


def plain_layout(**names: str) -> dict[str, Column]:
    """Return a layout whose numbers are known to need no scaling."""
    return {role: Column(name, 1) for role, name in names.items()}


@lru_cache(maxsize=1024)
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
