"""What a host gives the loop."""

import threading
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, Generic, Literal, Protocol, TypeVar

import attrs

from giveway import Cluster, Decision, Engine, State, Victim
from giveway_controller._journal.refusals import Refusals
from giveway_controller._loop.record import Record

Seen = TypeVar("Seen")
R = TypeVar("R", bound=Record)
A = TypeVar("A")


class HostError(Exception):
    """The cluster refused a call, or gave no answer."""

    def __init__(self, message: str) -> None:
        super().__init__(message)

    @property
    def is_routine(self) -> bool:
        """Whether the cluster has merely changed, as the next round will see. That is not logged."""
        return False


@attrs.frozen
class Action(Generic[A]):
    """One thing to do. `kind` is its label in the metrics, and `what` is the host's own account of it.

    `kills` are the victims that it ends. An action with a `topic` only tells somebody something: it is tried
    once, and again every half hour for as long as each plan has that topic.
    """

    kind: str
    what: A
    kills: Sequence[Victim] = attrs.field(default=(), kw_only=True)
    topic: Hashable | None = attrs.field(default=None, kw_only=True)


@attrs.frozen(kw_only=True)
class Plan(Generic[R, A]):
    """A round: the `record` to save, the `actions` to carry out in their order, and how they came about.

    `decision` is what the engine's method `call` gave for the `cluster` and the `state`, with the `fits` and
    `rule` of `refusals`. If the engine was given another cluster than the real one, that is `shown`.
    `wake` is when the next round is due if nothing changes before, and `remarks` are for the operator.
    """

    record: R
    actions: Sequence[Action[A]]
    cluster: Cluster
    engine: Engine
    state: State | None
    decision: Decision
    call: Literal["decide", "step"] = "decide"
    refusals: Refusals | None = None
    shown: Cluster | None = None
    wake: float | None = None
    remarks: Sequence[str] = ()


class Host(Protocol[Seen, R, A]):
    """A live cluster, as the loop uses it. All its methods are called from one thread."""

    def adopt(self, policy: Mapping[str, Any]) -> Iterable[str]:
        """Put a parsed policy file in force and return remarks on it, or raise and change nothing."""

    def connect(self) -> AbstractContextManager[str]:
        """Open what the methods below need, and give the cluster's name for the log."""

    def check(self) -> None:
        """Raise if the installation is incomplete. This is called once, at the start."""

    def lock(self, identity: str) -> AbstractContextManager[Callable[[], bool]]:
        """Compete for the leader's lock, and give a function that says whether it is held just now."""

    def load(self, identity: str) -> R:
        """Return the stored record, or an empty one."""

    def save(self, record: R) -> None:
        """Store a record. Raise `HostError` if that fails, or if another leader has saved since `load`."""

    def watch(self, changed: threading.Event) -> AbstractContextManager[Callable[[], bool]]:
        """Read the cluster afresh, and give a function that says whether it is still heard from.

        Setting `changed` brings the next round forward. Without that there is one every five seconds.
        """

    def observe(self) -> Seen | None:
        """Return the cluster as it is, or None while the view is stale or lacks a write of our own."""

    def plan(self, seen: Seen, last: R | None, now: float) -> Plan[R, A]:
        """Ask the engine, and return what to do. Change neither the cluster nor `last`."""

    def apply(self, action: A, record: R, confirm: Callable[[str, bool], None]) -> None:
        """Carry out an action or raise `HostError`, and note in the record how it went.

        Call `confirm(id, killed)` for each of its kills, as soon as the outcome is certain.
        """

    def pretend(self, action: A, record: R, now: float) -> Iterable[str]:
        """Let later plans take an action as done, and return lines for the log. Nothing is changed."""

    def was_killed(self, container: str, started: float) -> bool | None:
        """Say whether we killed a container that is gone or stopping, or None if there is no telling."""
