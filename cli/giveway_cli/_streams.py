"""Standard output and standard error. Answers go to the first, and warnings to the second."""

import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from giveway_cli._text import printable


def echo(text: str | bytes) -> None:
    """Print text and a line break on standard output, or fail in one line."""
    with printing():
        # An unbuffered Python ignores a write that is cut short. The separate line break then gets the error.
        click.echo(text, nl=False, color=True)
        click.echo()


@contextmanager
def printing() -> Iterator[None]:
    """Report a failed write in the block as a fault of standard output."""
    try:
        yield
    except BrokenPipeError:
        raise  # a reader such as `head` has seen enough, so click exits with 1 and says nothing
    except OSError as error:
        drop_unwritable_output()
        raise click.ClickException(f"standard output: cannot be written: {error.strerror}") from error


def echo_json(answer: object) -> None:
    """Print an answer as one JSON object."""
    echo(json.dumps(answer, indent=2))


def drop_unwritable_output() -> None:
    """Discard buffered output that cannot be written, so that Python does not fail on it again at exit."""
    try:
        click.echo(nl=False)  # only flushes
    except OSError:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), sys.stdout.fileno())


def warn(message: str) -> None:
    """Print a warning as one line on standard error."""
    click.echo(f"Warning: {printable(message)}", err=True)


@contextmanager
def python_warnings_as_lines() -> Iterator[None]:
    """Print each `UserWarning` with `warn`, and only once, however many engines a command makes.

    Other kinds of warning are meant for programmers, and are left to Python.
    """
    shown: set[str] = set()
    show_as_python_does = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *details: Any, **more_details: Any) -> None:
        if category is not UserWarning:
            show_as_python_does(message, category, *details, **more_details)
        elif str(message) not in shown:
            shown.add(str(message))
            warn(str(message))

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield
