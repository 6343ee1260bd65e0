"""Follows the apps that have started on lent room, and demotes those that overstay."""

from collections.abc import Iterator

from giveway.plugin import Memory, Priority, Round
from giveway_backfill import _reasons
from giveway_backfill._records import BORROWERS, HOLDS, load, save

_LOWEST_PRIORITY = -(10**15)


def demote_late(round: Round, memory: Memory) -> list[Priority]:
    """Put each borrower that has outrun its duration below every other app."""
    cluster, starts, late = round.cluster, {}, []
    for name, started in {**load(memory, BORROWERS), **dict(_on_lent_room(round, memory))}.items():
        duration = cluster.apps[name].duration if name in cluster.apps else None
        if duration is None or not any(each.started == started for each in cluster.containers_of(name)):
            continue  # that run is over
        starts[name] = started
        if round.now > started + duration:
            late.append((name, duration, round.now - started))
    save(memory, BORROWERS, dict(sorted(starts.items())))
    if not late:
        return []
    lowest = min(app.priority for app in cluster.apps.values())
    below = lowest - 1 if lowest > _LOWEST_PRIORITY else lowest
    return [Priority(name, below, _reasons.overstayed(name, *times)) for name, *times in sorted(late)]


def _on_lent_room(round: Round, memory: Memory) -> Iterator[tuple[str, float]]:
    """Yield each app that started on a node while room was lent there and was to end in time, and when."""
    loans = {}  # from when and until when, by node
    for mark in round.marks.values():
        victim = round.cluster.containers.get(mark.container)
        if victim and mark.phase == "warned":
            loans[victim.node] = mark.warned, mark.kill_at
    for held in load(memory, HOLDS).values():
        if held.lent_until > held.chosen:
            loans |= {node: (held.chosen, held.lent_until) for _, node, _ in held.places}
    for node, (since, until) in sorted(loans.items()):
        for each in round.cluster.containers_on(node):
            if each.started >= since and not each.reserved:
                duration = round.cluster.app_of(each).duration
                if duration is not None and each.started + duration <= until:
                    yield each.app, each.started
