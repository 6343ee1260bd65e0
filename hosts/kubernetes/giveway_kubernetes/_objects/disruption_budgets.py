"""Disruption budgets, judged as the Eviction API judges them, but for several evictions together."""

from collections import defaultdict
from collections.abc import Iterable

import attrs

from giveway import Reason
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._objects.selectors import Selector, equalities, expressions, selects


@attrs.frozen(kw_only=True)
class Budget:
    namespace: str
    name: str
    selector: Selector | None
    allowed: int
    frees_unready: bool

    def covers(self, pod: Pod) -> bool:
        return self.selector is not None and selects(self.selector, pod.labels)

    def is_spent_by(self, pod: Pod) -> bool:
        return pod.ready or not self.frees_unready


def read_budget(budget: Json) -> Budget:
    metadata, spec, status = budget["metadata"], budget.get("spec", {}), budget.get("status", {})
    selector = spec.get("selector")
    is_counted = status.get("observedGeneration", 0) >= metadata.get("generation", 0)
    is_met = status.get("currentHealthy", 0) >= status.get("desiredHealthy", 0) > 0
    return Budget(
        namespace=metadata["namespace"],
        name=metadata["name"],
        selector=None
        if selector is None
        else equalities(selector.get("matchLabels", {})) + expressions(selector.get("matchExpressions", ())),
        allowed=status.get("disruptionsAllowed", 0) if is_counted else 0,
        frees_unready=is_met or spec.get("unhealthyPodEvictionPolicy") == "AlwaysAllow",
    )


class Budgets:
    def __init__(self, budgets: Iterable[Budget]) -> None:
        self._by_namespace = defaultdict(list)
        for budget in budgets:
            self._by_namespace[budget.namespace].append(budget)
        self._covering: dict[str, list[Budget]] = {}

    def refusal(self, pod: Pod, beside: Iterable[Pod]) -> Reason | None:
        """Say why a pod cannot be evicted along with others, which their budgets do not show yet."""
        match self._budgets_of(pod):
            case [_, _, *_]:
                return Reason(
                    "disruption-budgets", "{pod} is under several disruption budgets", {"pod": pod.id}
                )
            case [budget] if budget.is_spent_by(pod):
                spent = sum(
                    budget in self._budgets_of(other) and budget.is_spent_by(other) for other in beside
                )
                if spent >= budget.allowed:
                    facts = {"budget": f"{budget.namespace}/{budget.name}"}
                    return Reason("disruption-budget", "the disruption budget {budget} allows no more", facts)
        return None

    def _budgets_of(self, pod: Pod) -> list[Budget]:
        if pod.uid not in self._covering:
            candidates = () if pod.phase == "Pending" else self._by_namespace.get(pod.namespace, ())
            self._covering[pod.uid] = [budget for budget in candidates if budget.covers(pod)]
        return self._covering[pod.uid]
