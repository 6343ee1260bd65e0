"""Job traces in their many formats. Each is read as a table, whose layout says what its columns mean."""

import gzip
import re
import zlib
from collections.abc import Collection
from pathlib import Path

from giveway import InputError
from giveway_simulator._traces._csv import read_csv
from giveway_simulator._traces._hadoop import read_hadoop
from giveway_simulator._traces._layouts import dimension, parse_columns
from giveway_simulator._traces._records import Record, Trace, trace_of
from giveway_simulator._traces._sacct import has_sacct_fields, looks_like_sacct, read_sacct, with_sacct_fields
from giveway_simulator._traces._swf import looks_like_swf, read_swf

__all__ = ["Record", "Trace", "dimension", "read_trace"]

MOST_CHARACTERS = 256 * 2**20


def read_trace(path: Path, columns: str | None, queue_by: str | None, dimensions: Collection[str]) -> Trace:
    """Read a trace of any format. `columns` may map the node's `dimensions` as well as the usual ones."""
    fields, mapping = parse_columns(columns or "", dimensions)
    try:
        text = _text(path)
        if fields or looks_like_sacct(text):
            table = read_sacct(text, fields)
        elif re.match(r"\s*(\[\s*)?\{", text):
            table = read_hadoop(text)
        elif looks_like_swf(text):
            table = read_swf(text)
        else:
            table = read_csv(text, mapping)
            if has_sacct_fields(table):
                table = with_sacct_fields(table)
        return trace_of(table, mapping, queue_by, dimensions)
    except InputError as error:
        raise InputError(error.cause, f"{path}, {error.place}" if error.place else str(path)) from None


def _text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text = file.read(MOST_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(
            "is not UTF-8 text; save it as UTF-8, or end its name in .gz if it is gzipped"
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"is over the limit of {MOST_CHARACTERS // 2**20} MiB of text; replay a part of it")
    if "\0" in text:
        raise InputError("has NUL characters, so it is not UTF-8 text; save it as UTF-8")
    if not text.strip():
        raise InputError("is empty")
    return text
