"""The node labels within one value of which an app runs, for the `topology` plugin."""

from collections.abc import Collection, Sequence

from giveway_kubernetes._objects.keys import TOPOLOGY, TOPOLOGY_PREFERRED
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pods import Pod

# The plugin's label of an app, and the annotation that sets it. A pod's label could not hold a "/".
LEVELS = {"topology": TOPOLOGY, "topology-preferred": TOPOLOGY_PREFERRED}


def levels_of(members: Sequence[Pod], gang: int, kube_nodes: Collection[KubeNode]) -> dict[str, str]:
    """Return the labels for the plugin that follow from the annotations and affinities of an app's pods."""
    levels = {}
    if gang > 1 and (keys := _keys_that_bind_all(members)):
        levels["topology"] = max(
            sorted(keys), key=lambda key: len({node.labels.get(key) for node in kube_nodes})
        )
    for label, annotation in LEVELS.items():
        if level := next(
            filter(None, (pod.annotations.get(annotation, "").strip() for pod in members)), None
        ):
            levels[label] = level
    return levels


def _keys_that_bind_all(members: Sequence[Pod]) -> set[str]:
    """Return the keys of the required affinities by which the pods draw each other into one domain."""
    keys = set()
    for term in {term for pod in members for term in pod.rules.affinity}:
        wanted = [pod for pod in members if term.matches(pod.namespace, pod.labels)]
        without = [pod for pod in members if term not in pod.rules.affinity]
        # Either all have the term, or all but the one pod that the others must be near.
        if wanted and (not without or (len(wanted) == 1 and without == wanted)):
            keys.add(term.key)
    return keys
