"""Errors that click prints as one line on stderr, each with its exit status."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from giveway import InputError, PluginError
from giveway_cli._text import printable


class Failure(click.ClickException):
    """The command has no answer, though its input may be sound. The exit status is 1."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class BadInput(Failure):
    """A file or a flag is wrong. The exit status is 2."""

    exit_code = 2


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Report any error in the block as bad input in this file, even a plugin that cannot be loaded."""
    try:
        yield
    except (InputError, PluginError) as error:
        raise BadInput(f"{path}: {error}") from error
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from error


@contextmanager
def running(state_file: Path) -> Iterator[None]:
    """Report the errors of a round: a state file that does not suit the policy, or a plugin's failure."""
    try:
        yield
    except InputError as error:
        raise BadInput(f"{state_file}: {error}") from error
    except PluginError as error:
        raise Failure(str(error)) from error


@contextmanager
def as_bad_input() -> Iterator[None]:
    """Report an `InputError` whose message already names its file, flag or address."""
    try:
        yield
    except InputError as error:
        raise BadInput(str(error)) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Report an `OSError` in the block as a failure to write this path."""
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from error
