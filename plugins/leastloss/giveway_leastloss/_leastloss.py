"""`leastloss`: the victims that lose the least work."""

import math
from collections.abc import Iterator, Sequence
from typing import cast

import attrs

from giveway import Container, Reason, Resource, Setting
from giveway.plugin import Claim, Memory, Pick, Round, Trial, Waiting, Want, hookimpl, setting
from giveway_leastloss._cheapest import Cheapest
from giveway_leastloss._costs import Costs
from giveway_leastloss._items import allowed, items_on
from giveway_leastloss._nodes import Clearing, NodeSearch, Steps

_NODES_SEARCHED_IN_FULL = 25


@attrs.frozen(eq=False, kw_only=True)
class LeastLoss:
    """Takes the containers that lose the least work since a checkpoint, so that a request then fits."""

    checkpoint_wait: float = setting(
        0, "Put a kill off by up to these seconds for a victim's next checkpoint.", least=0
    )
    price: float | None = setting(
        None, "Defer a pick that would lose more than these seconds of the whole cluster.", least=0
    )
    deadline: float = setting(600, "Seconds after which a deferred pick is made whatever it loses.", least=0)
    cost_label: str | None = setting(None, "An app's label whose number multiplies what its containers lose.")
    steps: int = setting(5000, "How far to search one node; 25 times that for one container.", least=1)

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim, memory: Memory) -> Iterator[Pick | Waiting]:
        costs = Costs(round, claim.terms.wait or 0, self.checkpoint_wait, self.cost_label)
        deferrals = _Deferrals(self, round, memory)
        search = NodeSearch(round, claim, _ByLoss(round, costs, deferrals, self.steps))
        for want, trial in search.trials():
            time, loss = costs.best_time(trial.victims)
            template = (
                "this loses the least to make room for {size} of {app!r}: {loss:.4g} s of the whole cluster"
            )
            reason = Reason(
                "least-loss", template, {"size": want.request.size, "app": want.app, "loss": loss}
            )
            if time <= round.now + (claim.terms.wait or 0):
                yield Pick(trial.victims, reason, trial.places)
            else:
                reason = attrs.evolve(
                    reason, template=template + ", after a checkpoint", settings=(_named("checkpoint_wait"),)
                )
                yield Pick(trial.victims, reason, trial.places, not_before=time)
        yield from deferrals.waiting.values()
        template = "it is owed room, but the search for victims gave up at its limit of steps"
        yield from search.failures(Reason("gave-up", template, settings=(_named("steps", self.steps * 10),)))


def _named(name: str, worth_trying: float | None = None) -> Setting:
    return Setting(name, "leastloss", worth_trying=worth_trying)


class _Deferrals:
    """Remembers since when each app's picks have been too dear, for as long as it asks."""

    def __init__(self, settings: LeastLoss, round: Round, memory: Memory) -> None:
        self._settings = settings
        self._round = round
        self._memory = memory
        self.waiting: dict[str, Waiting] = {}
        for key in [key for key in memory if key not in round.cluster.asking]:
            del memory[key]

    def defers(self, want: Want, loss: float) -> bool:
        price, now = self._settings.price, self._round.now
        if price is None or loss <= price:
            return False
        since = self._memory[want.app] = min(now, cast("float", self._memory.get(want.app, now)))
        if now >= (until := since + self._settings.deadline):
            return False
        self._round.wake_at(until)
        template = (
            "the cheapest room would lose {loss:.4g} s of the cluster, above {price}; it waits up to {left} s"
        )
        facts = {"loss": loss, "price": price, "left": until - now}
        settings = _named("price", math.ceil(loss)), _named("deadline", 0)
        self.waiting[want.app] = Waiting(want.app, Reason("deferred", template, facts, settings))
        return True


class _ByLoss:
    def __init__(self, round: Round, costs: Costs, deferrals: _Deferrals, steps: int) -> None:
        self._round = round
        self._costs = costs
        self._deferrals = deferrals
        self._least_seconds: dict[str, float] = {}
        self.steps = Steps(per_container=steps * _NODES_SEARCHED_IN_FULL, per_node=steps)
        self.met_refusal = False

    def reluctance(self, container: Container) -> float:
        return self._costs.of(container)

    def bound(self, candidates: Sequence[Container], node: str, lack: Resource) -> float:
        if node not in self._least_seconds:
            self._least_seconds[node] = min(map(self._costs.seconds, candidates))
        return self._least_seconds[node] * self._costs.share(lack)

    def clear(
        self, trial: Trial, candidates: Sequence[Container], node: str, size: Resource
    ) -> Clearing | None:
        lack = (size - trial.room(node)).positive().only(size)
        if not lack:
            return Clearing(0, trial.branch())
        if not lack.fits(Resource.sum(container.size for container in candidates)):
            return None
        items = items_on(self._round, trial, self._costs, candidates)
        if self.met_refusal:  # from now on it pays to weed out first what is refused by itself
            items = [item for item in items if allowed(trial, [item])]
        search = Cheapest(trial, items, lack, self.steps)
        clearing = search.find()
        self.met_refusal |= search.met_refusal
        return clearing

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        loss = sum(map(self._costs.of, self._costs.dying_with(victims)))
        return not self._deferrals.defers(want, loss)
