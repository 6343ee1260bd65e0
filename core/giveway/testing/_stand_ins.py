"""The plainest entitlement and selector, so that a plugin can be tested with nothing but the core."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from giveway import App, Container, Engine, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Share, Source, Taken, Trial, Want, hookimpl
from giveway.testing._kinds import kind_of

_WITHIN_GUARANTEE = Reason("within-guarantee", "its queue is within its guarantee")
_NEWEST = Reason("newest", "it is among the newest on a node where few have to go")


def engine_with(plugins: Mapping[str, object], **settings: Any) -> Engine:
    """Return an `Engine` with these arguments, and stand-ins for the plugins that it lacks.

    One stand-in owes each leaf its guarantee. The other serves any claim that has no selector, with the
    newest containers of the node that needs the fewest. Unless `queues` are given, the leaves below the
    root that have apps share the cluster equally.
    """
    if not isinstance(plugins, Mapping):
        raise TypeError(f"plugins go by name, as in engine_with({{'mine': Mine()}}); found {plugins!r}")
    settings.setdefault("queues", {"root.*": {}})
    return Engine(completed(plugins), **settings)


def completed(plugins: Mapping[str, object]) -> dict[str, object]:
    has_entitlement = any(kind_of(*plugin) == "entitlement" for plugin in plugins.items())
    entitlement = {} if has_entitlement else {"stand-in-entitlement": _Guarantees()}
    return {**plugins, **entitlement, "stand-in-selector": _Newest()}


class _Guarantees:
    @hookimpl
    def giveway_claims(self, round: Round) -> Iterator[Claim | Share]:
        for partition in sorted(round.cluster.partitions):
            wants: list[Want] = []
            for leaf in round.queues.leaves:
                yield Share(leaf, partition, Resource(round.queues.quota(leaf, partition).guarantee))
                wants += _owed(round, leaf, partition)
            if wants:
                apps = sorted(round.cluster.apps.values(), key=_place_in_line, reverse=True)
                source = Source([app.id for app in apps])
                rule = functools.partial(_floor, round, partition)
                yield Claim(f"guarantee in {partition!r}", wants, [source], rule=rule)


def _place_in_line(app: App) -> tuple[int, float, str]:
    return -app.priority, app.submitted, app.id


def _owed(round: Round, leaf: str, partition: str) -> Iterator[Want]:
    guarantee, headroom = round.queues.quota(leaf, partition).guarantee, round.headroom(leaf, partition)
    used, granted = round.cluster.queue_usage(leaf, partition).used, Resource()
    for app in sorted(round.cluster.apps_in(leaf), key=_place_in_line):
        due = {name: amount - used[name] - granted[name] for name, amount in guarantee.items()}
        cap = {name: amount - granted[name] for name, amount in headroom.items()}
        for want in round.wants(app, partition, due, cap):
            granted += want.request.size * want.count
            yield want


def _floor(round: Round, partition: str, container: Container, taken: Taken) -> Reason | None:
    leaf = round.cluster.app_of(container).queue
    staying = round.cluster.queue_usage(leaf, partition).used - taken.queue_usage(leaf, partition).used
    guarantee = round.queues.quota(leaf, partition).guarantee
    is_above = any(staying[name] > amount for name, amount in guarantee.items())
    return None if is_above and round.cluster.partition_of(container) == partition else _WITHIN_GUARANTEE


class _Newest:
    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick] | None:
        if claim.selector:
            return None
        trials = round.make_room(claim, functools.partial(_cheapest, round))
        return (Pick(trial.victims, _NEWEST, trial.places) for _, trial in trials)


def _cheapest(round: Round, trial: Trial, want: Want) -> Trial | None:
    nodes = (node for node in sorted(round.cluster.nodes) if not round.refusal(want.app, want.request, node))
    cleared = filter(None, (_cleared(round, trial.branch(), want, node) for node in nodes))
    return min(cleared, key=lambda branch: len(branch.victims), default=None)


def _cleared(round: Round, trial: Trial, want: Want, node: str) -> Trial | None:
    size = want.request.size
    for container in sorted(round.cluster.containers_on(node), key=lambda c: (-c.started, c.id)):
        if not container.reserved and container.size.helps((size - trial.room(node)).only(size)):
            trial.add(container)
    return trial if trial.place(want, node) else None
