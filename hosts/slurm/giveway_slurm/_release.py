"""Removing every trace of the controller from a cluster."""

import functools
import time
from collections.abc import Callable, Iterator

from giveway import InputError
from giveway_slurm._client.commands import SlurmError
from giveway_slurm._client.reader import Reader
from giveway_slurm._client.store import Store
from giveway_slurm._client.writer import Writer
from giveway_slurm._objects.view import View
from giveway_slurm._options import Options
from giveway_slurm._planning.actions import unreserve_all_but
from giveway_slurm._planning.record import Record


def release(options: Options) -> Iterator[tuple[str, str | None]]:
    """Delete our reservations and withdraw our warnings. Yield each one's name, and any fault.

    With `options.state`, it also refuses while a controller runs there, lifts the delays of the jobs that
    were requeued, and removes the record.
    """
    if options.state is None:
        yield from _release(options, Record())
        return
    store = Store(options.state)
    if not store.folder.is_dir():
        raise InputError("there is no such folder", str(store.folder))
    with store.lock() as is_held:
        if not is_held():
            raise InputError("a controller still uses it, and must be stopped first", str(store.folder))
        outcomes = list(_release(options, store.load()))
        if not any(refusal for _, refusal in outcomes):
            store.clear()
    yield from outcomes


def _release(options: Options, record: Record) -> Iterator[tuple[str, str | None]]:
    view = Reader(options.command_seconds).view(with_accounts=False)
    for name, step in _steps(view, record, Writer(options.command_seconds)):
        try:
            step()
        except SlurmError as error:
            yield name, str(error)
        else:
            yield name, None


def _steps(view: View, record: Record, writer: Writer) -> Iterator[tuple[str, Callable[[], None]]]:
    for each in unreserve_all_but((), view):
        yield f"the reservation {each.name}", functools.partial(writer.unreserve, each)
    for job in view.jobs.values():
        if job.kill_at is not None and (job.is_running or "PENDING" in job.states):
            yield f"the warning of job {job.id}", functools.partial(writer.set_warning, job, None)
        if job.id in record.kills and job.is_waiting and job.eligible > time.time():
            yield f"the delay of job {job.id}", functools.partial(writer.lift_delay, job.id)
