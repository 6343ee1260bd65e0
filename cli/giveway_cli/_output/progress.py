"""A bar on stderr while something takes long. It shows only on a terminal, and leaves no trace."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from giveway_cli._signals import undone_on_signal

ERASE_LINE_AND_SHOW_CURSOR = b"\r\x1b[2K\x1b[?25h"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Show a bar during the block. Yield a function that takes how many are done, and of how many."""
    console = Console(stderr=True)
    if not console.is_terminal:  # not rich's `disable`, with which older versions still print an empty line
        yield lambda done, total: None
        return
    columns = title, BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    with (
        undone_on_signal(lambda: os.write(2, ERASE_LINE_AND_SHOW_CURSOR)),  # rich would wait for its locks
        Progress(*columns, console=console, transient=True, refresh_per_second=2) as bar,
    ):
        task = bar.add_task("", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
