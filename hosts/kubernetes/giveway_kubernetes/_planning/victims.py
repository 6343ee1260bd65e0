"""From a decision's victims to warnings and evictions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from giveway import Decision, Victim
from giveway_kubernetes._mapping.cluster import Scene, granted_at
from giveway_kubernetes._objects.keys import EVICT_AT, NODE, stamp
from giveway_kubernetes._planning.actions import Evict, Spare, Warn
from giveway_kubernetes._planning.record import Notice, Record

# A policy may wait for longer than a date can say.
LATEST_DEADLINE = 2**37


def notices(victims: Iterable[Victim], scene: Scene, record: Record, grace: float) -> dict[str, Notice]:
    """A deadline that a pod has been told is never brought forward, and one not told yet has not begun."""
    renewed = {}
    for victim in victims:
        uid, deadline = scene.pods[victim.container.id].uid, min(victim.kill_at, LATEST_DEADLINE)
        old = record.notices.get(uid)
        if old:
            deadline = max(deadline, old.deadline if old.delivered else scene.now + grace)
        due = (old and old.due) or scene.now
        renewed[uid] = Notice(
            deadline=deadline,
            delivered=old is not None and old.delivered and deadline == old.deadline,
            due=due if victim.phase == "kill" else None,
        )
    return renewed


def warnings(victims: Iterable[Victim], scene: Scene, record: Record) -> Iterator[Warn | Spare]:
    for victim in victims:
        pod = scene.pods[victim.container.id]
        notice = record.notices[pod.uid]
        if not notice.delivered or pod.annotations.get(EVICT_AT) != stamp(notice.deadline):
            yield Warn(pod, notice.deadline, _reason(victim), news=not notice.delivered)
    for pod in scene.pods.values():
        if EVICT_AT in pod.annotations and pod.uid not in record.notices and pod.stopping is None:
            yield Spare(pod)


def evictions(victims: Iterable[Victim], scene: Scene, record: Record) -> Iterator[Evict]:
    together = defaultdict(list)
    for victim in victims:
        if victim.phase == "kill":
            app = scene.cluster.app_of(victim.container)
            together[app.id if app.gang > 1 else victim.container.id].append(victim)
    for members in together.values():
        pods = tuple(scene.pods[victim.container.id] for victim in members)
        told = [record.notices[pod.uid] for pod in pods]
        if all(notice.delivered and notice.deadline <= scene.now for notice in told):
            yield Evict(pods, _reason(members[0]))


def stranded(decision: Decision, scene: Scene, record: Record, patience: float) -> Iterator[Evict]:
    """A pin cannot be undone. If its node has no room or is gone, only a replacement can go elsewhere."""
    held = {(hold.app, hold.request) for hold in decision.holds}
    for request, pods in scene.askers.items():
        for pod in () if request in held else pods:
            granted = granted_at(pod)
            if granted is None or not (pod.unschedulable and pod.owner_uid):
                continue
            node = pod.annotations[NODE]
            is_lost = scene.now >= granted + patience or node not in scene.machines
            if is_lost and pod.needs.is_pinned_to(node) and not record.passes_over(pod.uid, scene.now):
                yield Evict((pod,), "as it cannot start on the node that it was granted")


def first(batches: Iterable[Evict], most: int) -> Sequence[Evict]:
    """A gang is not split: one that is larger than `most` has a round to itself."""
    kept: list[Evict] = []
    for batch in batches:
        most -= len(batch.pods)
        if kept and most < 0:
            break
        kept.append(batch)
    return kept


def _reason(victim: Victim) -> str:
    return f"for {victim.claimant}: {victim.reason}" if victim.claimant else str(victim.reason)
