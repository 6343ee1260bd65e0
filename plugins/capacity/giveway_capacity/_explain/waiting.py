"""Why nothing is preempted for an app."""

import math
from collections.abc import Iterator, Mapping

from giveway import Reason, Setting
from giveway.plugin import QueueTree, Round, Waiting
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._explain.not_owed import NotOwed
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance
from giveway_capacity._shares.tree import QueueNode


def explain(
    round: Round,
    settings: Settings,
    quotas: Quotas,
    demands: Mapping[str, Demand],
    imbalances: Mapping[str, Imbalance],
) -> Iterator[Waiting]:
    """Give every app that asks a reason. The engine drops those of the apps that were served."""
    no_victim = {
        name: _why_no_victim(round.queues, settings, quotas, imbalance)
        for name, imbalance in imbalances.items()
        if imbalance.wants
    }
    for partition, imbalance in imbalances.items():
        for wants in imbalance.wants.values():
            yield from (Waiting(want.app, no_victim[partition]) for want in wants)

    for name, demand in demands.items():
        for app, limit in demand.inactive.items():
            facts = {"queue": name, "limit": limit}
            template = (
                "masters in {queue} may hold {limit}, which leaves no room for its own, so it is not active"
            )
            yield Waiting(
                app,
                Reason(
                    "master-limit", template, facts, (setting_ref("master_limit", name, worth_trying=1.0),)
                ),
            )
        yield from NotOwed(round, settings, quotas, demand, imbalances).reasons()


def _why_no_victim(queues: QueueTree, settings: Settings, quotas: Quotas, imbalance: Imbalance) -> Reason:
    """Explain a want that is left unserved although no rule refused any victim."""
    if settings.observe_only:
        setting = setting_ref("observe_only", worth_trying=False)
        return Reason("observe-only", "it is owed room, but preemption only observes", settings=(setting,))
    above = [
        leaf for leaf in imbalance.partition.leaves.values() if leaf.is_above(imbalance.due(leaf), leaf.used)
    ]
    if not above:
        template = "it is owed room, but no queue is above its due in a dimension that it is guaranteed"
        return Reason("nobody-above", template)

    def excess(leaf: QueueNode) -> tuple[bool, float]:
        over = (leaf.used - imbalance.due(leaf)).dominant_share(quotas.totals[leaf.partition])
        return bool(queues[leaf.name].preemptable), over

    return _why_leaf_is_spared(queues, settings, max(above, key=excess), imbalance)


def _why_leaf_is_spared(
    queues: QueueTree, settings: Settings, leaf: QueueNode, imbalance: Imbalance
) -> Reason:
    """Explain why a leaf that is above what it is due loses nothing."""
    facts = {"queue": leaf.name, "used": leaf.used, "guarantee": leaf.guarantee}
    holds = "{queue} uses {used} on a guarantee of {guarantee}, "
    if not queues[leaf.name].preemptable:
        setting = Setting("preemptable", queue=leaf.name, worth_trying=True)
        return Reason("not-preemptable", holds + "but is not preemptable", facts, (setting,))
    if leaf.name not in imbalance.targets and settings.dead_zone:
        return dead_zone_reason(settings, leaf)
    throttles = [
        ("damping", settings.damping < 1),
        ("budget", settings.budget is not None and settings.budget < 1),
    ]
    if slowed := tuple(setting_ref(name, worth_trying=1.0) for name, is_set in throttles if is_set):
        return Reason(
            "throttled", holds + "but what one round may take of that comes to nothing", facts, slowed
        )
    setting = Setting("guarantee", queue=leaf.name, partition=leaf.partition)
    return Reason("no-victim", holds + "but none of its containers was picked", facts, (setting,))


def dead_zone_reason(settings: Settings, leaf: QueueNode) -> Reason:
    """Explain why a leaf loses nothing that is only a little above its guarantee."""
    over = max(leaf.used.dominant_share(leaf.guarantee) - 1, 0)
    setting = setting_ref("dead_zone", worth_trying=math.floor(over * 50) / 100)
    template = (
        "{queue} uses {used} on a guarantee of {guarantee}, which is within the dead zone of {zone:.3g}%"
    )
    facts = {
        "queue": leaf.name,
        "used": leaf.used,
        "guarantee": leaf.guarantee,
        "zone": settings.dead_zone * 100.0,
    }
    return Reason("dead-zone", template, facts, (setting,))
