"""A trace's file as text."""

import codecs
import gzip
import zlib
from pathlib import Path

from giveway import InputError

MOST_BYTES = 256 * 2**20
# The first that fits is taken, unless a byte order mark names another. Any bytes fit the last.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_ADVICE = "save it as UTF-8 text, or end its name in .gz if it is gzipped"


def read_text(path: Path) -> str:
    """Return the file's text, with newlines between its lines."""
    from bs4.dammit import UnicodeDammit  # Slow to import, and the workers of a sweep read no file.

    text = UnicodeDammit(_bytes(path), user_encodings=_ENCODINGS).unicode_markup or ""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    # Each of several files that were joined brings its byte order mark, and may lack its last line end.
    text = text.lstrip("\ufeff").replace("\n\ufeff", "\n").replace("\ufeff", "\n")
    text = text.removesuffix("\x1a")  # with which Windows' `copy a+b` ends the files that it joins
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"has a NUL character, which text does not have; {_ADVICE}", f"line {line}")
    if not text.strip():
        raise InputError("is empty")
    return text


def _bytes(path: Path) -> bytes:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rb") as file:
            data = file.read(MOST_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot be read: {getattr(error, 'strerror', None) or error}") from None
    if len(data) > MOST_BYTES:
        raise InputError(f"is over the limit of {MOST_BYTES // 2**20} MiB of text; replay a part of it")
    if not data or data in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        raise InputError("is empty")
    return data
