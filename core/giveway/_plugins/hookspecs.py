"""The questions that the engine asks of plugins. An implementation names only the arguments that it needs.

To add a hook, declare it here with the prefix `giveway_`, and call it from `_cycle.py` or from one of its
steps. The loader finds it by that prefix.
"""

from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from typing import Any

import pluggy

from giveway._cluster.cluster import ClusterView
from giveway._cluster.taken import Rule
from giveway._model.additions import Domain, Loan, Priority, SoftHold, Weight
from giveway._model.entities import App, Node
from giveway._model.proposals import Owed, Pick, Release, Share, Waiting
from giveway._model.queue import Queue, Quota
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.start import Start
from giveway._policy.tree import QueueTree
from giveway._round.round import Claim, Round

PROJECT = "giveway"

Memory = MutableMapping[str, Any]
"""Text, numbers, booleans and None that one plugin keeps from round to round, in the engine's state."""

hookimpl = pluggy.HookimplMarker(PROJECT)
"""Marks a method of a plugin as its answer to the hook of that name."""
hookspec = pluggy.HookspecMarker(PROJECT)


@hookspec(firstresult=True)
def giveway_queues(
    cluster: ClusterView,
    now: float,
    queues: Sequence[Queue],
    memory: Memory,
    wake_at: Callable[[float], None],
) -> Sequence[Queue] | None:
    """Change the queues as written, before anything else. Each plugin gets the last one's answer.

    `wake_at` tells the host of a time at which this answer will change.
    """


@hookspec(firstresult=True)
def giveway_quotas(
    queues: QueueTree, totals: Mapping[str, Resource], dimensions: Sequence[str]
) -> Mapping[tuple[str, str], Quota] | None:
    """Turn what is written into a quota for each queue and partition, or leave that to the engine.

    Only the entitlement is asked, and only when an argument has changed.
    """


@hookspec(firstresult=True)
def giveway_adjust(round: Round, memory: Memory) -> Iterable[Weight | Priority] | None:
    """Scale the weights of queues, and change the priorities of apps, for this round.

    It is called in every round, before all that depends on those. So it can also follow usage over time.
    """


@hookspec(firstresult=True)
def giveway_domains(round: Round, memory: Memory) -> Callable[[App], Sequence[Domain] | None] | None:
    """Return a function that gives the domains to which an app is confined, the best first, or None.

    All of the app's containers are then in one of those. A single domain simply refuses all other nodes.
    """


@hookspec(firstresult=True)
def giveway_holds(round: Round, memory: Memory) -> Iterable[SoftHold | Loan] | None:
    """Keep room for an app as it comes free, and lend held room to those that will end in time."""


@hookspec(firstresult=True)
def giveway_guard(round: Round, memory: Memory) -> Rule | None:
    """Return a rule that can veto any victim of this round. Nothing overrules it."""


@hookspec(firstresult=True)
def giveway_claims(round: Round, memory: Memory) -> Iterable[Claim | Share | Owed | Waiting] | None:
    """Say who is owed and who may lose. The one plugin that does is the engine's entitlement.

    Each claim is served before the generator resumes, so `round.taken` shows what it took.
    """


@hookspec(firstresult=True)
def giveway_more_claims(round: Round, memory: Memory) -> Iterable[Claim | Waiting] | None:
    """Make claims after the entitlement's. Guards, `preemptable` and the back-off bind these too.

    Nobody is killed for an app with a `final` row. The reason of a `Waiting` is added to the entitlement's.
    """


@hookspec(firstresult=True)
def giveway_select(round: Round, claim: Claim, memory: Memory) -> Iterable[Pick | Release | Waiting] | None:
    """Choose the victims of a claim, or return None to leave it to the next plugin.

    Each pick is verified and booked before the generator resumes.
    """


@hookspec(firstresult=True)
def giveway_move(round: Round, claim: Claim, memory: Memory) -> Iterable[Pick | Waiting] | None:
    """Serve a claim that has no sources by moves alone, or return None to leave it to the next plugin.

    `giveway_select` is not asked about such a claim. For any other, its own picks may have moves.
    """


@hookspec(firstresult=True)
def giveway_place(
    round: Round, nodes: Sequence[Node], memory: Memory
) -> Iterable[Start | Release | Pick] | None:
    """Start requests on the nodes offered, or leave that to the engine.

    Only the entitlement is asked, since placement must keep the same limits as the claims. Otherwise victims
    would die for apps that then do not start.

    `round.cluster` shows each start as running before the generator resumes.
    A `Pick` kills some of `round.killable`, and holds their room for its places.
    """


@hookspec(firstresult=True)
def giveway_needs() -> Iterable[Reason] | None:
    """Say what this plugin, with its settings, needs of a host. A host that cannot give it refuses or warns.

    The codes that hosts know are `reservations`, `lazy-kills`, `locality-delay`, `selector` and
    `ignores-nodes`. The first setting of a reason is the one that causes the need.
    """
