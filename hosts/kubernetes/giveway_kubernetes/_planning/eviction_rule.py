"""The host's rule: no pod is picked that could not then be evicted."""

from collections.abc import Collection, Iterator

import attrs

from giveway import Container, Reason
from giveway.plugin import Taken
from giveway_controller.live import Caps
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._objects.disruption_budgets import DisruptionBudgets
from giveway_kubernetes._objects.pods import Pod


@attrs.frozen
class EvictionRule:
    """Rejects a pod that is passed over, or whose eviction would break the hourly cap or a budget.

    The budgets of the namespaces in `overridden` do not count. `kept` gathers the pods that others kept.
    """

    mapping: ClusterMapping
    budgets: DisruptionBudgets
    caps: Caps
    overridden: Collection[str]
    kept: set[str] = attrs.field(factory=set, init=False)

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        if refusal := self.caps.rule(container, taken):
            return refusal
        pod = self.mapping.pods[container.id]
        if pod.namespace in self.overridden:
            return None
        if refusal := self.budgets.refusal(pod, self._still_to_evict(taken, pod)):
            self.kept.add(pod.id)
        return refusal

    def _still_to_evict(self, taken: Taken, excluded: Pod) -> Iterator[Pod]:
        return (
            self.mapping.pods[each.id] for each in taken if each.stopping is None and each.id != excluded.id
        )
