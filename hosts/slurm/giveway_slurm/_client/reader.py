"""Reading the cluster."""

import logging
import math
import time
from collections.abc import Callable
from typing import TypeVar

import msgspec

from giveway_slurm._client.commands import SlurmError, call, reading
from giveway_slurm._objects.accounts import ASSOCIATION_FIELDS, QOS_FIELDS, Accounts
from giveway_slurm._objects.config import Config, read_config
from giveway_slurm._objects.jobs import Job, read_jobs
from giveway_slurm._objects.nodes import read_node, read_partition, read_reservation
from giveway_slurm._objects.replies import VERSION, read_reply
from giveway_slurm._objects.view import View

ACCOUNTS_SECONDS = 60
_JSON = f"--json={VERSION}"

T = TypeVar("T")
log = logging.getLogger("giveway_slurm")


class Reader:
    """Runs the commands that change nothing. Each method raises `SlurmError` if one fails."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._accounts: Accounts | None = None
        self._accounts_read = -math.inf

    def view(self, *, with_accounts: bool = True) -> View:
        config = self.config()
        accounts = self._recent_accounts(config) if with_accounts and config.has_accounting else Accounts()
        # Jobs first, so that none is on a node that is too new to be listed.
        jobs, faults = self._jobs("squeue", "--all", "--states=all", _JSON)
        return View(
            config=config,
            accounts=accounts,
            nodes={each.name: each for each in self._show("nodes", read_node)},
            partitions={each.name: each for each in self._show("partitions", read_partition)},
            reservations={each.name: each for each in self._show("reservations", read_reservation)},
            jobs=jobs,
            faults=faults,
        )

    def config(self) -> Config:
        with reading("scontrol show config"):
            return read_config(self._text("scontrol", "show", "config"))

    def job(self, name: str) -> Job | None:
        """Return a job as it is just now, or None if it is gone or cannot be read.

        While slurmctld is down, this command succeeds and lists no job.
        """
        return self._jobs("scontrol", _JSON, "show", "job", name)[0].get(name)

    def user(self) -> str:
        """Return the user as whom the commands run."""
        with reading("scontrol show partitions"):
            return read_reply(self._call("scontrol", _JSON, "show", "partitions")).meta.client.user

    def is_admin(self, user: str, config: Config) -> bool:
        if user in ("root", config.slurm_user):
            return True
        return config.has_accounting and "Administrator" in self._table("user", "adminlevel", f"name={user}")

    def _recent_accounts(self, config: Config) -> Accounts:
        """Slurm goes on scheduling while slurmdbd is down, and so do we, with the accounts last read."""
        if self._accounts is None or time.monotonic() >= self._accounts_read + ACCOUNTS_SECONDS:
            try:
                with reading("sacctmgr"):
                    associations = self._table("assoc", ASSOCIATION_FIELDS, f"cluster={config.cluster}")
                    self._accounts = Accounts(associations, self._table("qos", QOS_FIELDS))
            except SlurmError as error:
                if self._accounts is None:
                    raise
                log.warning("%s; the accounts stay as they were last read", error)
            self._accounts_read = time.monotonic()
        return self._accounts

    def _jobs(self, *command: str) -> tuple[dict[str, Job], list[str]]:
        with reading(command[0]):
            return read_jobs(read_reply(self._call(*command)).items("jobs"))

    def _show(self, kind: str, read: Callable[[msgspec.Raw], T]) -> list[T]:
        with reading(f"scontrol show {kind}"):
            return list(
                map(read, read_reply(self._call("scontrol", "--all", _JSON, "show", kind)).items(kind))
            )

    def _table(self, kind: str, fields: str, *where: str) -> str:
        return self._text("sacctmgr", "--noheader", "--parsable2", "show", kind, *where, f"format={fields}")

    def _text(self, *command: str) -> str:
        return self._call(*command).decode(errors="replace")

    def _call(self, *command: str) -> bytes:
        return call(*command, seconds=self._seconds)
