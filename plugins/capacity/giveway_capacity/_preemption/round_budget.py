"""How much one round may take, over all its passes and partitions."""

from giveway import Container, Reason, Resource
from giveway.plugin import Taken
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._settings import named

_LIFT = (named("budget", worth_trying=1.0),)


class Budget:
    def __init__(self, context: Context) -> None:
        self._context = context
        fraction, arithmetic = context.settings.budget, context.arithmetic
        self._whole = (
            None if fraction is None else arithmetic.pace(context.total, arithmetic.narrow(fraction))
        )
        # What is already dying is free of charge.
        self._allowance = NOTHING if self._whole is None else self._whole + self._sum(context.round.taken)

    def left(self, taken: Taken) -> Resource | None:
        """Return what is left, or None if there is no budget."""
        return None if self._whole is None else self._context.shared(self._allowance - self._sum(taken))

    def charge(self, amount: Resource) -> None:
        """Spend some of it on top of what is taken."""
        self._allowance -= amount

    def affords(self, size: Resource, left: Resource | None) -> bool:
        return left is None or self._context.arithmetic.affords(size, left)

    def refusal(self, container: Container, taken: Taken) -> Reason | None:
        if self._whole is None or self.affords(container.size, left := self._allowance - self._sum(taken)):
            return None
        template = "a round may take {whole}, of which {left} is left, and a victim holds {size}"
        facts = {
            "whole": self._whole,
            "left": self._context.shared(left).positive(),
            "size": self._context.shared(container.size),
        }
        return Reason("round-budget", template, facts, _LIFT)

    def _sum(self, taken: Taken) -> Resource:
        total = NOTHING
        for partition in self._context.totals:
            total += taken.queue_usage("root", partition).held
        return total
