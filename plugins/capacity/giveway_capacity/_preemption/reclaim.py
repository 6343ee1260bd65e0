"""The claim of the guarantee pass and of the balance pass: leaves above their due give way to those below."""

from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence

from giveway import Reason, Resource, Setting
from giveway.plugin import Claim, Source, Terms, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._preemption.reclaim_rule import Limits, Targets
from giveway_capacity._preemption.round_budget import Budget
from giveway_capacity._shares.imbalance import Outlook


def lowered_targets(context: Context, outlooks: Mapping[str, Outlook]) -> Targets:
    """Return the targets, less what earlier passes of this round have picked."""
    targets: Targets = defaultdict(dict)
    for partition, outlook in outlooks.items():
        for leaf, target in outlook.targets.items():
            targets[leaf][partition] = target
    orders = {partition: context.in_partition(partition) for partition in outlooks}
    for container in context.picked():
        leaf, partition = context.cluster.app_of(container).queue, context.cluster.partition_of(container)
        if (target := targets.get(leaf, {}).get(partition, NOTHING)) is not NOTHING:
            size, order = context.shared(container.size), orders[partition]
            if not context.settings.overpick or order.greater(target, size):
                target -= size
            targets[leaf][partition] = order.max(target, NOTHING)
    return dict(sorted(targets.items()))


def reclaim(
    context: Context, kind: str, terms: Terms, outlooks: Mapping[str, Outlook], budget: Budget
) -> Generator[Claim, None, Targets]:
    """Yield the claims of one pass, and return the targets that its last one began with."""
    wants: Sequence[Want] = _least_served_first(context, outlooks)
    if not context.settings.hadoop_rounding:  # Hadoop's targets alone see to limits
        groups = dict(context.round.split_by_limit(wants))
        wants = groups.pop(None)
        for full, group in groups.items():
            targets = lowered_targets(context, outlooks)
            below = [leaf for leaf in targets if full in context.queues.lineage(leaf)]
            sources = [_source(context, leaf, None, outlooks[min(targets[leaf])]) for leaf in below]
            yield Claim(
                kind, group, sources, rule=Limits(context, outlooks, {}, budget), terms=terms, confined=True
            )

    targets, is_open = lowered_targets(context, outlooks), context.in_cluster.any
    amounts = {
        leaf: {name: each for name, each in targets[leaf].items() if is_open(each)} for leaf in targets
    }
    sources = [
        _source(context, leaf, amounts[leaf], outlooks[min(amounts[leaf] or targets[leaf])])
        for leaf in targets
        if wants or amounts[leaf]
    ]
    yield Claim(kind, wants, sources, rule=Limits(context, outlooks, amounts, budget), terms=terms)
    return targets


def _source(context: Context, leaf: str, amounts: Mapping[str, Resource] | None, outlook: Outlook) -> Source:
    in_line = context.in_line(leaf, list(context.cluster.apps_in(leaf)))
    return Source([app.id for app in reversed(in_line)], amounts, reason=_why(leaf, outlook))


def _least_served_first(context: Context, outlooks: Mapping[str, Outlook]) -> list[Want]:
    def served(entry: tuple[Outlook, str]) -> float:
        leaf = entry[0].partition.leaves[entry[1]]
        return leaf.used.dominant_share(entry[0].due(leaf))

    owed = [(outlook, leaf) for outlook in outlooks.values() for leaf in outlook.wants]
    return [want for outlook, leaf in sorted(owed, key=served) for want in outlook.wants[leaf]]


def _why(name: str, outlook: Outlook) -> Reason:
    leaf = outlook.partition.leaves[name]
    template = "{queue} uses {used}, with a guarantee of {guarantee}"
    if (leaf.used - outlook.ideal[name]).positive():
        template += ", and is due {due}"
    facts = {"queue": name, "used": leaf.used, "guarantee": leaf.guarantee, "due": outlook.ideal[name]}
    settings = Setting("guarantee", queue=name, partition=leaf.partition), Setting("preemptable", queue=name)
    return Reason("above-share", template, facts, settings)
