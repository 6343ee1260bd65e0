"""What a round can do to pods.

Every round works its actions out anew from the pods as they are. So an action that fails, or is lost in
a crash, comes up again in the next round.
"""

import attrs

from giveway_kubernetes._objects.pods import Pod


@attrs.frozen
class Warn:
    """Tell a pod when it will be evicted. Unless `is_new`, this only repairs the annotations."""

    pod: Pod
    deadline: float
    reason: str
    is_new: bool


@attrs.frozen
class Spare:
    """Take back a pod's warning."""

    pod: Pod


@attrs.frozen
class Nominate:
    """Have kube-scheduler keep room on a node for a gated pod, or with None, no longer."""

    pod: Pod
    node: str | None


@attrs.frozen
class Evict:
    """Evict one pod, or those of a gang, which go together or not at all."""

    pods: tuple[Pod, ...]
    reason: str


@attrs.frozen
class Admit:
    """Let one pod, or those of a gang, start on the given nodes."""

    places: tuple[tuple[Pod, str], ...]


@attrs.frozen
class EmitEvent:
    """Send an Event about a pod. It is not repeated in every round while its `topic` stays the same."""

    pod: Pod
    kind: str
    topic: str
    note: str


Action = Warn | Spare | Nominate | Evict | Admit | EmitEvent
