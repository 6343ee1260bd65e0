"""The answer to why: the way from the cluster down to one app, the rule that decided, and proven changes."""

import difflib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from giveway import App, Container, Decision, InputError, Reason, Resource, Snapshot, State, Victim
from giveway.plugin import QueueTree
from giveway_cli._commands.why._advice import Advice, advise
from giveway_cli._commands.why._goals import to_be_served, to_be_spared, whose
from giveway_cli._inputs.policy import Policy
from giveway_cli._text import counted, seconds


class Step(NamedTuple):
    level: str
    name: str
    partition: str
    figures: dict[str, Resource]


class Finding(NamedTuple):
    verdict: str
    reason: Reason | None = None
    advice: Sequence[Advice] = ()


class Inquiry:
    def __init__(self, subject: str, snapshot: Snapshot, policy: Policy, state: State | None) -> None:
        self._snapshot = snapshot
        self._cluster = cluster = snapshot.cluster
        self._policy = policy
        self._state = state
        self._container: Container | None = (
            None if subject in cluster.apps else cluster.containers.get(subject)
        )
        if self._container is None and subject not in cluster.apps:
            guesses = difflib.get_close_matches(subject[:200], cluster.apps, n=1)
            hint = f"; did you mean {guesses[0]!r}?" if guesses else ""
            raise InputError(f"there is no app or container {subject!r}{hint}")
        self.app: App = cluster.app_of(self._container) if self._container else cluster.apps[subject]
        self._tree: QueueTree = policy.engine.queues(cluster, snapshot.now, state)
        self._decision: Decision = policy.engine.decide(cluster, snapshot.now, state)
        self.steps = [step for partition in self._partitions() for step in self._way_down(partition)]
        self.findings = list(self._findings()) or [
            Finding(f"{subject} does not have to give way, and waits for nothing.")
        ]

    def to_plain(self) -> dict[str, Any]:
        def finding(each: Finding) -> dict[str, Any]:
            settings = each.reason.settings if each.reason else ()
            return {
                "verdict": each.verdict,
                "code": each.reason.code if each.reason else None,
                "reason": str(each.reason) if each.reason else None,
                "settings": list(
                    dict.fromkeys(key for one in settings for key in self._policy.name_setting(one))
                ),
                "advice": [{"set": dict(advice.changes), "effect": advice.effect} for advice in each.advice],
            }

        steps = [
            {"level": step.level, "name": step.name, "partition": step.partition}
            | {name: dict(sorted(amount.items())) for name, amount in step.figures.items()}
            for step in self.steps
        ]
        return {"app": self.app.id, "steps": steps, "findings": [finding(each) for each in self.findings]}

    def _partitions(self) -> list[str]:
        if self._container:
            return [self._cluster.partition_of(self._container)]
        asked = {request.partition for request in self.app.requests if request.count}
        used = set(map(self._cluster.partition_of, self._cluster.containers_of(self.app.id)))
        return sorted(asked | used) or [""]

    def _way_down(self, partition: str) -> Iterator[Step]:
        cluster, app, tree = self._cluster, self.app, self._tree
        due = {share.queue: share.due for share in self._decision.shares if share.partition == partition}
        for queue in reversed(tree.lineage(app.queue)):
            usage, quota = cluster.queue_usage(queue, partition), tree.quota(queue, partition)
            figures = {"used": usage.used, "waiting": usage.asked}
            if queue == "root":
                capacity = cluster.partitions.get(partition, Resource())
                yield Step("cluster", queue, partition, {"capacity": capacity, **figures})
                continue
            below = Resource.sum(amount for leaf, amount in due.items() if queue in tree.lineage(leaf))
            limit = {"limit": Resource(quota.limit)} if quota.limit else {}
            figures = {"guarantee": Resource(quota.guarantee), **limit, **figures, "due": below}
            yield Step("queue", queue, partition, figures)
        if app.user:
            usage = cluster.user_usage(app.queue, app.user, partition)
            yield Step("user", app.user, partition, {"used": usage.used, "waiting": usage.asked})
        usage = cluster.app_usage(app.id, partition)
        amount = Resource.sum(row.amount for row in self._decision.owed if row.app == app.id)
        owed = {"owed": amount} if amount else {}
        yield Step("app", app.id, partition, {"used": usage.used, "waiting": usage.asked, **owed})
        if self._container:
            yield Step("container", self._container.id, partition, {"used": self._container.size})

    def _findings(self) -> Iterator[Finding]:
        app, decision = self.app, self._decision
        victims = [victim for victim in decision.victims if victim.container.app == app.id]
        if victims := [victim for victim in victims if self._container in (None, victim.container)]:
            yield self._giving_way(victims)
        if self._container or app.id not in self._cluster.asking:
            return
        goal = to_be_served(self._cluster, self._tree, app, decision)
        if reason := goal.obstacle(decision):
            advice = advise(self._policy, self._snapshot, self._state, goal, reason)
            yield Finding(f"Nothing is preempted for {app.id}.", reason, advice)
        else:
            own = [victim for victim in decision.victims if victim.claimant == app.id]
            taken = own or [victim for victim in decision.victims if victim.claimant is None]
            who = f": {whose(taken)}" if taken else ""
            yield Finding(f"Room is being made for {app.id}{'' if own else ', among others'}{who}.")

    def _giving_way(self, victims: Sequence[Victim]) -> Finding:
        first, now = min(victims, key=lambda victim: victim.kill_at), self._snapshot.now
        who = (
            first.container.id
            if len(victims) == 1
            else f"{counted(len(victims), 'container')} of {self.app.id}"
        )
        claimant = f" for {first.claimant}" if first.claimant else ""
        left = seconds(max(first.kill_at - now, 0))
        verdict = f"{who} must give way{claimant}, in {left} s, by the choice of {first.plugin}."
        goal = to_be_spared(self._tree, self.app, victims, now)
        return Finding(
            verdict, first.reason, advise(self._policy, self._snapshot, self._state, goal, first.reason)
        )
