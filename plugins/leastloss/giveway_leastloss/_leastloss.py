"""`leastloss`: the victims that lose the least work."""

from collections.abc import Iterator

import attrs

from giveway import Reason
from giveway.plugin import Claim, Memory, Pick, Round, Waiting, hookimpl, setting
from giveway_leastloss._by_loss import ByLoss
from giveway_leastloss._costs import Costs
from giveway_leastloss._deferrals import Deferrals, named
from giveway_leastloss._nodes import NodeSearch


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
        deferrals = Deferrals(round, memory, self.price, self.deadline)
        search = NodeSearch(round, claim, ByLoss(round, costs, deferrals, self.steps))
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
                    reason, template=template + ", after a checkpoint", settings=(named("checkpoint_wait"),)
                )
                yield Pick(trial.victims, reason, trial.places, not_before=time)
        yield from deferrals.waiting.values()
        template = "it is owed room, but the search for victims gave up at its limit of steps"
        yield from search.failures(Reason("gave-up", template, settings=(named("steps", self.steps * 10),)))
