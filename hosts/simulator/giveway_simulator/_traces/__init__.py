"""Job traces in their many formats. Each is read as a table, whose layout says what its columns mean."""

from collections.abc import Collection
from pathlib import Path

from giveway import InputError
from giveway_simulator._traces._bars import read_bars
from giveway_simulator._traces._csv import read_csv
from giveway_simulator._traces._file import read_text
from giveway_simulator._traces._hadoop import looks_like_hadoop, read_hadoop
from giveway_simulator._traces._header import find_header, stand_in, with_headers_apart
from giveway_simulator._traces._layouts import dimension
from giveway_simulator._traces._options import Options, parse_columns
from giveway_simulator._traces._padded import looks_padded, read_padded
from giveway_simulator._traces._records import Record, Trace, trace_of
from giveway_simulator._traces._sacct import has_sacct_fields, has_steps, with_sacct_fields
from giveway_simulator._traces._swf import looks_like_swf, read_swf
from giveway_simulator._traces._table import Table, quoted

__all__ = ["Record", "Trace", "dimension", "quoted", "read_trace"]


def read_trace(path: Path, columns: str | None, queue_by: str | None, dimensions: Collection[str]) -> Trace:
    """Read a trace of any format. `columns` may map the node's `dimensions` as well as the usual ones."""
    options = parse_columns(columns or "", dimensions)
    try:
        table = _table(read_text(path), options)
        if not table.layout and (has_sacct_fields(table.names) or has_steps(table)):
            table = with_sacct_fields(table)
        return trace_of(table, options, queue_by, dimensions)
    except InputError as error:
        raise InputError(error.cause, f"{path}, {error.place}" if error.place else str(path)) from None


def _table(text: str, options: Options) -> Table:
    if looks_like_hadoop(text):
        return read_hadoop(text)
    if looks_padded(text):
        return read_padded(text)
    header = find_header(text, options.mapping)
    if not header.is_known and not options.fields and looks_like_swf(text):
        return read_swf(text)
    if not header.is_known or options.fields:
        header = stand_in(text, header, options)
    text = with_headers_apart(text, header)
    # sacct quotes nothing, so a quote in its output is a character like any other.
    if header.separator == "|" and has_sacct_fields(header.names) and not header.is_quoted:
        return read_bars(text, header)
    return read_csv(text, header)
