"""Ending at once on Ctrl-C or SIGTERM.

Nothing is raised: an exception at an arbitrary line can be swallowed, or leave a lock held and the command
hanging. The handler itself undoes what must not be left behind, and the process then dies of the signal.
"""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_SIGNALS = signal.SIGINT, signal.SIGTERM
_undos: list[Callable[[], object]] = []


@contextmanager
def ending_at_once() -> Iterator[None]:
    """Let either signal end the process during the block, with no traceback."""
    with _handled_by(_end):
        yield


@contextmanager
def undone_on_signal(undo: Callable[[], object]) -> Iterator[None]:
    """Call `undo` if a signal ends the process during the block. It may be called at any line of it."""
    _undos.append(undo)
    try:
        yield
    finally:
        _undos.pop()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off either signal until a short block has ended."""
    received: list[int] = []
    try:
        with _handled_by(lambda number, frame: received.append(number)):
            yield
    finally:
        if received:
            signal.raise_signal(received[0])


@contextmanager
def _handled_by(handler: Callable[[int, object], None]) -> Iterator[None]:
    earlier = {}
    with suppress(ValueError):  # only the main thread has signals
        for number in _SIGNALS:
            if signal.getsignal(number) is not signal.SIG_IGN:  # as a shell leaves it for a background job
                earlier[number] = signal.signal(number, handler)
    try:
        yield
    finally:
        for number, previous in earlier.items():
            signal.signal(number, previous)


def _end(number: int, frame: object) -> None:
    for each in _SIGNALS:
        signal.signal(each, lambda number, frame: None)  # a second Ctrl-C must not cut the undoing short
    for undo in reversed(_undos):
        with suppress(Exception):
            undo()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)  # so that a shell's loop stops too
    os._exit(128 + number)  # the first process of a container is immune to its own signals
