"""Bounding how long disruption budgets can keep a claimant from its room: `--budget-seconds`.

The clock belongs to the claimant. A tenant could restart any clock of a pod or a budget, by replacing it.
"""

from giveway import Decision
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._objects.disruption_budgets import DisruptionBudgets
from giveway_kubernetes._planning.record import BudgetWait, Record

_ANYBODY = ""  # the claimant of a selector that names none


def overridden(record: Record, seconds: int | None, now: float) -> frozenset[str]:
    """Return the namespaces whose budgets have kept a claimant waiting for long enough."""
    waits = record.budget_waits.values()
    return frozenset(
        name
        for wait in waits
        if seconds is not None and now >= wait.since + seconds
        for name in wait.namespaces
    )


def renew(
    record: Record,
    decision: Decision,
    unbound: Decision | None,
    mapping: ClusterMapping,
    budgets: DisruptionBudgets,
) -> dict[str, BudgetWait]:
    """Return the waits of this round, by claimant.

    A wait lasts until its victims have gone, so that lifting a budget for a moment does not end it.
    `unbound` is the decision if there were no budgets, or None if they keep nobody waiting.
    """
    served = {victim.claimant or _ANYBODY for victim in decision.victims}
    waits = {app: wait for app, wait in record.budget_waits.items() if app in served}
    waiting = {row.app for row in decision.waiting}
    if unbound is None:
        return waits
    pods = [mapping.pods[victim.container.id] for victim in unbound.victims]
    namespaces = {pod.namespace for pod in pods if budgets.cover(pod)}
    for app in {victim.claimant or _ANYBODY for victim in unbound.victims} & {*waiting, _ANYBODY}:
        old = record.budget_waits.get(app, BudgetWait(since=mapping.now, namespaces=[]))
        if namespaces:
            waits[app] = BudgetWait(
                since=min(old.since, mapping.now), namespaces=sorted({*old.namespaces, *namespaces})
            )
    return dict(sorted(waits.items()))
