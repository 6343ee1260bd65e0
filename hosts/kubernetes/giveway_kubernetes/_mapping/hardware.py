"""Nodes and pods with all that other objects say about them: pools, devices, volumes and namespaces."""

from collections.abc import Collection, Iterable, Sequence

import attrs

from giveway import Resource
from giveway_kubernetes._mapping.devices import Devices, Finding
from giveway_kubernetes._mapping.volumes import Volumes
from giveway_kubernetes._objects.inventory import Inventory, Namespace
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pod_rules import NO_CLAIMS, NO_PREFERENCES, NO_RULES, PodTerm, Reach
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.selectors import Selector, selects

_NAME = "kubernetes.io/metadata.name"
_UNSEEN_LABELS = "giveway cannot see the labels of namespaces, which an affinity tests"


def with_hardware(
    kube_nodes: Collection[KubeNode], pods: Collection[Pod], inventory: Inventory, partition_by: str | None
) -> tuple[list[KubeNode], list[Pod]]:
    """Return the nodes and the pods completed from the inventory, so that a round needs nothing else."""
    claiming = [pod for pod in pods if pod.claims is not NO_CLAIMS and not pod.has_ended]
    devices, volumes = Devices(inventory, kube_nodes, claiming), Volumes(inventory, claiming)
    completed = [
        _with_claims(pod, devices, volumes)
        if devices.stock.dimensions or pod.claims is not NO_CLAIMS
        else pod
        for pod in _with_namespaces(pods, inventory.namespaces)
    ]
    if partition_by or devices.stock.dimensions:
        kube_nodes = [
            attrs.evolve(
                node, allocatable=devices.capacity_of(node), partition=node.labels.get(partition_by or "", "")
            )
            for node in kube_nodes
        ]
    return list(kube_nodes), completed


def _with_claims(pod: Pod, devices: Devices, volumes: Volumes) -> Pod:
    if pod.has_ended:
        return pod
    if pod.node:
        has_devices = pod.claims.devices or pod.claims.extended
        size = devices.running_size(pod) if has_devices else devices.own_size(pod)
        findings: list[Finding] = [*volumes.findings(pod)]  # they say where it could move to
    else:
        findings = [*volumes.findings(pod), *devices.findings(pod)]
        size = sum((each for each in findings if isinstance(each, Resource)), devices.own_size(pod))
    if reach := tuple(dict.fromkeys(each for each in findings if isinstance(each, Reach))):
        pod = attrs.evolve(pod, rules=attrs.evolve(pod.rules, reach=reach))
    if doubts := [each for each in findings if isinstance(each, str)]:
        pod = _doubted(pod, doubts[0])
    return pod if size is pod.size else attrs.evolve(pod, size=size)


def _doubted(pod: Pod, doubt: str) -> Pod:
    """Note a doubt about a pod, and leave kube-scheduler free to find it another node."""
    rules, needs = attrs.evolve(pod.rules, doubt=doubt), attrs.evolve(pod.needs, complete=False)
    return attrs.evolve(pod, rules=rules, needs=needs)


def _with_namespaces(pods: Collection[Pod], namespaces: Sequence[Namespace] | None) -> Iterable[Pod]:
    """Replace each selector of namespaces in the pods' terms by the names that it selects."""
    terms = {term for pod in pods if not pod.has_ended for term in _terms_of(pod) if term.namespace_selector}
    if not terms:
        return pods
    unknown = set()
    if namespaces is None:
        namespaces = [Namespace(name, {_NAME: name}) for name in {pod.namespace for pod in pods}]
        unknown = {term for term in terms if any(each.key != _NAME for each in term.namespace_selector or ())}
    names = {
        selector: {each.name for each in namespaces if selects(selector, each.labels)}
        for selector in {term.namespace_selector or () for term in terms}
    }

    def resolve(term: PodTerm) -> PodTerm:
        if term not in terms:
            return term
        selected = () if term in unknown else names[term.namespace_selector or ()]
        return PodTerm(term.selector, term.key, tuple(sorted({*term.namespaces, *selected})))

    repelling = {
        term.selector
        for pod in pods
        if pod.node and not pod.has_ended
        for term in unknown.intersection(pod.rules.anti_affinity)
    }
    completed = []
    for pod in pods:
        is_doubtful = unknown and not pod.node and _depends_on(pod, unknown, repelling)
        if not terms.isdisjoint(_terms_of(pod)):
            # A required affinity that cannot be followed is left to kube-scheduler.
            affinity = tuple(resolve(term) for term in pod.rules.affinity if term not in unknown)
            anti_affinity = tuple(map(resolve, pod.rules.anti_affinity))
            preferred = tuple((weight, resolve(term)) for weight, term in pod.preferences.pods)
            pod = attrs.evolve(
                pod,
                rules=attrs.evolve(pod.rules, affinity=affinity, anti_affinity=anti_affinity),
                preferences=attrs.evolve(pod.preferences, pods=preferred),
            )
        completed.append(_doubted(pod, _UNSEEN_LABELS) if is_doubtful else pod)
    return completed


def _terms_of(pod: Pod) -> Sequence[PodTerm]:
    if pod.rules is NO_RULES and pod.preferences is NO_PREFERENCES:
        return ()
    return (*pod.rules.affinity, *pod.rules.anti_affinity, *(term for _, term in pod.preferences.pods))


def _depends_on(pod: Pod, unknown: set[PodTerm], repelling: Iterable[Selector | None]) -> bool:
    """Return whether a pod has one of the `unknown` terms, or has labels that such a term might repel."""
    if not unknown.isdisjoint((*pod.rules.affinity, *pod.rules.anti_affinity)):
        return True
    return any(selector is not None and selects(selector, pod.labels) for selector in repelling)
