"""Text for a terminal or a pipe. Names are never read as markup, and nothing is cut off."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from giveway_cli._streams import echo, printing
from giveway_cli._text import printable

T = TypeVar("T")

GAP = 2
MAX_PROSE_WIDTH = 110
MAX_NAME_WIDTH = 48  # a longer name gets a line of its own, rather than push every row aside
MIN_BAR_WIDTH, MAX_BAR_WIDTH = 6, 32


class Fill(NamedTuple):
    """How one part of a bar is drawn. Fills differ in shape as well as in colour, which a pipe lacks."""

    glyph: str
    ascii: str
    style: str
    meaning: str


class Row(NamedTuple):
    """A row of a table: a name, its figures, and the amounts that its bar shows."""

    name: str
    cells: Sequence[str]
    bar: Sequence[tuple[Fill, int]] = ()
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
        self._fills_used: set[Fill] = set()

    def show(self) -> None:
        """Print the lines that were collected."""
        with printing(), self._console.capture() as capture:
            self._console.print(Segments(self._segments), crop=False)
        echo(capture.get().removesuffix("\n"))

    def fold(self, items: Sequence[T], most: int) -> Sequence[T]:
        """Return the first `most` items, or all under `--all`.

        One item too many is kept, since saying that it was left out would take as much room.
        """
        if self._show_all or len(items) <= most + 1:
            return items
        self.folded = True
        return items[:most]

    def join_folded(self, names: Sequence[str], most: int) -> str:
        """Join the first `most` names with commas, and say how many more there are."""
        shown = self.fold(names, most)
        more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
        return ", ".join(shown) + more

    def heading(self, text: str) -> None:
        """Add a bold line, with a blank one before it unless it is the first."""
        if self._segments:
            self.blank()
        self.paragraph(text, style="bold")

    def blank(self) -> None:
        """Add an empty line."""
        self._line()

    def paragraph(self, text: str, *, indent: int = 0, hang: int = 0, style: str = "") -> None:
        """Add text, wrapped between words so that a name or a key stays whole.

        Lines after the first are indented by `hang` more.
        """
        for line in textwrap.wrap(
            self._printable(text),
            min(self._width, MAX_PROSE_WIDTH),
            initial_indent=" " * indent,
            subsequent_indent=" " * (indent + hang),
            break_long_words=False,
            break_on_hyphens=False,
        ):
            self._line((line, style))

    def line(self, text: str, *, style: str = "") -> None:
        """Add one line that is never wrapped, so that it can be copied."""
        self._line((self._printable(text), style))

    def table(self, headers: Sequence[str], rows: Sequence[Row]) -> None:
        """Add a table of names and figures, with bars on one scale if there is room for them.

        rich's Table would crop or fold what does not fit, and is slow with thousands of rows.
        """
        rows = [Row(headers[0], headers[1:], style="dim"), *rows]
        names = [self._printable(row.name) for row in rows]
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
            parts = [(label + figures if bar else (label + figures).rstrip(), row.style)]
            if bar:
                parts += [(" " * GAP, ""), *bar]
            self._line(*parts)

    def legend(self, fills: Sequence[Fill]) -> None:
        """Add a line that explains those of the fills that some bar has used."""
        parts = []
        for fill in fills:
            if fill in self._fills_used:
                parts += [("  ", ""), (self._glyph(fill), fill.style), (f" {fill.meaning}", "dim")]
        if parts:
            self._line(*parts[1:])

    def _bar(self, amounts: Sequence[tuple[Fill, int]], longest: int, width: int) -> list[tuple[str, str]]:
        """Return the text and style of each part of a bar.

        Every part gets at least one cell, since the reader looks for the little that a queue loses.
        """
        shown = [(fill, amount) for fill, amount in amounts if amount > 0]
        parts, reached, drawn = [], 0, 0
        for index, (fill, amount) in enumerate(shown, start=1):
            reached += amount
            end = min(max(round(reached * width / longest), drawn + 1), width - (len(shown) - index))
            parts.append((self._glyph(fill) * (end - drawn), fill.style))
            drawn = end
            self._fills_used.add(fill)
        return parts

    def _glyph(self, fill: Fill) -> str:
        return fill.glyph if self._encoding.startswith("utf") else fill.ascii

    def _printable(self, text: str) -> str:
        return printable(text).encode(self._encoding, "backslashreplace").decode(self._encoding)

    def _line(self, *parts: tuple[str, str]) -> None:
        self._segments += [Segment(text, Style.parse(style)) for text, style in parts]
        self._segments.append(Segment.line())
