"""The plainest entitlement and selector, so that a plugin can be tested with nothing but the core."""

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from giveway import App, Container, Engine, Node, Reason, Resource, Start
from giveway.plugin import Claim, Pick, Round, Share, Source, Taken, Trial, Want, hookimpl
from giveway.testing._kinds import kind_of

_WITHIN_GUARANTEE = Reason("within-guarantee", "its queue is within its guarantee")
_NEWEST = Reason("newest", "it is among the newest on a node where few have to go")


def engine_with(plugins: Mapping[str, object], **settings: Any) -> Engine:
    """Return an `Engine` with these arguments, and stand-ins for the plugins that it lacks.

    The stand-in entitlement owes each leaf its guarantee, and shares out idle room by any `Weight` that a
    plugin gives. The stand-in selector serves any claim that has no selector of its own. It takes the newest
    containers, on the node where the fewest have to go. Unless `queues` are given, the leaves below the root
    that have apps share the cluster equally.
    """
    if not isinstance(plugins, Mapping):
        raise TypeError(f"plugins go by name, as in engine_with({{'mine': Mine()}}); found {plugins!r}")
    settings.setdefault("queues", {"root.*": {}})
    return Engine(with_stand_ins(plugins), **settings)


def with_stand_ins(plugins: Mapping[str, object]) -> dict[str, object]:
    """Return the plugins, followed by an entitlement if they have none, and by a selector of last resort."""
    complete = dict(plugins)
    if not any(kind_of(name, settings) == "entitlement" for name, settings in plugins.items()):
        complete["stand-in-entitlement"] = _StandInEntitlement()
    complete["stand-in-selector"] = _StandInSelector()
    return complete


class _StandInEntitlement:
    """Claims each leaf's guarantee from the leaves that are above theirs."""

    @hookimpl
    def giveway_claims(self, round: Round) -> Iterator[Claim | Share]:
        for partition in sorted(round.cluster.partitions):
            wants: list[Want] = []
            for leaf in round.queues.leaves:
                yield Share(leaf, partition, Resource(round.queues.quota(leaf, partition).guarantee))
                wants += _wants_within_guarantee(round, leaf, partition)
            if wants:
                apps = sorted(round.cluster.apps.values(), key=_scheduling_order, reverse=True)
                source = Source([app.id for app in apps])
                rule = functools.partial(_keep_guarantee, round, partition)
                yield Claim(f"guarantee in {partition!r}", wants, [source], rule=rule)

    @hookimpl
    def giveway_place(self, round: Round, nodes: Sequence[Node]) -> Iterator[Start] | None:
        if not round.weight_factors:
            return None
        return iter(functools.partial(_next_start, round, nodes), None)


def _next_start(round: Round, nodes: Sequence[Node]) -> Start | None:
    """Return a start in the leaf that borrows the least for its weight, within the queues' limits."""
    apps = sorted(round.cluster.asking.values(), key=_scheduling_order)
    for app in sorted(apps, key=lambda app: _borrowed_for_weight(round, app.queue)):
        for bundle in round.bundles(app):
            size = Resource.sum(want.request.size * want.count for want in bundle)
            partition = bundle[0].request.partition
            if any(size[name] > room for name, room in round.headroom(app.queue, partition).items()):
                continue
            if start := round.seat(bundle, [node for node in nodes if node.partition == partition]):
                return start
    return None


def _borrowed_for_weight(round: Round, leaf: str) -> tuple[float, float]:
    """Return a sort key by the part of the cluster that a leaf uses beyond its guarantee, over its weight."""
    weight = math.prod(round.weight_factors.get(queue, 1) for queue in round.queues.lineage(leaf))
    borrowed = math.fsum(
        round.cluster.queue_usage(leaf, partition).used.dominant_share(total)
        - Resource(round.queues.quota(leaf, partition).guarantee).dominant_share(total)
        for partition, total in round.cluster.partitions.items()
    )
    return (borrowed / weight if borrowed > 0 else borrowed), -weight


def _scheduling_order(app: App) -> tuple[int, float, str]:
    """Return a sort key that puts the highest priority first, and then the oldest app."""
    return -app.priority, app.submitted, app.id


def _wants_within_guarantee(round: Round, leaf: str, partition: str) -> Iterator[Want]:
    """Yield as much of a leaf's requests as its guarantee covers and its limits allow."""
    guarantee, headroom = round.queues.quota(leaf, partition).guarantee, round.headroom(leaf, partition)
    used, granted = round.cluster.queue_usage(leaf, partition).used, Resource()
    for app in sorted(round.cluster.apps_in(leaf), key=_scheduling_order):
        due = {name: amount - used[name] - granted[name] for name, amount in guarantee.items()}
        cap = {name: amount - granted[name] for name, amount in headroom.items()}
        for want in round.wants(app, partition, due, cap):
            granted += want.request.size * want.count
            yield want


def _keep_guarantee(round: Round, partition: str, container: Container, taken: Taken) -> Reason | None:
    """Refuse a victim unless it runs in this partition and its leaf is still above its guarantee."""
    leaf = round.cluster.app_of(container).queue
    staying = round.cluster.queue_usage(leaf, partition).used - taken.queue_usage(leaf, partition).used
    guarantee = round.queues.quota(leaf, partition).guarantee
    is_above = any(staying[name] > amount for name, amount in guarantee.items())
    if is_above and round.cluster.partition_of(container) == partition:
        return None
    return _WITHIN_GUARANTEE


class _StandInSelector:
    """Takes the newest containers, on the node where the fewest have to go."""

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick] | None:
        if claim.selector:
            return None
        trials = round.make_room(claim, functools.partial(_fewest_victims, round))
        return (Pick(trial.victims, _NEWEST, trial.places) for _, trial in trials)


def _fewest_victims(round: Round, trial: Trial, want: Want) -> Trial | None:
    """Try each node that could run the request, and return the trial with the fewest victims."""
    successes = []
    for node in sorted(round.cluster.nodes):
        if round.refusal(want.app, want.request, node):
            continue
        branch = trial.branch()
        if _make_room_on(round, branch, want, node):
            successes.append(branch)
    return min(successes, key=lambda branch: len(branch.victims), default=None)


def _make_room_on(round: Round, trial: Trial, want: Want, node: str) -> bool:
    """Add a node's newest containers to a trial until the request fits, and tell whether it was placed."""
    size = want.request.size
    for container in sorted(round.cluster.containers_on(node), key=lambda c: (-c.started, c.id)):
        if not container.reserved and container.size.helps((size - trial.room(node)).only(size)):
            trial.add(container)
    return bool(trial.place(want, node))
