"""What surrounds every command: warnings and the system's errors become single lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from giveway_cli._streams import drop_unwritable_output, python_warnings_as_lines
from giveway_cli._text import printable


class MainGroup(click.Group):
    """The group of all commands."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _os_errors_as_lines():  # --help and --version print here
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _os_errors_as_lines(), python_warnings_as_lines():
            return super().invoke(ctx)


@contextmanager
def _os_errors_as_lines() -> Iterator[None]:
    """Report an `OSError` that no command has named, such as a full disk under click's own help."""
    try:
        yield
    except BrokenPipeError:
        raise  # click handles it
    except OSError as error:
        drop_unwritable_output()
        raise click.ClickException(printable(str(error))) from error
