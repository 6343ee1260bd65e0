"""Worker processes on this machine, which never outlive the command."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from giveway_cli._signals import undone_on_signal, uninterrupted

T = TypeVar("T")


@contextmanager
def process_pool(workers: int) -> Iterator[Executor]:
    """Yield a pool of processes. A signal that ends the command kills them first."""
    # A fork could copy a lock that the progress bar's thread holds.
    context = multiprocessing.get_context("spawn")
    with _children_without_warnings(), undone_on_signal(_kill_workers):
        with uninterrupted():  # a semaphore that is made but not yet tracked would stay for good
            pool = _Pool(workers, mp_context=context, initializer=_follow_parent)
        with pool:
            yield pool


class _Pool(ProcessPoolExecutor):
    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        # This may start a worker, which cannot be killed until the pool knows of it.
        with uninterrupted(), _children_deaf_to_ctrl_c():
            return super().submit(fn, *args, **kwargs)


@contextmanager
def _children_deaf_to_ctrl_c() -> Iterator[None]:
    """Block SIGINT. A child inherits that, and so is covered even while Python starts."""
    if sys.platform == "win32":
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@contextmanager
def _children_without_warnings() -> Iterator[None]:
    """Start children with `-W ignore::UserWarning`.

    Workers would repeat what the command printed when it loaded the policies. Python's resource tracker
    would complain of the pool's semaphores, which it removes after a signal.
    """
    sys.warnoptions.append("ignore::UserWarning")
    try:
        yield
    finally:
        sys.warnoptions.pop()


def _kill_workers() -> None:
    threading.excepthook = lambda failure: None  # the pool's own thread may trip over their deaths
    workers = multiprocessing.active_children()
    for worker in workers:
        worker.kill()
    for worker in workers:
        worker.join()


def _follow_parent() -> None:
    """End this worker when the command ends, even if that was killed and could not say so."""

    def wait_and_end() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=wait_and_end, daemon=True).start()
