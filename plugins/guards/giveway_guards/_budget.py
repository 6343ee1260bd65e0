"""`budget`: only so much disruption in a period."""

from collections.abc import Mapping
from typing import Literal

import attrs

from giveway import App, Container, Reason, Resource, Setting
from giveway.plugin import Memory, Round, Rule, Taken, hookimpl, setting
from giveway_guards._history import History
from giveway_guards._naming import named


@attrs.frozen(eq=False, kw_only=True)
class Budget:
    """Caps how much a leaf or an app may lose in a period, and how often one app is hit."""

    per: Literal["queue", "app"] = setting(
        "queue", "Whether each leaf has the budget, or each app.", scope="subtree"
    )
    period: float = setting(3600, "Seconds for which a kill counts.", scope="subtree", least=0)
    kills: int | None = setting(
        None, "The most containers that may be killed in it.", scope="subtree", least=0
    )
    resource: Mapping[str, int] = setting(
        {}, "The most that they may hold, where it is named.", scope="subtree", least=0
    )
    hits: int | None = setting(
        None, "How many times in its life one app may lose containers.", scope="subtree", least=0
    )

    @hookimpl
    def giveway_guard(self, round: Round, memory: Memory) -> Rule:
        def options(queue: str) -> Budget:
            return round.queues.options(self, queue)

        history = History(
            round, memory, lambda queue: options(queue).period, lambda queue: options(queue).hits is not None
        )
        return _Account(self, round, history)


@attrs.frozen
class _Account:
    plugin: Budget
    round: Round
    history: History

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        if not self._is_new(container):
            return None
        app = self.round.cluster.app_of(container)
        budget = self.round.queues.options(self.plugin, app.queue)
        if budget.hits is not None and self.history.hits(app.id) >= budget.hits:
            template = "{app!r} has been hit as often as it may be: {hits}"
            facts = {"app": app.id, "hits": budget.hits}
            return Reason("hit-too-often", template, facts, (self._named("hits", app, budget.hits + 1),))
        if budget.kills is None and not budget.resource:
            return None
        return self._overdraft(budget, app, container, taken)

    def _overdraft(self, budget: Budget, app: App, container: Container, taken: Taken) -> Reason | None:
        if budget.per == "app":
            owner, past, pending = app.id, self.history.by_app[app.id], taken.of_app(app.id)
        else:
            owner, past, pending = app.queue, self.history.by_queue[app.queue], taken.in_queue(app.queue)
        pending = [victim for victim in pending if self._is_new(victim)]
        sizes = [*(kill.size for kill in past), *(victim.size for victim in pending), container.size]
        allowance = Resource(budget.resource)
        if budget.kills is not None and len(sizes) > budget.kills:
            most = f"{budget.kills} of its containers"
            setting = self._named("kills", app, budget.kills * 2 + 1)
        elif budget.resource and not Resource.sum(sizes).only(budget.resource).fits(allowance):
            most, setting = str(allowance), self._named("resource", app)
        else:
            return None
        if past:
            self.round.wake_at(min(kill.time for kill in past) + budget.period)
        elif any(victim in self.round.taken for victim in pending):  # it may be killed in this very round
            self.round.wake_at(self.round.now + budget.period)
        facts = {"owner": owner, "most": most, "period": budget.period}
        return Reason(
            "over-budget",
            "{owner} may lose {most} in {period} s",
            facts,
            (setting, self._named("period", app)),
        )

    def _is_new(self, container: Container) -> bool:
        """A kill that has been ordered is in the history, and what stops by itself is no kill of ours."""
        mark = self.round.marks.get(container.id)
        is_killed = mark is not None and mark.killed is not None and mark.is_of(container)
        return not (is_killed or container.reserved or container.stopping is not None)

    def _named(self, name: str, app: App, worth_trying: int | None = None) -> Setting:
        return named(self.round, "budget", name, app.queue, worth_trying)
