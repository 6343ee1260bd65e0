"""From a decision's victims to warnings and evictions.

This compares the victims with the record and with the pods' annotations, and does not use `Decision.events`.
An event is given once, but a write can fail, and the controller can crash after it has saved its state.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from giveway import Container, Decision, Reason, Victim
from giveway_kubernetes._mapping.cluster import ClusterMapping, granted_at
from giveway_kubernetes._objects.keys import EVICT_AT, NODE, format_time
from giveway_kubernetes._planning.actions import EmitEvent, Evict, Spare, Warn
from giveway_kubernetes._planning.record import Notice, Record

# A policy may wait for longer than a date can say.
LATEST_DEADLINE = 2**37

SPARED = "it need no longer give way"
_STUCK = Reason("cannot-start", "it cannot start on the node that it was granted")


def with_followers(victims: Sequence[Victim], mapping: ClusterMapping) -> Sequence[Victim]:
    """Add the other pods of each master's app. The engine counts them as lost, but they would run on."""
    by_id = {victim.container.id: victim for victim in victims}
    for victim in victims:
        if victim.container.master:
            for other in sorted(
                mapping.cluster.containers_of(victim.container.app), key=lambda each: each.id
            ):
                if other.stopping is None:
                    by_id.setdefault(other.id, attrs.evolve(victim, container=other))
    return list(by_id.values())


def renew_notices(
    victims: Iterable[Victim], mapping: ClusterMapping, record: Record, grace_of: Callable[[str], float]
) -> dict[str, Notice]:
    """Return a notice for each victim, by uid. `grace_of` gives the grace of an app's pods."""
    renewed = {}
    for victim in victims:
        uid = mapping.pods[victim.container.id].uid
        renewed[uid] = _renew_notice(record.notices.get(uid), victim, mapping.now, grace_of)
    return renewed


def _renew_notice(old: Notice | None, victim: Victim, now: float, grace_of: Callable[[str], float]) -> Notice:
    """Return a victim's notice for this round.

    A deadline that the pod has been told is brought forward only if it says that it is ready. If the warning
    has not reached the pod yet, its grace has not begun.
    """
    deadline = min(victim.kill_at, LATEST_DEADLINE)
    delivered, due = False, now
    if old is not None and victim.container.ready and victim.phase == "kill":
        deadline, delivered, due = min(deadline, old.deadline), old.delivered, old.due or now
    elif old is not None:
        earliest = old.deadline if old.delivered else now + grace_of(victim.container.app)
        deadline = max(deadline, earliest)
        delivered = old.delivered and deadline == old.deadline
        due = old.due or now
    return Notice(
        deadline=deadline,
        delivered=delivered,
        due=due if victim.phase == "kill" else None,
        app=victim.container.app,
    )


def warnings(victims: Iterable[Victim], mapping: ClusterMapping, record: Record) -> Iterator[Warn | Spare]:
    """Yield the changes that make the pods' annotations match the record's notices."""
    for victim in victims:
        pod = mapping.pods[victim.container.id]
        notice = record.notices[pod.uid]
        if not notice.delivered or pod.annotations.get(EVICT_AT) != format_time(notice.deadline):
            yield Warn(pod, notice.deadline, _reason(victim), is_new=not notice.delivered)
    for pod in mapping.pods.values():
        if EVICT_AT in pod.annotations and pod.uid not in record.notices and pod.stopping is None:
            yield Spare(pod)


def announcements(
    victims: Iterable[Victim], changes: Iterable[Warn | Spare], mapping: ClusterMapping, record: Record
) -> Iterator[EmitEvent]:
    """Yield what the victims and the spared pods are told, for Events on their workloads."""
    yield from (EmitEvent(each.pod, "Spared", "", SPARED) for each in changes if isinstance(each, Spare))
    for victim in victims:
        pod = mapping.pods[victim.container.id]
        deadline = record.notices[pod.uid].deadline
        yield EmitEvent(pod, "GivingWay", str(int(deadline)), warning_note(deadline, _reason(victim)))


def warning_note(deadline: float, reason: str) -> str:
    return f"it will be evicted at {format_time(deadline)}, {reason}"


def due_evictions(victims: Iterable[Victim], mapping: ClusterMapping, record: Record) -> Iterator[Evict]:
    """Yield an eviction for each pod or gang that the engine kills, once its warning has run out."""
    # A master goes last, so that it is still a victim if the eviction of the others is cut short.
    killed = sorted(
        (each for each in victims if each.phase == "kill"), key=lambda each: each.container.master
    )
    ending = {victim.container.app for victim in killed if victim.container.master}
    together = defaultdict(list)
    for victim in killed:
        app = mapping.cluster.app_of(victim.container)
        together[app.id if app.gang > 1 or app.id in ending else victim.container.id].append(victim)
    for members in together.values():
        pods = tuple(mapping.pods[victim.container.id] for victim in members)
        pod_notices = [record.notices[pod.uid] for pod in pods]
        if all(notice.delivered and notice.deadline <= mapping.now for notice in pod_notices):
            yield Evict(pods, _reason(members[0]))


def stuck_evictions(
    decision: Decision, mapping: ClusterMapping, record: Record, patience: float
) -> Iterator[Evict]:
    """Yield an eviction for each pod that is pinned to a node where it cannot start.

    A pin cannot be undone. If the node has no room or is gone, only a replacement pod can go elsewhere.
    """
    held = {(hold.app, hold.request) for hold in decision.holds}
    for request, pods in mapping.pending_pods.items():
        if request in held:
            continue
        for pod in pods:
            granted = granted_at(pod)
            if granted is None or not (pod.unschedulable and pod.owner_uid):
                continue
            node = pod.annotations[NODE]
            is_lost = mapping.now >= granted + patience or node not in mapping.kube_nodes
            if is_lost and pod.needs.is_pinned_to(node) and not record.passes_over(pod.uid, mapping.now):
                yield Evict((pod,), f"as {_STUCK}")


def kills(evictions: Iterable[Evict], victims: Iterable[Victim], now: float) -> dict[str, Victim]:
    """Return a victim for each evicted pod, by its id. The engine has none for a stuck pod."""
    by_id, found = {victim.container.id: victim for victim in victims}, {}
    for pod in (pod for eviction in evictions for pod in eviction.pods):
        if pod.id in by_id:
            found[pod.id] = by_id[pod.id]
        else:
            node = pod.annotations[NODE]
            container = Container(pod.id, pod.app, node, pod.size, started=pod.started, checkpointed=now)
            found[pod.id] = Victim(container, "kill", now, None, "the host", _STUCK)
    return found


def _reason(victim: Victim) -> str:
    return f"for {victim.claimant}: {victim.reason}" if victim.claimant else str(victim.reason)
