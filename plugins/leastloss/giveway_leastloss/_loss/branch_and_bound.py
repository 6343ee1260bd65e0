"""The cheapest set of items that frees enough on one node, by branch and bound."""

import math
from collections.abc import Sequence

from giveway import Resource
from giveway.plugin import Trial
from giveway_leastloss._loss.items import Item, try_in_any_order
from giveway_leastloss._search.strategy import StepLimit, VictimSet


class BranchAndBound:
    """Searches the sets of one node's items for the cheapest that frees what is missing.

    The search is depth first, and tries the lowest cost per unit of room first, so its first answer is the
    greedy one. Rules are asked only about a set that would be the best so far. A rule that refuses a set also
    refuses every larger set that contains it, so the search then backs up to the last item of that set.
    """

    def __init__(self, trial: Trial, items: Sequence[Item], missing: Resource, steps: StepLimit) -> None:
        self._trial = trial
        self._missing = missing
        self._steps = steps
        self.was_refused = False

        with_master = {item.app for item in items if item.master}
        useful = [item for item in items if item.frees.helps(missing)]
        # A worker costs nothing more once its master is taken, so such masters are decided first.
        with_master_and_workers = {item.app for item in useful if not item.master} & with_master
        self._items = sorted(
            useful,
            key=lambda item: (
                not (item.master and item.app in with_master_and_workers),
                item.cost / (item.frees & missing).dominant_share(missing),
                item.containers[0].id,
                item.whole,
            ),
        )
        self._by_unit_cost = {name: self._sorted_by_unit_cost(name) for name in missing}

    def find(self, best: VictimSet | None) -> VictimSet | None:
        """Return a set that is cheaper than `best`, or else `best`. Stop when the steps run out."""
        items, steps = self._items, self._steps
        chosen: list[tuple[int, Resource, float]] = []  # (position, missing before it, cost before it)
        position, missing, cost = 0, self._missing, 0.0
        last_step = steps.left - min(steps.per_node, steps.left) - len(items)
        while steps.left > last_step:
            steps.left -= 1
            limit = math.inf if best is None else best.score * (1 - 1e-12)
            if not missing and cost < limit:
                answer = try_in_any_order(self._trial, [items[at] for at, _, _ in chosen])
                if isinstance(answer, int):
                    self.was_refused = True
                    steps.left -= answer * answer
                    del chosen[answer:]
                else:
                    best = VictimSet(cost, answer)
            elif missing and cost + self._lower_bound(missing, position, chosen) < limit:
                item = items[position]
                others = [items[at] for at, _, _ in chosen if items[at].app == items[position].app]
                if item.frees.helps(missing) and not (
                    others and (others[0].whole or len(others) >= item.spare)
                ):
                    chosen.append((position, missing, cost))
                    missing = (missing - item.frees).positive()
                    cost += 0 if any(other.master for other in others) else item.cost
                position += 1
                continue
            if not chosen:
                return best
            position, missing, cost = chosen.pop()
            position += 1
        steps.ran_out = True
        return best

    def _sorted_by_unit_cost(self, dimension: str) -> list[tuple[float, int, int]]:
        """Return (cost per unit, position, amount) of the items that free a dimension."""
        amounts = ((at, item, item.frees[dimension]) for at, item in enumerate(self._items))
        return sorted((item.cost / amount, at, amount) for at, item, amount in amounts if amount)

    def _lower_bound(
        self, missing: Resource, position: int, chosen: Sequence[tuple[int, Resource, float]]
    ) -> float:
        """Return the least that the items from `position` on cost if parts can be taken.

        The result is infinity if they free too little.
        """
        items, least = self._items, 0.0
        if position == len(items):
            return math.inf
        # While a master is taken or undecided, its workers may be free, and only their sizes tell anything.
        costs_count = not items[position].master and not any(items[at].master for at, _, _ in chosen)
        for dimension, needed in missing.items():
            cost = 0.0
            for unit_cost, at, amount in self._by_unit_cost[dimension]:
                if at >= position:
                    cost += unit_cost * min(amount, needed)
                    needed -= amount
                    if needed <= 0:
                        break
            else:
                return math.inf
            least = max(least, cost)
        return least if costs_count else 0.0
