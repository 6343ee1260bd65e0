"""`budget`: a limit on how much is killed in a period."""

from collections.abc import Mapping
from typing import Literal

import attrs

from giveway import App, Container, Reason, Resource, Setting
from giveway.plugin import Memory, Round, Rule, Taken, hookimpl, setting
from giveway_guards._history import History
from giveway_guards._setting_ref import setting_ref


@attrs.frozen(eq=False, kw_only=True)
class Budget:
    """Limits how much a leaf or an app may lose in a period, and how often one app loses containers."""

    per: Literal["queue", "app"] = setting(
        "queue", "Either each leaf queue has a budget of its own, or each app has.", scope="subtree"
    )
    period: float = setting(
        3600, "A kill counts against the budget for this many seconds.", scope="subtree", least=0
    )
    kills: int | None = setting(
        None, "At most this many containers may be killed in one period.", scope="subtree", least=0
    )
    resource: Mapping[str, int] = setting(
        {},
        "The containers killed in one period may hold at most this much in total. A dimension that is not "
        "named has no limit.",
        scope="subtree",
        least=0,
        names_dimensions=True,
    )
    hits: int | None = setting(
        None, "An app may lose containers at most this many times in its life.", scope="subtree", least=0
    )

    @hookimpl
    def giveway_guard(self, round: Round, memory: Memory) -> Rule:
        """Bring the history of kills up to date, and return the rule."""

        def options(queue: str) -> Budget:
            return round.queues.options(self, queue)

        history = History(
            round, memory, lambda queue: options(queue).period, lambda queue: options(queue).hits is not None
        )
        return _BudgetRule(self, round, history)


@attrs.frozen
class _BudgetRule:
    """Refuses a container if its kill, with the past kills and those taken, would exceed a budget."""

    plugin: Budget
    round: Round
    history: History

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        if not self._is_new_kill(container):
            return None
        app = self.round.cluster.app_of(container)
        budget = self.round.queues.options(self.plugin, app.queue)
        if budget.hits is not None and self.history.hits(app.id) >= budget.hits:
            template = "{app!r} has been hit as often as it may be: {hits}"
            facts = {"app": app.id, "hits": budget.hits}
            return Reason(
                "hit-too-often", template, facts, (self._setting_ref("hits", app, budget.hits + 1),)
            )
        if budget.kills is None and not budget.resource:
            return None
        return self._over_budget(budget, app, container, taken)

    def _over_budget(self, budget: Budget, app: App, container: Container, taken: Taken) -> Reason | None:
        """Return the reason if this kill would exceed `kills` or `resource`, or else None.

        With a refusal, it asks for a round at the time when the oldest kill stops counting.
        """
        if budget.per == "app":
            owner, past, pending = app.id, self.history.by_app[app.id], taken.of_app(app.id)
        else:
            owner, past, pending = app.queue, self.history.by_queue[app.queue], taken.in_queue(app.queue)
        pending = [victim for victim in pending if self._is_new_kill(victim)]
        sizes = [*(kill.size for kill in past), *(victim.size for victim in pending), container.size]
        allowance = Resource(budget.resource)
        if budget.kills is not None and len(sizes) > budget.kills:
            most = f"{budget.kills} of its containers"
            setting = self._setting_ref("kills", app, budget.kills * 2 + 1)
        elif budget.resource and not Resource.sum(sizes).only(budget.resource).fits(allowance):
            most, setting = str(allowance), self._setting_ref("resource", app)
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
            (setting, self._setting_ref("period", app)),
        )

    def _is_new_kill(self, container: Container) -> bool:
        """Say whether taking a container would add a kill to the history.

        It would not if its kill is already ordered, if it is a reservation, or if it is stopping by itself.
        """
        mark = self.round.marks.get(container.id)
        is_killed = mark is not None and mark.killed is not None and mark.is_of(container)
        return not (is_killed or container.reserved or container.stopping is not None)

    def _setting_ref(self, name: str, app: App, worth_trying: int | None = None) -> Setting:
        return setting_ref(self.round, "budget", name, app.queue, worth_trying)
