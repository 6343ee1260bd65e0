"""Disruption budgets, judged as the Eviction API judges them, but for several evictions together."""

from collections import defaultdict
from collections.abc import Iterable

import attrs

from giveway import Reason
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.selectors import Selector, label_selector, selects


@attrs.frozen(kw_only=True)
class DisruptionBudget:
    """A PodDisruptionBudget. `allowed` is how many more of its pods may be evicted."""

    namespace: str
    name: str
    selector: Selector | None
    allowed: int
    unready_is_exempt: bool

    def covers(self, pod: Pod) -> bool:
        return self.selector is not None and selects(self.selector, pod.labels)

    def is_spent_by(self, pod: Pod) -> bool:
        return pod.ready or not self.unready_is_exempt


def read_budget(budget: Json) -> DisruptionBudget:
    metadata, spec, status = budget["metadata"], budget.get("spec", {}), budget.get("status", {})
    is_counted = status.get("observedGeneration", 0) >= metadata.get("generation", 0)
    is_met = status.get("currentHealthy", 0) >= status.get("desiredHealthy", 0) > 0
    return DisruptionBudget(
        namespace=metadata["namespace"],
        name=metadata["name"],
        selector=label_selector(spec.get("selector")),
        allowed=status.get("disruptionsAllowed", 0) if is_counted else 0,
        unready_is_exempt=is_met or spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow",
    )


class DisruptionBudgets:
    def __init__(self, budgets: Iterable[DisruptionBudget]) -> None:
        self._by_namespace = defaultdict(list)
        for budget in budgets:
            self._by_namespace[budget.namespace].append(budget)
        self._covering: dict[str, list[DisruptionBudget]] = {}

    def refusal(self, pod: Pod, others: Iterable[Pod]) -> Reason | None:
        """Return why a pod cannot be evicted along with `others`, which the budgets do not count yet."""
        match self._budgets_of(pod):
            case [_, _, *_]:
                return Reason(
                    "disruption-budgets", "{pod} is under several disruption budgets", {"pod": pod.id}
                )
            case [budget] if budget.is_spent_by(pod):
                spent = sum(
                    budget in self._budgets_of(other) and budget.is_spent_by(other) for other in others
                )
                if spent >= budget.allowed:
                    facts = {"budget": f"{budget.namespace}/{budget.name}"}
                    return Reason("disruption-budget", "the disruption budget {budget} allows no more", facts)
        return None

    def cover(self, pod: Pod) -> bool:
        return bool(self._budgets_of(pod))

    def _budgets_of(self, pod: Pod) -> list[DisruptionBudget]:
        if pod.phase == "Pending":  # the Eviction API checks no budget for these
            return []
        if pod.uid not in self._covering:
            candidates = self._by_namespace.get(pod.namespace, ())
            self._covering[pod.uid] = [budget for budget in candidates if budget.covers(pod)]
        return self._covering[pod.uid]
