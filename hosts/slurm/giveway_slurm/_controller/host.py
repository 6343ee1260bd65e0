"""The controller: what the shared loop calls."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import attrs

from giveway import InputError
from giveway_controller import live
from giveway_slurm._client.commands import SlurmError
from giveway_slurm._client.reader import Reader
from giveway_slurm._client.store import Store
from giveway_slurm._client.writer import Writer
from giveway_slurm._controller.executor import Executor, was_killed
from giveway_slurm._controller.rehearsal import Rehearsal
from giveway_slurm._mapping.policy import Policy
from giveway_slurm._mapping.remarks import bars_to_enforcing
from giveway_slurm._objects.config import Config
from giveway_slurm._objects.view import View
from giveway_slurm._options import Options
from giveway_slurm._planning.actions import Action
from giveway_slurm._planning.plan import Plan, plan_round
from giveway_slurm._planning.record import Record

log = logging.getLogger("giveway_slurm")


def run(
    options: Options,
    read_policy: Callable[[], Mapping[str, Any]],
    stop: threading.Event,
    *,
    policy_name: str = "the policy",
) -> None:
    """Observe or govern the cluster that Slurm's commands reach, until `stop` is set.

    `read_policy` gives the parsed policy file or raises `InputError`, and is called again every second.
    A fault at the start raises `InputError` or `SlurmError`. Later ones go to the logger `giveway_slurm`.
    """
    if options.enforce and options.state is None:
        raise InputError("enforcing needs a folder in which to keep its state", "--state")
    live.run(
        SlurmHost(options),
        read_policy,
        stop,
        enforce=options.enforce,
        policy_name=policy_name,
        listen=options.listen,
        journal=options.journal,
        journal_bytes=options.journal_megabytes * 2**20,
        log=log,
    )


class SlurmHost:
    """Joins the commands, the planning and the executor. `live.Host` says what each method is for."""

    # Each is set by a method that the loop calls before any that needs it.
    _policy: Policy
    _config: Config
    _view: View
    _last: Record

    def __init__(self, options: Options) -> None:
        self._options = options
        self._reader = Reader(options.command_seconds)
        self._store = Store(options.state or "")
        self._rehearsal = Rehearsal()
        self._is_live = False
        self._next_read = -math.inf
        self._said: set[str] = set()

    def adopt(self, policy: Mapping[str, Any]) -> Iterable[str]:
        self._policy = Policy(policy, self._options)
        self._said = set()
        return self._policy.remarks

    @contextmanager
    def connect(self) -> Iterator[str]:
        self._config = self._reader.config()
        yield f"the Slurm cluster {self._config.cluster}"

    def check(self) -> None:
        config, user = self._config, self._reader.user()
        if self._options.enforce:
            self._refuse_bars(config)
            if not self._reader.is_admin(user, config):
                raise InputError(f"cannot enforce: the user {user} is not an Administrator of Slurm")
            return
        for bar in bars_to_enforcing(config, self._options):
            log.warning("this could not be enforced: %s", bar)
        if config.hides_jobs:
            log.warning("with PrivateData=jobs, only an Operator or an Administrator sees all jobs")

    def lock(self, identity: str) -> AbstractContextManager[Callable[[], bool]]:
        return self._store.lock()

    def load(self, identity: str) -> Record:
        return self._store.load()

    def save(self, record: Record) -> None:
        self._store.save(record)

    @contextmanager
    def watch(self, changed: threading.Event) -> Iterator[Callable[[], bool]]:
        yield lambda: self._is_live

    def observe(self) -> View | None:
        began = time.monotonic()
        if began < self._next_read:
            return None
        self._is_live = False
        view = self._reader.view()
        self._is_live = True
        # Listing many jobs keeps slurmctld busy, so it is left alone for at least as long again.
        self._next_read = 2 * time.monotonic() - began
        return view

    def plan(self, seen: View, last: Record | None, now: float) -> Plan:
        self._view, self._last = seen, last or Record()
        if self._options.enforce:
            self._refuse_bars(seen.config)  # they can come with a reconfiguration
        plan_from = plan_round if self._options.enforce else self._rehearsal.plan_round
        plan = plan_from(seen, self._policy, self._options, self._last, now)
        remarks = [*plan.remarks, *map(str, plan.engine.remarks(plan.cluster, now, plan.state))]
        news = [remark for remark in remarks if remark not in self._said]
        self._said = set(remarks)
        return attrs.evolve(plan, remarks=news)

    def apply(self, action: Action, record: Record, confirm: Callable[[str, bool], None]) -> None:
        Executor(
            reader=self._reader,
            writer=Writer(self._options.command_seconds),
            record=record,
            pass_over_seconds=self._policy.claim_seconds,
            spare_no_requeue=self._options.spare_no_requeue,
            confirm=confirm,
        ).carry_out(action)

    def pretend(self, action: Action, record: Record, now: float) -> Iterable[str]:
        return list(self._rehearsal.pretend(action, record, now))

    def was_killed(self, container: str, started: float) -> bool | None:
        name = container.partition("@")[0]
        kill, job = self._last.kills.get(name), self._view.jobs.get(name)
        if kill is None or job is None or kill.started != started:
            return None
        return was_killed(job, kill.restarts)

    def _refuse_bars(self, config: Config) -> None:
        for bar in bars_to_enforcing(config, self._options):
            raise SlurmError(f"cannot enforce: {bar}")
