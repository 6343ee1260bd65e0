"""Lines for a person, on a terminal or in a pipe. Users' text stays text, and nothing is cut off."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from giveway_cli._text import printable

T = TypeVar("T")

GAP = 2
MAX_PROSE_WIDTH = 110
MAX_NAME_WIDTH = 48  # a longer name gets a line of its own, rather than push every row aside
MIN_BAR_WIDTH, MAX_BAR_WIDTH = 6, 32


class Ink(NamedTuple):
    """One kind of stretch in a bar. It differs in shape as well as in colour, for pipes."""

    glyph: str
    ascii: str
    style: str
    meaning: str


class Row(NamedTuple):
    name: str
    cells: Sequence[str]
    bar: Sequence[tuple[Ink, int]] = ()
    style: str = ""


class Page:
    """Collects lines, and prints them at once."""

    def __init__(self, *, show_all: bool = False) -> None:
        self.folded = False
        self._show_all = show_all
        self._console = Console()
        self._width = self._console.width
        self._encoding = self._console.encoding
        self._segments: list[Segment] = []
        self._inks_used: set[Ink] = set()

    def show(self) -> None:
        self._console.print(Segments(self._segments), crop=False)

    def fold(self, items: Sequence[T], most: int) -> Sequence[T]:
        """The items to show. One too many is shown too: to say that it is folded takes as much room."""
        if self._show_all or len(items) <= most + 1:
            return items
        self.folded = True
        return items[:most]

    def listed(self, names: Sequence[str], most: int) -> str:
        """The names to show, and how many more there are."""
        shown = self.fold(names, most)
        more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
        return ", ".join(shown) + more

    def heading(self, text: str) -> None:
        if self._segments:
            self.blank()
        self.paragraph(text, style="bold")

    def blank(self) -> None:
        self._line()

    def paragraph(self, text: str, *, indent: int = 0, hang: int = 0, style: str = "") -> None:
        """A paragraph, wrapped between words so that a name or a key stays whole."""
        for line in textwrap.wrap(
            self._safe(text),
            min(self._width, MAX_PROSE_WIDTH),
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + hang),
            break_long_words=False,
            break_on_hyphens=False,
        ):
            self._line((line, style))

    def line(self, text: str, *, style: str = "") -> None:
        """One line that is never wrapped, so that it can be copied."""
        self._line((self._safe(text), style))

    def table(self, headers: Sequence[str], rows: Sequence[Row]) -> None:
        """Names, then figures, then bars on one scale if there is room left.

        rich's Table would crop or fold what does not fit, and is slow with thousands of rows.
        """
        rows = [Row(headers[0], headers[1:], style="dim"), *rows]
        names = [self._safe(row.name) for row in rows]
        widths = [max(map(len, column)) + GAP for column in zip(*(row.cells for row in rows), strict=True)]
        name_width = max(width for width in map(cell_len, names) if width <= MAX_NAME_WIDTH)
        bar_width = min(MAX_BAR_WIDTH, self._width - name_width - sum(widths) - GAP)
        longest = max(sum(amount for _, amount in row.bar if amount > 0) for row in rows)
        for name, row in zip(names, rows, strict=True):
            label = name + " " * (name_width - cell_len(name))
            if cell_len(name) > name_width:
                self._line((name, row.style))
                label = " " * name_width
            figures = "".join(cell.rjust(width) for cell, width in zip(row.cells, widths, strict=True))
            bar = self._bar(row.bar, longest, bar_width) if bar_width >= MIN_BAR_WIDTH else []
            self._line((label + figures, row.style), *([(" " * GAP, ""), *bar] if bar else []))

    def legend(self, inks: Sequence[Ink]) -> None:
        """Explain those of the inks that some bar has used."""
        parts = []
        for ink in inks:
            if ink in self._inks_used:
                parts += [("  ", ""), (self._glyph(ink), ink.style), (f" {ink.meaning}", "dim")]
        if parts:
            self._line(*parts[1:])

    def _bar(self, stretches: Sequence[tuple[Ink, int]], longest: int, width: int) -> list[tuple[str, str]]:
        """Each stretch shows, however small: the little that a queue loses is what the reader looks for."""
        shown = [(ink, amount) for ink, amount in stretches if amount > 0]
        parts, reached, drawn = [], 0, 0
        for index, (ink, amount) in enumerate(shown, start=1):
            reached += amount
            end = min(max(round(reached * width / longest), drawn + 1), width - (len(shown) - index))
            parts.append((self._glyph(ink) * (end - drawn), ink.style))
            drawn = end
            self._inks_used.add(ink)
        return parts

    def _glyph(self, ink: Ink) -> str:
        return ink.glyph if self._encoding.startswith("utf") else ink.ascii

    def _safe(self, text: str) -> str:
        return printable(text).encode(self._encoding, "backslashreplace").decode(self._encoding)

    def _line(self, *parts: tuple[str, str]) -> None:
        self._segments += [Segment(text, Style.parse(style)) for text, style in parts]
        self._segments.append(Segment.line())
