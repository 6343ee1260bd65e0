"""How much one round may take, over all its passes and partitions."""

from giveway import Container, Reason, Resource
from giveway.plugin import Taken
from giveway_capacity._arithmetic import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._settings import named


class Budget:
    def __init__(self, context: Context) -> None:
        self._context = context
        fraction, arithmetic = context.settings.budget, context.arithmetic
        self._whole = (
            None if fraction is None else arithmetic.pace(context.total, arithmetic.narrow(fraction))
        )
        self._free_of_charge = (
            NOTHING if fraction is None else self._sum(context.round.taken)
        )  # already dying

    def left(self, taken: Taken) -> Resource | None:
        """Return what is left, or None if there is no budget."""
        return None if self._whole is None else self._whole + self._free_of_charge - self._sum(taken)

    def charge(self, amount: Resource) -> None:
        """Spend some of it on top of what is taken."""
        self._free_of_charge -= amount

    def affords(self, size: Resource, left: Resource | None) -> bool:
        return left is None or self._context.arithmetic.affords(size, left)

    def refusal(self, container: Container, taken: Taken) -> Reason | None:
        left = self.left(taken)
        if left is None or self.affords(size := self._context.shared(container.size), left):
            return None
        facts = {"whole": self._whole, "left": left.positive(), "size": size}
        template = "a round may take {whole}, of which {left} is left, and a victim holds {size}"
        return Reason("round-budget", template, facts, (named("budget", worth_trying=1.0),))

    def _sum(self, taken: Taken) -> Resource:
        usages = [taken.queue_usage("root", partition) for partition in self._context.totals]
        return self._context.shared(Resource.sum(usage.used + usage.reserved for usage in usages))
