"""What somebody who asks why would like instead, and the values worth trying for it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from giveway import App, Cluster, Decision, Reason, Setting, Victim
from giveway.plugin import QueueTree
from giveway_cli._commands.why._advice import Goal
from giveway_cli._text import counted, seconds

_HEAVIER = (2, 4, 16)


def to_be_served(cluster: Cluster, tree: QueueTree, app: App, before: Decision) -> Goal:
    def obstacle(decision: Decision) -> Reason | None:
        return next((row.reason for row in decision.waiting if row.app == app.id), None)

    def effect(decision: Decision) -> str | None:
        if obstacle(decision) or not decision.victims:
            return None
        old = {victim.container.id for victim in before.victims}
        own = [victim for victim in decision.victims if victim.claimant == app.id]
        new = own or [victim for victim in decision.victims if victim.container.id not in old]
        too = " too" if old and not own else ""
        return (
            f"{whose(new)} would be warned{too}" if new else "it would be among those that room is made for"
        )

    def candidates(reason: Reason) -> Iterator[tuple[Setting, object]]:
        yield from _as_suggested(reason)
        named = {setting.name for setting in reason.settings if setting.plugin is None}
        if "weight" in named:
            yield from _heavier(tree, app.queue)
        if "guarantee" in named and (request := next((each for each in app.requests if each.count), None)):
            enough = cluster.queue_usage(app.queue, request.partition).used + request.size
            setting = Setting("guarantee", queue=app.queue, partition=request.partition)
            # Guarantees that add up to too much are scaled down, so just enough may not be.
            yield from ((setting, dict(sorted((enough * times).items()))) for times in (1, 2, 4))

    return Goal(effect, obstacle, candidates)


def to_be_spared(tree: QueueTree, app: App, victims: Sequence[Victim], now: float) -> Goal:
    names, earliest = {victim.container.id for victim in victims}, min(victim.kill_at for victim in victims)

    def still_taken(decision: Decision) -> list[Victim]:
        return [victim for victim in decision.victims if victim.container.app == app.id]

    def effect(decision: Decision) -> str | None:
        remaining = [victim for victim in still_taken(decision) if victim.container.id in names]
        if not remaining:
            others = f"; {whose(decision.victims)} would give way" if decision.victims else ""
            return f"{'it' if len(names) == 1 else f'all {len(names)}'} would be spared{others}"
        if (kill_at := min(victim.kill_at for victim in remaining)) > earliest:
            new, old = seconds(kill_at - now), seconds(max(earliest - now, 0))
            return f"the kill would come after {new} s, not {old} s"
        return None

    def candidates(reason: Reason) -> Iterator[tuple[Setting, object]]:
        settings = reason.settings
        if earliest > now:  # the first setting is then that of its wait
            yield settings[0], max(300, round(4 * (earliest - now)))
        yield from _as_suggested(reason)
        if any(setting.name == "weight" for setting in settings):
            yield from _heavier(tree, app.queue)
        yield Setting("preemptable", queue=app.queue), False

    return Goal(effect, lambda decision: None, candidates)


def whose(victims: Sequence[Victim]) -> str:
    counts = Counter(victim.container.app for victim in victims)
    owners = (
        ", ".join(app for app, _ in counts.most_common(3))
        if len(counts) <= 3
        else counted(len(counts), "app")
    )
    return f"{counted(len(victims), 'container')} of {owners}"


def _as_suggested(reason: Reason) -> Iterator[tuple[Setting, object]]:
    return (
        (setting, setting.worth_trying) for setting in reason.settings if setting.worth_trying is not None
    )


def _heavier(tree: QueueTree, leaf: str) -> Iterator[tuple[Setting, object]]:
    for queue in tree.lineage(leaf)[:-1]:
        yield from ((Setting("weight", queue=queue), (tree[queue].weight or 1) * times) for times in _HEAVIER)
