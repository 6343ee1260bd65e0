"""Where the replays of a sweep run."""

import os
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, contextmanager, nullcontext

from giveway import InputError, PluginError
from giveway_cli._commands.simulate._dask import dask_cluster
from giveway_cli._commands.simulate._pool import process_pool
from giveway_cli._errors import BadInput, Failure


@contextmanager
def executor_for(replays: int, workers: int | None, dask: str | None) -> Iterator[Executor | None]:
    """Yield where to run the replays, or None if this process alone is quickest.

    An error of a replay in the block is reported as one line.
    """
    backend = _local(min(replays, workers or _cores())) if dask is None else dask_cluster(dask)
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


def _local(workers: int) -> AbstractContextManager[Executor | None]:
    return nullcontext() if workers == 1 else process_pool(workers)
