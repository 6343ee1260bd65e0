"""The pods of one app as the engine's values."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set

import attrs

from giveway import App, Container
from giveway_kubernetes._mapping.annotations import Hints, read_hints
from giveway_kubernetes._mapping.apps import labels_of, priority_of
from giveway_kubernetes._mapping.gangs import Gangs
from giveway_kubernetes._mapping.surroundings import CLOCK, Fact, Surroundings
from giveway_kubernetes._mapping.workloads import Workloads
from giveway_kubernetes._objects.keys import GATE, QUEUE
from giveway_kubernetes._objects.pods import Pod


@attrs.frozen(kw_only=True)
class MappedApp:
    """An app and its containers, which hold until one of its pods or one of the `facts` changes.

    It names pods by their ids, oldest first, as a round must act on their latest versions.

    Attributes:
        app: The app without its requests, or None if it has no pod that runs or waits.
        waiting: The pods that ask for room.
        staying: The pods that are not stopping, or all if they all are.
        remarks: By pod, what is said of each annotation or label that is ignored.
        seniority: Puts the app with the oldest pod first.
    """

    app: App | None = None
    containers: Sequence[Container] = ()
    waiting: Sequence[str] = ()
    staying: Sequence[str] = ()
    is_gang_guessed: bool = False
    remarks: Mapping[str, Sequence[str]]
    seniority: tuple[float, str, str]
    facts: Set[Fact]


def map_app(pods: Collection[Pod], around: Surroundings) -> MappedApp | None:
    """Map all the pods of one app, ended ones too. Return None if none of them is governed."""
    members = sorted(filter(around.queues.governs, pods), key=_seniority)
    if not members:
        return None
    hints = {pod.id: read_hints(pod, around.now) for pod in members}
    containers, waiting = [], []
    for pod in members:
        node = pod.node or around.granted.get(pod.id)
        if node and node in around.kube_nodes:
            containers.append(_container(pod, node, hints[pod.id], around.now))
        elif pod.node is None and pod.stopping is None and pod.gates in ((), (GATE,)):
            waiting.append(pod.id)

    facts = {fact for pod in pods for fact in around.facts_about(pod)}
    # A checkpoint is the present time for a pod that is not bound yet, and for one that names a later time.
    if any(each.checkpointed is not None and each.checkpointed >= around.now for each in containers):
        facts.add(CLOCK)
    remarks = {pod.id: said for pod in members if (said := [*_remarks(pod, hints[pod.id], around)])}
    if not containers and not waiting:
        return MappedApp(remarks=remarks, seniority=_seniority(members[0]), facts=facts)

    staying = [pod for pod in members if pod.stopping is None] or members
    oldest, told = staying[0], [hints[pod.id] for pod in staying]
    stated = next((each.gang for each in told if each.gang is not None), None)
    gang = Gangs(pods, around.workloads).of(staying, stated)
    app = App(
        oldest.app,
        _queue(oldest, around),
        user=oldest.namespace,
        priority=priority_of(staying, gang.size),
        submitted=oldest.created,
        gang=gang.size,
        restart=next((each.restart for each in told if each.restart is not None), 0),
        elastic=next((each.elastic for each in told if each.elastic is not None), gang.is_elastic),
        duration=_duration(staying, told, around.workloads),
        labels=labels_of(staying),
    )
    return MappedApp(
        app=app,
        containers=containers,
        waiting=waiting,
        staying=[pod.id for pod in staying],
        is_gang_guessed=gang.is_guessed,
        remarks=remarks,
        seniority=_seniority(members[0]),
        facts=facts,
    )


def _seniority(pod: Pod) -> tuple[float, str, str]:
    return pod.created, pod.name, pod.namespace


def _container(pod: Pod, node: str, hints: Hints, now: float) -> Container:
    return Container(
        pod.id,
        pod.app,
        node,
        pod.size,
        started=pod.started,
        priority=pod.priority,
        master=pod.member.is_master,
        checkpointed=hints.checkpointed if pod.node else now,
        stopping=pod.stopping,
        ready=hints.ready,
        labels=pod.labels,
    )


def _remarks(pod: Pod, hints: Hints, around: Surroundings) -> Iterator[str]:
    yield from hints.remarks
    if QUEUE in pod.labels and (pod.namespace, pod.labels[QUEUE]) not in around.allowed_labels:
        yield f"the label {QUEUE} is ignored: {around.queues.remark_on(pod.namespace, pod.labels[QUEUE])}"


def _queue(pod: Pod, around: Surroundings) -> str:
    label = pod.labels.get(QUEUE, "")
    is_allowed = (pod.namespace, label) in around.allowed_labels
    return label if is_allowed else around.queues.default_leaves[pod.namespace]


def _duration(pods: Sequence[Pod], hints: Sequence[Hints], workloads: Workloads) -> int | None:
    """Return the longest time that any of some pods can run, if it is declared for them all."""
    longest = 0
    for pod, told in zip(pods, hints, strict=True):
        owner = workloads.find(pod.owner)
        declared = [each for each in (pod.duration, told.duration, owner and owner.duration) if each]
        if not declared:
            return None
        longest = max(longest, min(declared))
    return longest
