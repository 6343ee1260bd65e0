"""Reads the lines of a journal, one at a time."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from giveway import InputError
from giveway_controller._journal.lines import Line, check

OnDamage = Callable[[InputError], None] | None

_NAME = re.compile(r"journal-([0-9]{8,18})\.jsonl")
_LONGEST_LINE = 256 << 20


def file_name(number: int) -> str:
    """Return the name of a journal's file."""
    return f"journal-{number:08}.jsonl"


def files_in(folder: Path) -> dict[int, Path]:
    """Return a journal's files by their numbers, the oldest first."""
    matches = filter(None, map(_NAME.fullmatch, os.listdir(folder)))
    return dict(sorted((int(match[1]), folder / match[0]) for match in matches))


def read_journal(path: Path | str, *, on_damage: OnDamage = None) -> Iterator[dict[str, object]]:
    """Yield the lines of a journal's folder, or of one of its files, in the order of their writing.

    A last line that a crash cut short is left out. Any other damage raises an `InputError` that names the
    file and the line, unless there is an `on_damage` to take that error; the line is then passed over.
    A file that is missing between two others is damage too.
    """
    return (line for _, _, line in placed_lines(Path(path), on_damage))


def placed_lines(path: Path, on_damage: OnDamage = None) -> Iterator[tuple[Path, int, Line]]:
    """Yield each line with its file and its number."""
    try:
        is_folder = path.is_dir()
        files = files_in(path) if is_folder else {1: path}
        if not files:
            raise InputError(f"holds no journal: no file has a name such as {file_name(1)}", str(path))
        last = None
        for number, file in files.items():
            # A writer may have removed the oldest files since they were listed.
            if is_folder and not os.path.lexists(file):
                continue
            if last is not None and number > last + 1:
                _pass_on(InputError("the file is missing", str(path / file_name(last + 1))), on_damage)
            last = number
            yield from _lines_of(file, on_damage)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", str(error.filename or path)) from error


def _lines_of(path: Path, on_damage: OnDamage) -> Iterator[tuple[Path, int, Line]]:
    has_header = False
    with path.open("rb") as file:
        for number, data in enumerate(iter(lambda: file.readline(_LONGEST_LINE), b""), start=1):
            if data.isspace():
                continue
            if has_header and not data.endswith(b"\n") and len(data) < _LONGEST_LINE and is_torn(data):
                return
            try:
                line = _parsed(data, has_header)
            except InputError as error:
                _pass_on(InputError(error.cause, f"{path}: line {number}"), on_damage)
                if has_header:
                    continue
                return  # its version is not known
            has_header = True
            yield path, number, line
    if not has_header:
        _pass_on(InputError("the file is empty", str(path)), on_damage)


def _pass_on(error: InputError, on_damage: OnDamage) -> None:
    if on_damage is None:
        raise error from None
    on_damage(error)


def is_torn(tail: bytes) -> bool:
    """Say whether what follows a file's last line break is only the beginning of a line."""
    try:
        json.loads(tail)
    except (ValueError, RecursionError):
        return True
    return False


def _parsed(data: bytes, has_header: bool) -> Line:
    try:
        line: Line = json.loads(data.decode("utf-8").removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        cause = f"not one JSON object on a line: {error.msg.removesuffix(' at')} at column {error.pos + 1}"
        raise InputError(cause) from None
    except UnicodeDecodeError as error:
        raise InputError(f"not UTF-8 text, at byte {error.start + 1}") from None
    except (ValueError, RecursionError):
        raise InputError("a number is too long, or the nesting too deep") from None
    if not has_header and not (type(line) is dict and line.get("event") == "journal"):
        raise InputError('not a journal\'s file, whose first line has the event "journal"')
    check(line)
    return line
