"""Tables with a line of dashes under the header, as plain `sacct` prints them."""

import re
from collections.abc import Sequence
from itertools import pairwise

import attrs

from giveway import InputError
from giveway_simulator._traces._header import first_lines
from giveway_simulator._traces._rows import Dump, joined
from giveway_simulator._traces._table import Table

_RULER = re.compile(r"\s*-+( +-+)+\s*")


def looks_padded(text: str) -> bool:
    """Say whether an early line has a run of dashes under each word of the line above it."""
    lines = first_lines(text)
    return any(_is_header(*pair) for pair in pairwise(lines))


def _is_header(content: str, below: str) -> bool:
    return (
        bool(_RULER.fullmatch(below))
        and len(content.split()) == len(below.split())
        and not content.startswith(";")
    )


def read_padded(text: str) -> Table:
    """Cut each line where the dashes above it have gaps."""
    lines = text.split("\n")
    headers = [index for index in range(len(lines) - 1) if _is_header(lines[index], lines[index + 1])]
    dumps = []
    for first, end in zip(headers, [*headers[1:], len(lines)], strict=True):
        dump = Dump(first + 1, lines[first].split())
        starts = [0, *(gap.end() for gap in re.finditer("(?<=-) +(?=-)", lines[first + 1]))]
        for line, content in enumerate(lines[first + 2 : end], first + 3):
            if content.strip() and not content.startswith(("#", "```")):
                dump.rows.append(_cells(content, starts, line))
                dump.lines.append(line)
        dumps.append(dump)
    return attrs.evolve(joined(dumps), is_padded=True)


def _cells(content: str, starts: Sequence[int], line: int) -> list[str]:
    # sacct pads to a number of bytes, and other programs to a number of characters.
    for encoding, size in (("utf-8", 1), ("utf-32-be", 4)):
        data, space = content.encode(encoding), " ".encode(encoding)
        edges = [start * size for start in starts]
        if all(data[edge - size : edge] in (space, b"") for edge in edges[1:]):
            return [
                data[start:end].decode(encoding) for start, end in zip(edges, [*edges[1:], None], strict=True)
            ]
    raise InputError(
        "does not line up with the dashes under the header; give sacct --parsable2", f"line {line}"
    )
