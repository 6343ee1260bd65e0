"""The engine: a policy, and the calls that run a round under it."""

from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

from giveway._base.errors import LARGEST, InputError, describe, did_you_mean
from giveway._base.plain import read, read_versioned, write
from giveway._cluster.cluster import Cluster, ledger_of
from giveway._cluster.fit import HostFit
from giveway._cluster.taken import Rule
from giveway._cycle import Cycle
from giveway._model.decision import Decision
from giveway._model.entities import Node
from giveway._model.queue import Queue
from giveway._model.reason import Reason
from giveway._model.state import State, contents_of
from giveway._plugins.loader import load
from giveway._plugins.memory import Memories
from giveway._policy.file import BACKOFF, GRACE, HOLD, PATIENCE, PolicyFile, queue_table, read_queues
from giveway._policy.hierarchy import Hierarchy
from giveway._policy.remarks import missing_names, unpreemptable_borrowers
from giveway._policy.settings import settings_table
from giveway._policy.tree import QueueTree
from giveway._round.state import Wakeups
from giveway._steps.lazy_kills import Killable, killable_in
from giveway._steps.lifecycle import Timing
from giveway._steps.resolve_queues import QueueResolver, ResolvedQueues

_FIRST_STATE = State()


class Engine:
    """Decides who gives way. It holds no state, and has no clock, threads or I/O.

    `plugins` maps entry-point names to their settings, in the order in which they run; a plugin object
    can stand in place of the settings. `queues` are `Queue` values, or tables by name as in a policy file.
    `dimensions` are those that are shared out: all, unless given.

    A victim is killed `grace` seconds after its warning. The room that it frees is kept for the claimant
    for `hold` seconds. `patience` seconds after it should have gone, others may be picked in its place.

    An app for which others were killed, and which was then killed itself, may claim again at once. The next
    time it must wait `backoff` seconds, and then twice as long each time. With 0 it never waits.

    For other settings or queues, make another engine and pass it the same state.
    """

    def __init__(
        self,
        plugins: Mapping[str, object],
        *,
        queues: Mapping[str, Mapping[str, Any]] | Iterable[Queue] = (),
        dimensions: Sequence[str] | None = None,
        grace: float = GRACE,
        hold: float = HOLD,
        patience: float = PATIENCE,
        backoff: float = BACKOFF,
    ) -> None:
        own = {
            "grace": grace,
            "hold": hold,
            "patience": patience,
            "backoff": backoff,
            "dimensions": dimensions,
        }
        self._set_up(read(PolicyFile, own), plugins, queues)

    def _set_up(
        self,
        settings: PolicyFile,
        plugins: Mapping[str, object],
        queues: Mapping[str, Mapping[str, Any]] | Iterable[Queue],
    ) -> None:
        self._settings = settings
        self._timing = Timing(
            grace=settings.grace, hold=settings.hold, patience=settings.patience, backoff=settings.backoff
        )
        self._plugins = load(plugins)
        listed = read_queues(queues, plugins) if isinstance(queues, Mapping) else queues
        self._written = Hierarchy(listed, self.plugins)
        self._resolver = QueueResolver(self._written, self._plugins, self._settings.dimensions)

    def __getstate__(self) -> tuple[Any, ...]:
        # The queues' settings are filed by each plugin's identity, so a copy has to file them anew.
        return self._settings, dict(self.plugins), self._written.listed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._set_up(*state)

    @classmethod
    def from_plain(cls, data: object) -> "Engine":
        """Make an engine from a parsed policy file."""
        policy = read_versioned(PolicyFile, data)
        return cls(
            policy.plugins,
            queues=policy.queues,
            dimensions=policy.dimensions,
            grace=policy.grace,
            hold=policy.hold,
            patience=policy.patience,
            backoff=policy.backoff,
        )

    def to_plain(self) -> dict[str, Any]:
        """Return the policy file of this engine."""
        return {
            "version": self._settings.version,
            **write(self._settings),
            "plugins": {plugin.name: settings_table(plugin.instance) for plugin in self._plugins.listed},
            "queues": {queue.name: queue_table(queue) for queue in self._written.listed},
        }

    @property
    def dimensions(self) -> Sequence[str] | None:
        """The dimensions that are shared out, or None for all."""
        return self._settings.dimensions

    @property
    def grace(self) -> float:
        """The seconds from a victim's warning to its kill, unless a claim sets its own wait."""
        return self._settings.grace

    @property
    def hold(self) -> float:
        """The seconds for which freed room is kept for its claimant."""
        return self._settings.hold

    @property
    def patience(self) -> float:
        """The seconds for which the engine waits for a killed container to exit, before it picks others."""
        return self._settings.patience

    @property
    def plugins(self) -> Mapping[str, object]:
        """The plugin objects by name, in the order in which they run."""
        return MappingProxyType({plugin.name: plugin.instance for plugin in self._plugins.listed})

    def needs(self) -> Sequence[Reason]:
        """Return what the plugins need of a host, such as `reservations`, each with the setting that asks."""
        return self._plugins.needs()

    def queues(self, cluster: Cluster, now: float, state: State | None = None) -> QueueTree:
        """Return the queues as they are in force on a cluster, with their guarantees and limits."""
        return self._resolve(cluster, now, state).tree

    def remarks(self, cluster: Cluster, now: float, state: State | None = None) -> Sequence[Reason]:
        """Return what the policy says in vain on a cluster, for the host to pass on to its operator.

        That is a partition or a dimension that no node has, and a queue that is not preemptable but may
        borrow. No round looks for these, so call this when the policy or the nodes change.
        """
        queues = self._resolve(cluster, now, state)
        return (
            *missing_names(self._written, self.dimensions or (), cluster.nodes.values()),
            *unpreemptable_borrowers(queues.tree, cluster.partitions, queues.dimensions),
        )

    def killable(
        self, cluster: Cluster, now: float, state: State, queue: str = "root", partition: str | None = None
    ) -> Killable:
        """Return the killable containers in and below a queue, and their total, in one or all partitions."""
        return killable_in(contents_of(state), cluster, self.queues(cluster, now, state), queue, partition)

    def decide(
        self,
        cluster: Cluster,
        now: float,
        state: State | None = None,
        *,
        fits: HostFit | None = None,
        rule: Rule | None = None,
        explain: bool = True,
    ) -> Decision:
        """Decide who gives way. `state` is that of the last decision, or None in a first round.

        `fits(app, request, node)` is the host's own test of a node, and `rule(container, taken)` its own
        veto of a victim. Each returns a `Reason` to refuse, or None. Without `explain`, the decision may
        lack its shares and its waiting apps, and comes sooner.
        """
        cycle = self._open(cluster, now, state, fits, rule, places=False)
        cycle.preempt(explain=explain)
        return cycle.decision()

    def place(
        self,
        cluster: Cluster,
        now: float,
        state: State | None = None,
        *,
        nodes: Iterable[str] | None = None,
        fits: HostFit | None = None,
        rule: Rule | None = None,
    ) -> Decision:
        """Decide who starts on free room. `nodes`, or else all, are offered in turn, as by heartbeats."""
        cycle = self._open(cluster, now, state, fits, rule, places=True)
        cycle.place(_offered(cluster, nodes), ends_the_round=True)
        return cycle.decision()

    def step(
        self,
        cluster: Cluster,
        now: float,
        state: State | None = None,
        *,
        fits: HostFit | None = None,
        rule: Rule | None = None,
        explain: bool = True,
    ) -> Decision:
        """Place on all nodes, and then decide who gives way as if those starts ran."""
        cycle = self._open(cluster, now, state, fits, rule, places=True)
        cycle.place(_offered(cluster, None), ends_the_round=False)
        cycle.preempt(explain=explain)
        return cycle.decision()

    def _resolve(self, cluster: Cluster, now: float, state: State | None) -> ResolvedQueues:
        memories = Memories(contents_of(state or _FIRST_STATE).memories)
        return self._resolver.resolve(ledger_of(cluster), now, memories, Wakeups())

    def _open(
        self,
        cluster: Cluster,
        now: float,
        state: State | None,
        fits: HostFit | None,
        rule: Rule | None,
        *,
        places: bool,
    ) -> Cycle:
        if not -LARGEST <= now <= LARGEST:
            raise InputError(f"expected a number of seconds, found {describe(now)}", "now")
        if state is not None and not isinstance(state, State):
            raise InputError(f"expected a State, as State.from_plain gives, found {describe(state)}", "state")
        state = state or _FIRST_STATE
        return Cycle(
            self._plugins, self._resolver, self._timing, cluster, now, state, fits, rule, places=places
        )


def _offered(cluster: Cluster, names: Iterable[str] | None) -> Sequence[Node]:
    """Return the schedulable ones of the named nodes, or of all."""
    if names is None:
        return ledger_of(cluster).schedulable_nodes()
    nodes, offered = ledger_of(cluster).nodes, []
    for name in names:
        if name not in nodes:
            raise InputError(
                f"the node {describe(name)} is offered, but not listed{did_you_mean(name, nodes)}", "nodes"
            )
        if nodes[name].schedulable:
            offered.append(nodes[name])
    return tuple(offered)
