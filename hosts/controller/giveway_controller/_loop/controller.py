"""The controller's loop: when to lead, and when to run a round."""

import logging
import math
import secrets
import socket
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import attrs
from prometheus_client import CollectorRegistry

from giveway import InputError, PluginError
from giveway_controller._journal.writer import MAX_BYTES, Journal
from giveway_controller._loop.history import History
from giveway_controller._loop.host import Host, HostError
from giveway_controller._loop.leader import Leader
from giveway_controller._loop.metrics import Metrics
from giveway_controller._loop.observer import Observer
from giveway_controller._loop.policy_reload import PolicySource
from giveway_controller._loop.quiet import without_repeats
from giveway_controller._loop.serving import serving

TICK = 0.05
SHORTEST_INTERVAL = 1
LONGEST_INTERVAL = 5


def run(
    host: Host[Any, Any, Any],
    read_policy: Callable[[], Mapping[str, Any]],
    stop: threading.Event,
    *,
    enforce: bool = False,
    policy_name: str = "the policy",
    listen: tuple[str, int] = ("127.0.0.1", 8642),
    journal: Path | str | None = None,
    journal_bytes: int = MAX_BYTES,
    registry: CollectorRegistry | None = None,
    log: logging.Logger | None = None,
) -> None:
    """Observe or govern a host's cluster until `stop` is set, which a signal handler may do.

    `read_policy` gives the parsed policy file or raises `InputError`, and is called again every second.
    `registry` may hold metrics of the host's own. The default `log` is `giveway_controller`.
    A fault at the start is raised; later ones are logged, and the controller goes on.
    """
    log = log or logging.getLogger("giveway_controller")
    writer = Journal(journal, max_bytes=journal_bytes, was_killed=host.was_killed) if journal else None
    with without_repeats(log):
        source = PolicySource(policy_name, read_policy, host.adopt, log)
        metrics = Metrics(registry or CollectorRegistry())
        with host.connect() as name, serving(metrics, *listen) as address:
            log.info("serving /healthz and /metrics on %s", address)
            host.check()
            controller = _Controller(host, name, source, metrics, writer, log, stop)
            if enforce:
                controller.enforce()
            else:
                controller.observe()
    log.info("stopped")


@attrs.define
class _Controller:
    """Runs rounds until it is stopped, either as an observer or as one of several replicas."""

    host: Host[Any, Any, Any]
    name: str
    source: PolicySource
    metrics: Metrics
    journal: Journal | None
    log: logging.Logger
    stop: threading.Event
    _changed: threading.Event = attrs.field(factory=threading.Event)
    _policy_read: float = -math.inf

    def observe(self) -> None:
        """Run rounds that only log what they would do."""
        self.log.info("observing %s; nothing is changed without --enforce", self.name)
        with (
            closing(History(self.journal, self.metrics, enforcing=False)) as history,
            self.host.watch(self._changed) as is_live,
        ):
            self._run_rounds(Observer(self.host, history, self.log), is_live, lambda: not self.stop.is_set())

    def enforce(self) -> None:
        """Compete for the lock, and lead whenever it is held."""
        identity = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self.host.load(identity)  # so that a standby too fails at once if the record cannot be read
        with self.host.lock(identity) as is_held:
            resume = -math.inf
            while not self.stop.is_set():
                self._tick()
                if is_held() and time.monotonic() >= resume:
                    self._lead(identity, lambda: is_held() and not self.stop.is_set())
                    resume = time.monotonic() + LONGEST_INTERVAL

    def _lead(self, identity: str, may_act: Callable[[], bool]) -> None:
        """Run rounds until the lock is lost or the record cannot be saved.

        Each term starts from the stored record and a new view, which show all that the last did.
        """
        try:
            record = self.host.load(identity)
            self.host.save(record)
            self.log.info("leading %s as %s", self.name, identity)
            self.metrics.leader.set(1)
            with (
                closing(History(self.journal, self.metrics, enforcing=True)) as history,
                self.host.watch(self._changed) as is_live,
            ):
                leader = Leader(
                    record=record,
                    host=self.host,
                    history=history,
                    metrics=self.metrics,
                    log=self.log,
                    may_act=may_act,
                    is_live=is_live,
                )
                self._run_rounds(leader, is_live, may_act)
        except HostError as error:
            self.log.error("%s; nothing is done while the state cannot be saved", error)
        self.metrics.leader.set(0)
        self.metrics.view_live.set(0)
        self.log.info("no longer leading")

    def _run_rounds(
        self, actor: Observer | Leader, is_live: Callable[[], bool], should_continue: Callable[[], bool]
    ) -> None:
        """Run a round after each change, at the time that the last one asked for, and every few seconds."""
        began, wake = -math.inf, None
        while should_continue():
            if self._tick():
                self._changed.set()
            self.metrics.view_live.set(is_live())
            waited = time.monotonic() - began
            is_due = (
                self._changed.is_set()
                or waited >= LONGEST_INTERVAL
                or (wake is not None and wake <= time.time())
            )
            if not is_due or waited < SHORTEST_INTERVAL:
                continue
            self._changed.clear()
            try:
                seen = self.host.observe()
            except HostError as error:
                self.log.warning("%s; nothing is done until the cluster is read again", error)
                began, wake = time.monotonic(), None
                continue
            if seen is None:
                self._changed.set()
                continue
            began = time.monotonic()
            wake = self._round(seen, actor)

    def _round(self, seen: object, actor: Observer | Leader) -> float | None:
        """Plan one round and apply it. Return when the next is due, if nothing changes before."""
        now = time.time()
        try:
            with self.metrics.rounds.time():
                plan = self.host.plan(seen, actor.record, now)
            self.metrics.queues.update(plan.cluster, plan.engine.queues(plan.cluster, now, plan.state), now)
        except (InputError, PluginError, HostError) as error:
            self.log.error("this round changes nothing: %s", error)
            self.metrics.failed_rounds.inc()
            return None
        for remark in plan.remarks:
            self.log.warning("%s", remark)
        had_actions = actor.apply(plan, now)
        return now if had_actions else plan.wake

    def _tick(self) -> bool:
        """Sleep briefly, and reload the policy once a second. Return whether it has changed."""
        time.sleep(TICK)  # waiting on `stop` would hold a lock that a signal's handler then needs
        self.metrics.heartbeat()
        if time.monotonic() < self._policy_read + SHORTEST_INTERVAL:
            return False
        self._policy_read = time.monotonic()
        changed = self.source.reload()
        self.metrics.policy_sound.set(self.source.is_valid)
        return changed
