"""Tables with a separator and quotes, as programs and spreadsheets save them."""

import csv
import io
from collections.abc import Iterator
from itertools import islice

from giveway import InputError
from giveway_simulator._traces._header import Header
from giveway_simulator._traces._rows import joined, split_dumps
from giveway_simulator._traces._table import Table


def read_csv(text: str, header: Header) -> Table:
    """Read the rows under the header."""
    return joined(split_dumps(header.line, header.names, _rows(text, header)), separator=header.separator)


def _rows(text: str, header: Header) -> Iterator[tuple[int, list[str]]]:
    lines = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(lines, delimiter=header.separator, skipinitialspace=True, strict=True)
    first = line = header.line + 1
    try:
        for row in reader:
            yield line, row
            line = first + reader.line_num
    except csv.Error as error:
        raise InputError(f"is not valid CSV: {error}", f"line {line}") from None
