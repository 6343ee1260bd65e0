"""What an app takes from its pods, which need not be alike."""

from collections.abc import Mapping, Sequence

from giveway_kubernetes._objects.pods import Pod

# These labels speak of the whole app, whichever pod has them.
_OF_THE_APP = ("topology", "topology-preferred")


def labels_of(pods: Sequence[Pod]) -> Mapping[str, str]:
    """Return the labels that all the pods share. Any other is only its pod's, as a guard must see it."""
    first = pods[0].labels
    differing = [pod.labels for pod in pods if pod.labels != first]
    if not differing:
        return first
    shared = {key: text for key, text in first.items() if all(each.get(key) == text for each in differing)}
    for labels in *reversed(differing), first:
        shared |= {key: labels[key] for key in _OF_THE_APP if key in labels}
    return shared


def priority_of(pods: Sequence[Pod], gang: int) -> int:
    """Return the priority of the pods that would give way first: one of the lowest, or a whole gang.

    The engine compares apps before their containers. So no pod must shelter behind a more important one.
    """
    if len(pods) <= gang and all(pod.node for pod in pods):
        return max(pod.priority for pod in pods)
    workers = [pod for pod in pods if not pod.member.is_master] or pods
    return min(pod.priority for pod in [pod for pod in workers if pod.node] or workers)
