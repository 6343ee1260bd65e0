"""The domains that an app may use, in the order that keeps whole ones free."""

import functools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from giveway import App, Resource
from giveway.plugin import ClusterView, Domain
from giveway_topology import _reasons as reasons
from giveway_topology._layout import Layout, Values, levels_of
from giveway_topology._reasons import Wish


class _Ask(NamedTuple):
    """One request of an app. Many apps have equal ones, and so share their order of domains."""

    is_worker: bool
    containers: int
    size: Resource
    partition: str


class Chooser:
    """Gives the domains of apps in one round."""

    def __init__(self, cluster: ClusterView) -> None:
        self._cluster = cluster
        self._levels = levels_of(cluster)
        self._layouts: dict[tuple[str, ...], Layout] = {}
        self._domains: dict[tuple[Wish | None, Wish | None], dict[Values, Domain]] = {}
        self._answers: dict[object, Sequence[Domain]] = {}
        self._used: list[Resource] = []

    def domains(self, app: App, required: Wish | None, preferred: Wish | None) -> Sequence[Domain]:
        """Return the domains of the preferred level, and then those that the app must fall back on."""
        self._forget_if_changed()
        asks = tuple(_Ask(not r.master, r.count, r.size, r.partition) for r in app.requests if r.count)
        # The domain in which an app already runs is never too small, or it would be sent to another.
        members = 0 if self._is_running(app) else min(max(app.gang, 1), sum(ask.containers for ask in asks))
        key = required, preferred, asks, members
        if key not in self._answers:
            self._answers[key] = tuple(self._choose(required, preferred, asks, members))
        return self._answers[key]

    def _is_running(self, app: App) -> bool:
        return any(
            not each.reserved and each.stopping is None for each in self._cluster.containers_of(app.id)
        )

    def _forget_if_changed(self) -> None:
        """Forget the orders if something has started, which changes the free room."""
        used = [self._cluster.queue_usage("root", name).used for name in self._cluster.partitions]
        if used != self._used:
            self._used = used
            self._answers.clear()
            for layout in self._layouts.values():
                layout.forget_free_room()

    def _choose(
        self, required: Wish | None, preferred: Wish | None, asks: Sequence[_Ask], members: int
    ) -> list[Domain]:
        if required and required.level not in self._levels:
            return [Domain((), reasons.no_such_level(required))]
        wider: list[Values] = [()]
        if required:
            layout = self._layout(required)
            wider = _packing_order(layout, _large_enough(layout, asks, members), asks)
            if not wider:
                most = max(_places_when_empty(layout, asks).values(), default=0)
                return [Domain((), reasons.too_large(required, members, most))]
        by_values = self._domains_of(required, preferred)
        narrower: list[Values] = []
        if preferred and preferred.level in self._levels:
            layout, position = self._layout(required, preferred), {each: at for at, each in enumerate(wider)}
            groups = sorted(_large_enough(layout, asks, members), key=lambda values: position[values[:-1]])
            narrower = _packing_order(layout, groups, asks)
        return [by_values[values] for values in (*narrower, *wider)]

    def _layout(self, *wishes: Wish | None) -> Layout:
        levels = tuple(wish.level for wish in wishes if wish)
        if levels not in self._layouts:
            self._layouts[levels] = Layout(self._cluster, levels)
        return self._layouts[levels]

    def _domains_of(self, required: Wish | None, preferred: Wish | None) -> Mapping[Values, Domain]:
        """Return the domains of both levels. With none required, the wider one is the whole cluster."""
        if (required, preferred) in self._domains:
            return self._domains[required, preferred]
        found = self._domains[required, preferred] = dict[Values, Domain]()
        if required:
            for values, nodes in self._layout(required).groups.items():
                found[values] = Domain(nodes, reasons.waits_in(required, values[0]))
        elif preferred:
            reason = reasons.waits_anywhere(preferred, is_known=preferred.level in self._levels)
            found[()] = Domain(self._all_nodes, reason)
        if preferred and preferred.level in self._levels:
            for values, nodes in self._layout(required, preferred).groups.items():
                within = found[values[:-1]].reason if required else None
                found[values] = Domain(nodes, reasons.prefers(preferred, values[-1], within))
        return found

    @functools.cached_property
    def _all_nodes(self) -> frozenset[str]:
        return frozenset(self._cluster.nodes)


def _places_when_empty(layout: Layout, asks: Sequence[_Ask]) -> Counter[Values]:
    """Count how many of an app's containers each group could hold at most."""
    places = Counter[Values]()
    for ask in asks:
        for values, count in layout.room_when_empty(ask.size, ask.partition).items():
            places[values] += min(count, ask.containers)
    return places


def _large_enough(layout: Layout, asks: Sequence[_Ask], members: int) -> list[Values]:
    places = _places_when_empty(layout, asks)
    return [values for values in layout.groups if places[values] >= members]


def _packing_order(layout: Layout, groups: list[Values], asks: Sequence[_Ask]) -> list[Values]:
    """Sort groups with those first that have room for all that is asked: the used ones, and the tightest.

    The others follow from the roomiest on. Room is counted in the app's most numerous workers.
    """
    if not asks:
        return groups
    main = max(asks, key=lambda ask: (ask.is_worker, ask.containers))
    now, empty = layout.room_now(main.size, main.partition), layout.room_when_empty(main.size, main.partition)
    # A master that comes alone does not say how many workers will follow it, so it gets the most room.
    needed = sum(ask.containers for ask in asks) if main.is_worker else math.inf

    def rank(values: Values) -> tuple[bool, bool, int]:
        room = now.get(values, 0)
        return (False, room == empty[values], room) if room >= needed else (True, False, -room)

    return sorted(groups, key=rank)
