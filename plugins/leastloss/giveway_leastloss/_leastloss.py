"""`leastloss`: the victims that lose the least work."""

from collections.abc import Iterator

import attrs

from giveway import Reason
from giveway.plugin import Claim, Memory, Pick, Round, Trial, Waiting, Want, hookimpl, setting
from giveway_leastloss._loss.costs import Costs
from giveway_leastloss._loss.deferrals import Deferrals, setting_ref
from giveway_leastloss._loss.strategy import LeastLossStrategy
from giveway_leastloss._moves.search import MoveSearch
from giveway_leastloss._search.nodes import NodeSearch
from giveway_leastloss._search.strategy import PRIORITIES_HELP, Priorities


@attrs.frozen(eq=False, kw_only=True)
class LeastLoss:
    """Makes room for a request by taking the containers that lose the least work since a checkpoint."""

    checkpoint_wait: float = setting(
        0,
        "A kill may be put off by up to this many seconds, so that a victim reaches its next checkpoint.",
        least=0,
    )
    price: float | None = setting(
        None,
        "A pick is deferred if it would lose more work than the whole cluster does in this many seconds.",
        least=0,
    )
    deadline: float = setting(
        600, "After this many seconds, a deferred pick is made whatever it loses.", least=0
    )
    cost_label: str | None = setting(
        None,
        "If an app has a label of this name, the loss of its containers is multiplied by the label's number.",
    )
    backlog_cost: float = setting(
        0,
        "For each app that waits in a victim's leaf, the victim counts as losing this many more seconds of "
        "work. Queues with a long backlog then keep what they have borrowed.",
        least=0,
    )
    steps: int = setting(
        5000,
        "The search of one node stops after this many steps. The search for one container stops after 25 "
        "times as many.",
        least=1,
    )
    move_within: float | None = setting(
        None,
        "A small container of any queue may be restarted on another node, if it loses at most this many "
        "seconds of work and that costs less than the ordinary victims. If this is not set, nothing moves.",
        least=0,
    )
    priorities: Priorities = setting("queue", PRIORITIES_HELP)

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim, memory: Memory) -> Iterator[Pick | Waiting]:
        """Yield a claim's picks, and then the reasons of the apps that got none."""
        costs = Costs(round, claim.terms.wait or 0, self.checkpoint_wait, self.cost_label, self.backlog_cost)
        deferrals = Deferrals(round, memory, self.price, self.deadline)
        strategy = LeastLossStrategy(round, costs, deferrals, self.steps)
        moves = None if self.move_within is None else MoveSearch(round, costs, self.move_within).cheaper_than
        search = NodeSearch(round, claim, strategy, self.priorities, moves)
        for want, trial in search.trials():
            yield _pick(want, trial, costs)
        yield from deferrals.waiting.values()
        if claim.sources:
            template = "it is owed room, but the search for victims gave up at its limit of steps"
            yield from search.failures(
                Reason("gave-up", template, settings=(setting_ref("steps", self.steps * 10),))
            )

    @hookimpl
    def giveway_move(self, round: Round, claim: Claim, memory: Memory) -> Iterator[Pick | Waiting] | None:
        """Join scattered room for a claim for which nobody may lose, if moves are on."""
        return None if self.move_within is None else self.giveway_select(round, claim, memory)


def _pick(want: Want, trial: Trial, costs: Costs) -> Pick:
    """Return the pick of a trial, at the time at which it loses the least."""
    time, loss = costs.best_time(trial.victims)
    is_put_off = time > costs.due(trial.victims)
    template = "this loses the least to make room for {size} of {app!r}: {loss:.4g} s of the whole cluster"
    settings = [setting_ref("move_within", 0)] if trial.moves else []
    if is_put_off:
        template += ", after a checkpoint"
        settings.append(setting_ref("checkpoint_wait"))
    facts = {"size": want.request.size, "app": want.app, "loss": loss}
    reason = Reason("least-loss", template, facts, tuple(settings))
    return Pick(
        trial.victims, reason, trial.places, not_before=time if is_put_off else None, moves=trial.moves
    )
