"""Which waiting pods are one request, and the id by which saved holds know it."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

import attrs

from giveway_kubernetes._mapping.fit import PodFit
from giveway_kubernetes._objects.pod_rules import NO_RULES
from giveway_kubernetes._objects.pods import Pod


def by_request(pods: Iterable[Pod], fit: PodFit) -> dict[str, list[Pod]]:
    """Group an app's waiting pods into those that are interchangeable, by the id of their request."""
    alike = defaultdict(list)
    for pod in pods:
        rules = pod.rules, pod.preferences, fit.terms_about(pod)
        alike[pod.size, pod.priority, pod.needs, pod.is_gated, pod.member.is_master, rules].append(pod)
    groups: dict[str, list[Pod]] = {}
    for group in alike.values():
        request_id = _request_id(group[0])
        if request_id in groups:  # they differ only in what the id leaves out
            request_id += f"-{group[0].uid}"
        groups[request_id] = group
    return groups


def _request_id(pod: Pod) -> str:
    """Return the id of a pending pod's request.

    Saved holds name a request, so the id must be the same in every process and every release. It is a hash
    of a `repr`, which includes the class and field names of `Needs`, `Rules` and their parts: do not rename
    those.
    """
    rules = [] if attrs.evolve(pod.rules, doubt="") == NO_RULES else [pod.rules]
    key = sorted(pod.size.items()), pod.priority, [pod.needs, pod.is_gated, *rules]
    digest = hashlib.blake2s(repr(key).encode(), digest_size=6).hexdigest()
    return f"{digest}-master" if pod.member.is_master else digest
