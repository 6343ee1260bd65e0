"""Where the replays of a sweep run."""

import multiprocessing
import os
import warnings
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from giveway import InputError, PluginError
from giveway_cli._errors import BadInput, Failure
from giveway_cli._streams import warn

CONNECT_SECONDS = 5


@contextmanager
def executor_for(replays: int, workers: int | None, dask: str | None) -> Iterator[Executor | None]:
    """Yield where to run the replays, or None if this process alone is quickest.

    An error of a replay in the block is reported as one line.
    """
    backend = _pool(min(replays, workers or _cores())) if dask is None else _dask(dask)
    try:
        with backend as executor:
            yield executor
    except InputError as error:
        raise BadInput(str(error)) from error
    except PluginError as error:
        raise Failure(str(error)) from error
    except BrokenExecutor as error:
        raise Failure("a worker died, perhaps for lack of memory; try fewer with --workers") from error


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _pool(workers: int) -> AbstractContextManager[Executor | None]:
    if workers == 1:
        return nullcontext()
    # A fork could copy a lock that the progress bar's thread holds.
    context = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(workers, mp_context=context, initializer=_ignore_warnings)


def _ignore_warnings() -> None:
    """Keep a worker from repeating the warnings that the command printed when it loaded the policies."""
    warnings.simplefilter("ignore", UserWarning)


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    if not address.strip():  # Dask would start a cluster of its own
        raise BadInput("--dask needs the address of a scheduler, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client
    except ImportError as error:
        raise BadInput("--dask needs the extra of that name; in a clone: pip install '.[dask]'") from error
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise BadInput(f"--dask {address}: cannot connect: {error}") from error
    with client:
        if not client.nthreads():
            warn(f"--dask {address}: the cluster has no workers yet; waiting for one")
        try:
            yield client.get_executor(pure=False)
        except (InputError, PluginError):
            raise
        except Exception as error:  # a cluster fails in many ways, with no common class
            hint = "its scheduler and workers need this version of giveway"
            raise Failure(f"--dask {address}: {type(error).__name__}: {error} ({hint})") from error
