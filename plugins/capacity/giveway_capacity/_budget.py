"""How much one round may take, over all its passes and partitions."""

from giveway import Container, Reason, Resource
from giveway.plugin import Taken
from giveway_capacity._context import Context
from giveway_capacity._settings import named


class Budget:
    def __init__(self, context: Context, fraction: float) -> None:
        self._context = context
        self._whole = context.arithmetic.pace(context.total, context.arithmetic.narrow(fraction))
        self._ceiling = self._whole + self._sum(context.round.taken)  # what is already dying costs nothing

    def left(self, taken: Taken) -> Resource:
        return self._ceiling - self._sum(taken)

    def refusal(self, container: Container, taken: Taken) -> Reason | None:
        context = self._context
        size, left = context.shared(container.size), self.left(taken)
        if context.arithmetic.affords(size, left):
            return None
        facts = {"whole": self._whole, "left": left.positive(), "size": size}
        template = "a round may take {whole}, of which {left} is left, and a victim holds {size}"
        return Reason("round-budget", template, facts, (named("budget", worth_trying=1.0),))

    def _sum(self, taken: Taken) -> Resource:
        usages = [taken.queue_usage("root", partition) for partition in self._context.totals]
        return self._context.shared(Resource.sum(usage.used + usage.reserved for usage in usages))
