"""The cheapest set of items that frees enough on one node, by branch and bound."""

import math
from collections.abc import Sequence

from giveway import Resource
from giveway.plugin import Trial
from giveway_leastloss._items import Item, in_allowed_order
from giveway_leastloss._strategy import Clearing, Steps


class Cheapest:
    """It goes depth first with the best value first, so its first answer is the greedy one.

    Rules are asked only about sets that would be the best so far. They refuse whatever contains a set
    that they refuse, so the search then backs up to the last item of that set.
    """

    def __init__(self, trial: Trial, items: Sequence[Item], lack: Resource, steps: Steps) -> None:
        self._trial = trial
        self._lack = lack
        self._steps = steps
        self.met_refusal = False

        mastered = {item.app for item in items if item.master}
        useful = [item for item in items if item.frees.helps(lack)]
        # A worker costs nothing more once its master is taken, so such masters are decided first.
        shielded = {item.app for item in useful if not item.master} & mastered
        self._items = sorted(
            useful,
            key=lambda item: (
                not (item.master and item.app in shielded),
                item.cost / (item.frees & lack).dominant_share(lack),
                item.containers[0].id,
                item.whole,
            ),
        )
        self._offers = {name: self._by_price(name) for name in lack}

    def find(self, best: Clearing | None) -> Clearing | None:
        """Return a clearing that beats the best so far, or else that."""
        items, steps = self._items, self._steps
        chosen: list[tuple[int, Resource, float]] = []  # each with the lack and the cost before it
        position, lack, cost = 0, self._lack, 0.0
        last_step = steps.left - min(steps.per_node, steps.left) - len(items)
        while steps.left > last_step:
            steps.left -= 1
            limit = math.inf if best is None else best.score * (1 - 1e-12)
            if not lack and cost < limit:
                answer = in_allowed_order(self._trial, [items[at] for at, _, _ in chosen])
                if isinstance(answer, int):
                    self.met_refusal = True
                    steps.left -= answer * answer
                    del chosen[answer:]
                else:
                    best = Clearing(cost, answer)
            elif lack and cost + self._least_for(lack, position, chosen) < limit:
                item = items[position]
                others = [items[at] for at, _, _ in chosen if items[at].app == items[position].app]
                if item.frees.helps(lack) and not (others and (others[0].whole or len(others) >= item.spare)):
                    chosen.append((position, lack, cost))
                    lack = (lack - item.frees).positive()
                    cost += 0 if any(other.master for other in others) else item.cost
                position += 1
                continue
            if not chosen:
                return best
            position, lack, cost = chosen.pop()
            position += 1
        steps.ran_out = True
        return best

    def _by_price(self, dimension: str) -> list[tuple[float, int, int]]:
        amounts = ((at, item, item.frees[dimension]) for at, item in enumerate(self._items))
        return sorted((item.cost / amount, at, amount) for at, item, amount in amounts if amount)

    def _least_for(
        self, lack: Resource, position: int, chosen: Sequence[tuple[int, Resource, float]]
    ) -> float:
        """Return the least that the items from here on can cost, were they divisible; infinity if too few."""
        items, least = self._items, 0.0
        if position == len(items):
            return math.inf
        # While a master is taken or undecided, its workers may be free, and only their sizes tell anything.
        is_priced = not items[position].master and not any(items[at].master for at, _, _ in chosen)
        for dimension, needed in lack.items():
            cost = 0.0
            for price, at, amount in self._offers[dimension]:
                if at >= position:
                    cost += price * min(amount, needed)
                    if (needed := needed - amount) <= 0:
                        break
            else:
                return math.inf
            least = max(least, cost)
        return least if is_priced else 0.0
