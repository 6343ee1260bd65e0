"""How much one round may take, over all its passes and partitions."""

from giveway import Container, Reason, Resource
from giveway.plugin import Round, Taken
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref

_BUDGET_SETTINGS = (setting_ref("budget", worth_trying=1.0),)


class RoundBudget:
    """Keeps count of the `budget` setting. Without that setting it refuses nothing."""

    def __init__(self, round: Round, settings: Settings, quotas: Quotas) -> None:
        self._quotas = quotas
        self._arithmetic = quotas.arithmetic
        self._whole: Resource | None = None
        self._allowance = NOTHING
        if settings.budget is not None:
            self._whole = self._arithmetic.per_round(
                quotas.total, self._arithmetic.to_precision(settings.budget)
            )
            # What is already dying is free of charge.
            self._allowance = self._whole + self._sum(round.taken)

    def left(self, taken: Taken) -> Resource | None:
        """Return what is left, or None if there is no budget."""
        return None if self._whole is None else self._quotas.shared(self._allowance - self._sum(taken))

    def charge(self, amount: Resource) -> None:
        """Spend an amount on top of what is taken."""
        self._allowance -= amount

    def affords(self, size: Resource, left: Resource | None) -> bool:
        """Say whether a victim of some size may go while `left` is left."""
        return left is None or self._arithmetic.affords(size, left)

    def refusal(self, container: Container, taken: Taken) -> Reason | None:
        """Return a refusal if the budget does not cover a container on top of what is `taken`."""
        if self._whole is None:
            return None
        left = self._allowance - self._sum(taken)
        if self.affords(container.size, left):
            return None
        template = "a round may take {whole}, of which {left} is left, and a victim holds {size}"
        facts = {
            "whole": self._whole,
            "left": self._quotas.shared(left).positive(),
            "size": self._quotas.shared(container.size),
        }
        return Reason("round-budget", template, facts, _BUDGET_SETTINGS)

    def _sum(self, taken: Taken) -> Resource:
        """Return all that is taken, over all partitions."""
        total = NOTHING
        for partition in self._quotas.totals:
            total += taken.queue_usage("root", partition).held
        return total
