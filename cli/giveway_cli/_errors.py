"""Faults as one line on stderr, with an exit status."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from giveway import InputError, PluginError
from giveway_cli._text import printable


class Failure(click.ClickException):
    """The input may be sound, but there is no answer."""

    def __init__(self, message: str) -> None:
        super().__init__(printable(message))


class BadInput(Failure):
    exit_code = 2


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Whatever goes wrong in here is the fault of this file, even a plugin that it names in vain."""
    try:
        yield
    except (InputError, PluginError) as error:
        raise BadInput(f"{path}: {error}") from error
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from error


@contextmanager
def running(state_file: Path) -> Iterator[None]:
    """The engine is at work: either the state does not suit the policy, or a plugin is at fault."""
    try:
        yield
    except InputError as error:
        raise BadInput(f"{state_file}: {error}") from error
    except PluginError as error:
        raise Failure(str(error)) from error


@contextmanager
def naming_its_source() -> Iterator[None]:
    """A fault in here says itself which file, flag or address it is in."""
    try:
        yield
    except InputError as error:
        raise BadInput(str(error)) from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(f"{path}: cannot be written: {error.strerror}") from error


def warn(message: str) -> None:
    click.echo(f"Warning: {printable(message)}", err=True)
