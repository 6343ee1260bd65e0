"""JSON and TOML files as plain data, within limits of size and nesting."""

import json
import os
import re
import shutil
import tempfile
import tomllib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from giveway import InputError
from giveway_cli._errors import BadInput, reading, writing
from giveway_cli._inputs.gc import gc_paused

T = TypeVar("T")

MAX_JSON_MIB = 256
MAX_TOML_MIB = 4
MAX_NESTING = 32
TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"

TOML_TEXT = re.compile(
    r"""
      "{3} (?: [^"\\] | \\. | "(?!"") )*+ "{0,5}
    | '{3} (?: [^'] | '(?!'') )*+ '{0,5}
    | " (?: [^"\\\n] | \\. )*+ "?
    | ' [^'\n]*+ '?
    | \# [^\n]*+
    """,
    re.VERBOSE | re.DOTALL,
)
LONG_DOTTED_KEY = re.compile(rf"(?:\.[\w \t-]*+){{{MAX_NESTING}}}")


@gc_paused()
def read_json(path: Path, build: Callable[[Any], T]) -> T:
    """Parse a JSON file, and return what `build` makes of it. Any error names the file."""
    with reading(path), _parsing("JSON"):
        plain = _parse_json(_read(path, MAX_JSON_MIB))
    with reading(path):
        return build(plain)


def read_toml(path: Path, build: Callable[[Any], T]) -> T:
    """Parse a TOML file, and return what `build` makes of it. Any error names the file."""
    with reading(path), _parsing("TOML"):
        plain = parse_toml(_read(path, MAX_TOML_MIB))
    with reading(path):
        return build(plain)


def write_json(path: Path, plain: object, *, inputs: Iterable[Path | None] = ()) -> None:
    """Write a file whole or not at all, and never over one of the command's `inputs`.

    click's atomic files would replace the old file even after a failure.
    """
    with writing(path):
        check_replaceable(path, inputs)
        target = Path(os.path.realpath(path))
        with tempfile.TemporaryDirectory(prefix=".giveway-", dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            with draft.open("w", encoding="utf-8") as file:
                file.write(json.dumps(plain) + "\n")
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)


def check_replaceable(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse to write over anything but a regular file, or over one of the command's `inputs`."""
    if not path.exists():
        return
    if not path.is_file():
        raise BadInput(f"{path}: cannot be written: not a regular file")
    if any(source and source.exists() and path.samefile(source) for source in inputs):
        raise BadInput(f"{path}: cannot be written: it is an input of this command")


def _read(path: Path, max_mib: int) -> bytes:
    limit = max_mib << 20
    with path.open("rb") as file:
        # A pipe has no size to ask for, so the read has its own bound.
        if os.fstat(file.fileno()).st_size > limit or len(data := file.read(limit + 1)) > limit:
            raise InputError(f"larger than the limit of {max_mib} MiB")
    if not data:
        raise InputError("the file is empty")
    return data


@contextmanager
def _parsing(language: str) -> Iterator[None]:
    """Turn a parser's errors into `InputError`, with the place where it is known."""
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except UnicodeDecodeError as error:
        cause = f"not {error.encoding.upper()} text ({error.reason}); save the file as UTF-8"
        raise InputError(cause, f"byte {error.start}") from error
    except json.JSONDecodeError as error:
        cut_short = error.pos == len(error.doc) or error.msg.startswith("Unterminated")
        cause = "the file ends too soon" if cut_short else error.msg.removesuffix(" at")
        raise InputError(f"not valid JSON: {cause}", f"line {error.lineno}, column {error.colno}") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"not valid TOML: {error}") from error
    except ValueError as error:  # all that is left is Python's own limit on whole numbers
        raise InputError(f"a number in the {language} has thousands of digits") from error


def parse_toml(data: bytes) -> dict[str, Any]:
    """Parse TOML, and refuse a key that is nested too deeply."""
    text = data.decode(json.detect_encoding(data))
    # tomllib needs memory by the square of a dotted key's length, so it must not see a long one.
    if LONG_DOTTED_KEY.search(TOML_TEXT.sub("", text)):
        raise InputError(f"a key is {TOO_DEEP}")
    return tomllib.loads(text)


class _Repeat(NamedTuple):
    """Stands in for an object that has a key twice, until the parser is done and its place is known."""

    key: str


def _parse_json(data: bytes) -> object:
    repeats: list[_Repeat] = []

    def as_object(pairs: list[tuple[str, object]]) -> object:
        table = dict(pairs)
        if len(table) == len(pairs):
            return table
        repeats.append(_Repeat(Counter(key for key, _ in pairs).most_common(1)[0][0]))
        return repeats[-1]

    plain = json.loads(data, object_pairs_hook=as_object)
    if repeats:
        place, repeat = next(_find_repeats(plain))
        raise InputError(f"the key {repeat.key!r} is repeated", place.removeprefix("."))
    return plain


def _find_repeats(value: object, place: str = "") -> Iterator[tuple[str, _Repeat]]:
    if isinstance(value, _Repeat):
        yield place, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _find_repeats(item, f"{place}.{key}")
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from _find_repeats(item, f"{place}[{index}]")
