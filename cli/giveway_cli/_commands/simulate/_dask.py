"""Workers on a Dask cluster."""

import asyncio
import logging
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from giveway import InputError, PluginError
from giveway_cli._errors import BadInput, Failure
from giveway_cli._streams import warn

if TYPE_CHECKING:
    from distributed import Client

CONNECT_SECONDS = 5


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """Yield the executor of a Dask cluster. Whatever goes wrong with the cluster is reported as one line."""
    with _without_logs(), _connect(address) as client:
        try:
            if not client.nthreads():
                warn(f"--dask {address}: the cluster has no workers yet; waiting for one")
            yield client.get_executor(pure=False)
        except (InputError, PluginError):
            raise
        except Exception as error:  # a cluster fails in many ways, with no common class
            raise Failure(f"--dask {address}: {_cause(error, client)}") from error


def _connect(address: str) -> "Client":
    if not address.strip():  # Dask would start a cluster of its own
        raise BadInput("--dask needs the address of a scheduler, such as tcp://127.0.0.1:8786")
    try:
        from distributed import Client
    except ImportError as error:
        raise BadInput("--dask needs the extra of that name; in a clone: pip install '.[dask]'") from error
    try:
        kind = asyncio.run(asyncio.wait_for(_kind_of_server(address), CONNECT_SECONDS))
        if kind != "Scheduler":
            raise ConnectionError(f"that is a {kind} of Dask, and not its scheduler")
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # a malformed address and a server of another kind each fail in their own way
        is_told = isinstance(error, ValueError | OSError) and str(error)
        cause = error if is_told else f"no Dask scheduler answered there within {CONNECT_SECONDS} s"
        raise BadInput(f"--dask {address}: cannot connect: {cause}") from error


async def _kind_of_server(address: str) -> object:
    """Ask what listens there. A client would wait for ever on a silent server, and fails noisily at exit."""
    from distributed import Security, rpc

    async with rpc(address, connection_args=Security().get_connection_args("client")) as server:
        return (await server.identity())["type"]


def _cause(error: Exception, client: "Client") -> str:
    from distributed import KilledWorker

    if client.status != "running" or isinstance(error, OSError):
        return "the connection to the scheduler was lost before the replays had ended"
    if isinstance(error, KilledWorker):
        return "a replay's workers kept dying, perhaps for lack of memory"
    return f"{type(error).__name__}: {error} (its scheduler and workers need this version of giveway)"


@contextmanager
def _without_logs() -> Iterator[None]:
    """Silence logging. Dask, Tornado and asyncio each log the tracebacks of a lost connection."""
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
