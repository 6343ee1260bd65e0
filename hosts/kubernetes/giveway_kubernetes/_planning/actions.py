"""What a round can do to pods and their workloads.

Every round works its actions out anew from the pods as they are. So an action that fails, or is lost in
a crash, comes up again in the next round.
"""

import attrs

from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.workloads import Reference, Workload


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
    """Evict one pod, or those of a gang, which go together or not at all.

    The workloads in `suspends` are suspended instead, and delete their pods themselves.
    With `despite_budgets`, a pod is deleted if a disruption budget refuses its eviction.
    """

    pods: tuple[Pod, ...]
    reason: str
    suspends: tuple[Workload, ...] = ()
    despite_budgets: bool = False


@attrs.frozen
class Resume:
    """Take giveway's note off a workload, and resume it unless somebody else has suspended it since."""

    workload: Workload


@attrs.frozen
class Expose:
    """Ungate one pod, or those of a gang, without a node, so that an autoscaler adds one."""

    pods: tuple[Pod, ...]


@attrs.frozen
class Admit:
    """Let one pod, or those of a gang, start on the given nodes."""

    places: tuple[tuple[Pod, str], ...]


@attrs.frozen
class EmitEvent:
    """Send an Event about a pod or a workload. It is not repeated while its `topic` stays the same."""

    subject: Pod | Reference
    kind: str
    topic: str
    note: str


Action = Warn | Spare | Nominate | Evict | Resume | Admit | Expose | EmitEvent
