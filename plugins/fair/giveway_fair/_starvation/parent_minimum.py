"""Explains a wait below a parent that is short of its minimum share.

Such a minimum raises the fair shares below it, but only a leaf preempts for a minimum, and only for its own.
"""

from collections.abc import Mapping

from giveway import Reason, Resource, Setting
from giveway_fair._shares.partition import Shares

_TEMPLATE = "{reason}; {parent} is below its minimum share of {minimum}, but {leaf} preempts only for its own"


def with_parent_minimum(shares: Shares, leaf: str, reasons: Mapping[str, Reason]) -> Mapping[str, Reason]:
    """Return the reasons of a leaf's apps, naming the leaf's guarantee if a parent's minimum is unused."""
    if not shares.round.explains:
        return reasons
    parent = _short_of_minimum(shares, leaf)
    if parent is None:
        return reasons
    facts = {"parent": parent, "minimum": Resource(shares.quota(parent).guarantee), "leaf": leaf}
    guarantee = Setting("guarantee", queue=leaf, partition=shares.partition)
    extended: dict[int, Reason] = {}  # by the identity of a reason, since most apps share one
    for reason in reasons.values():
        if id(reason) not in extended:
            others = [each for each in reason.settings if each.name != "guarantee"]
            extended[id(reason)] = Reason(
                reason.code, _TEMPLATE, {"reason": reason, **facts}, (guarantee, *others)
            )
    return {app: extended[id(reason)] for app, reason in reasons.items()}


def _short_of_minimum(shares: Shares, leaf: str) -> str | None:
    """Return the nearest ancestor whose minimum has room for a request, where the leaf's own has none."""
    for parent in shares.queues.lineage(leaf)[1:-1]:
        if room := _room_in_minimum(shares, parent):
            own = _room_in_minimum(shares, leaf)
            for size in shares.cluster.sizes_asked_in(leaf):
                if any(own[name] < amount <= room[name] for name, amount in size.items()):
                    return parent
    return None


def _room_in_minimum(shares: Shares, queue: str) -> Resource:
    return Resource(shares.quota(queue).guarantee).beyond(shares.used(queue))
