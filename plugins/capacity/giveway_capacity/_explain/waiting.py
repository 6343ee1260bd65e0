"""Why nothing is preempted for an app."""

import math
from collections.abc import Iterator, Mapping

from giveway import Reason, Setting
from giveway.plugin import Waiting
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand
from giveway_capacity._explain.not_owed import NotOwed
from giveway_capacity._settings import named
from giveway_capacity._shares.imbalance import Outlook
from giveway_capacity._shares.tree import Branch


def explain(
    context: Context, demands: Mapping[str, Demand], outlooks: Mapping[str, Outlook]
) -> Iterator[Waiting]:
    """Give every app that asks a reason. The engine drops those of the apps that were served."""
    nobody_loses = {
        name: _nobody_loses(context, outlook) for name, outlook in outlooks.items() if outlook.wants
    }
    for partition, outlook in outlooks.items():
        for wants in outlook.wants.values():
            yield from (Waiting(want.app, nobody_loses[partition]) for want in wants)

    for name, demand in demands.items():
        for app, limit in demand.held_back.items():
            facts = {"queue": name, "limit": limit}
            template = (
                "masters in {queue} may hold {limit}, which leaves no room for its own, so it is not active"
            )
            yield Waiting(
                app, Reason("master-limit", template, facts, (named("master_limit", name, worth_trying=1.0),))
            )
        yield from NotOwed(context, demand, outlooks).reasons()


def _nobody_loses(context: Context, outlook: Outlook) -> Reason:
    """Explain a want that is left unserved although no rule refused any victim."""
    if context.settings.observe_only:
        setting = named("observe_only", worth_trying=False)
        return Reason("observe-only", "it is owed room, but preemption only observes", settings=(setting,))
    above = [
        leaf for leaf in outlook.partition.leaves.values() if leaf.is_above(outlook.due(leaf), leaf.used)
    ]
    if not above:
        template = "it is owed room, but no queue is above its due in a dimension that it is guaranteed"
        return Reason("nobody-above", template)

    def excess(leaf: Branch) -> tuple[bool, float]:
        over = (leaf.used - outlook.due(leaf)).dominant_share(context.totals[leaf.partition])
        return bool(context.queues[leaf.name].preemptable), over

    return _spared(context, max(above, key=excess), outlook)


def _spared(context: Context, leaf: Branch, outlook: Outlook) -> Reason:
    facts = {"queue": leaf.name, "used": leaf.used, "guarantee": leaf.guarantee}
    holds = "{queue} uses {used} on a guarantee of {guarantee}, "
    if not context.queues[leaf.name].preemptable:
        setting = Setting("preemptable", queue=leaf.name, worth_trying=True)
        return Reason("not-preemptable", holds + "but is not preemptable", facts, (setting,))
    if leaf.name not in outlook.targets and context.settings.dead_zone:
        over = max(leaf.used.dominant_share(leaf.guarantee) - 1, 0)
        setting = named("dead_zone", worth_trying=math.floor(over * 50) / 100)
        template = holds + "which is within the dead zone of {zone:.3g}%"
        return Reason(
            "dead-zone", template, {**facts, "zone": context.settings.dead_zone * 100.0}, (setting,)
        )
    settings = context.settings
    throttles = [
        ("damping", settings.damping < 1),
        ("budget", settings.budget is not None and settings.budget < 1),
    ]
    if slowed := tuple(named(name, worth_trying=1.0) for name, is_set in throttles if is_set):
        return Reason(
            "throttled", holds + "but what one round may take of that comes to nothing", facts, slowed
        )
    setting = Setting("guarantee", queue=leaf.name, partition=leaf.partition)
    return Reason("no-victim", holds + "but none of its containers was picked", facts, (setting,))
