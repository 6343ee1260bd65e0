"""What a round can do to pods. Each is worked out anew from what is there, until it is so."""

import attrs

from giveway_kubernetes._objects.pods import Pod


@attrs.frozen
class Warn:
    """One that is not `news` only repairs the annotations."""

    pod: Pod
    deadline: float
    reason: str
    news: bool


@attrs.frozen
class Spare:
    pod: Pod


@attrs.frozen
class Hold:
    """Have kube-scheduler keep room on a node for a gated pod, or with None, no longer."""

    pod: Pod
    node: str | None


@attrs.frozen
class Evict:
    """One pod, or those of a gang, which go together or not at all."""

    pods: tuple[Pod, ...]
    reason: str


@attrs.frozen
class Admit:
    """Pods with their nodes: one, or those of a gang."""

    places: tuple[tuple[Pod, str], ...]


@attrs.frozen
class Tell:
    """An Event, which is not repeated in every round while its `topic` stays the same."""

    pod: Pod
    kind: str
    topic: str
    note: str


Action = Warn | Spare | Hold | Evict | Admit | Tell
