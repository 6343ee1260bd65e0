"""The cheapest way to clear one node: at a glance where that settles it, and else by a search."""

import math
from collections.abc import Sequence

from giveway import Container, Resource
from giveway.plugin import Round, Taken, Trial, Want
from giveway_leastloss._cheapest import Cheapest
from giveway_leastloss._costs import Costs
from giveway_leastloss._deferrals import Deferrals
from giveway_leastloss._items import allowed, items_on
from giveway_leastloss._shelf import Shelf
from giveway_leastloss._strategy import Clearing, Steps

_NODES_SEARCHED_IN_FULL = 25


class ByLoss:
    def __init__(self, round: Round, costs: Costs, deferrals: Deferrals, steps: int) -> None:
        self._round = round
        self._apps = round.cluster.apps
        self._costs = costs
        self._deferrals = deferrals
        self._shelves: dict[str, Shelf] = {}
        self.steps = Steps(per_container=steps * _NODES_SEARCHED_IN_FULL, per_node=steps)
        self.met_refusal = False

    def reluctance(self, container: Container) -> float:
        return self._costs.of(container)

    def rough_bound(self, node: str, candidates: Sequence[Container]) -> float:
        return self._shelf(node, candidates).cheapest

    def bound(self, taken: Taken, node: str, candidates: Sequence[Container], lack: Resource) -> float:
        return self._shelf(node, candidates).glance(lack, taken).least

    def clear(self, trial: Trial, node: str, candidates: Sequence[Container], want: Want) -> Clearing | None:
        if not (lack := want.request.size.beyond(trial.room(node))):
            return Clearing(0, trial.branch())
        shelf = self._shelf(node, candidates)
        while (glance := shelf.glance(lack, trial.taken, want.app)).least < math.inf:
            if not glance.victims or not all(map(self._stands_alone, glance.victims)):
                return self._search(trial, shelf, lack, want.app)
            branch = trial.branch()
            if (refused := next(filter(branch.add, glance.victims), None)) is None:
                return Clearing(glance.least, branch)
            if not self._is_ruled_out(refused, branch, shelf):
                return self._search(trial, shelf, lack, want.app)
        return None

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        if self._deferrals.price is None:
            return True
        return not self._deferrals.defers(want, self._costs.of_all(victims, self._round.taken))

    def _search(self, trial: Trial, shelf: Shelf, lack: Resource, claimant: str) -> Clearing | None:
        """Nothing that costs more than the first container that does it alone need be looked at."""
        best, cheaper = None, []
        for cost, container in shelf.offers(lack, trial.taken, claimant):
            if not (lack.fits(container.size) and self._stands_alone(container)):
                cheaper.append(container)
            elif (branch := trial.branch()).add(container):
                self._is_ruled_out(container, branch, shelf)
            else:
                best = Clearing(cost, branch)
                break
        if not (cheaper := self._worth_searching(cheaper, lack, trial, shelf)):
            return best
        items = items_on(self._round, trial, self._costs, cheaper)
        if self.met_refusal:
            items = [
                item for item in items if self._stands_alone(item.containers[0]) or allowed(trial, [item])
            ]
        search = Cheapest(trial, items, lack, self.steps)
        best = search.find(best)
        self.met_refusal |= search.met_refusal
        return best

    def _worth_searching(
        self, containers: list[Container], lack: Resource, trial: Trial, shelf: Shelf
    ) -> list[Container]:
        """Return none if they are too few. Once a rule has refused, it pays to ask about each by itself."""
        frees, refused = Resource.sum([container.size for container in containers]), set()
        for container in filter(self._stands_alone, reversed(containers)) if self.met_refusal else ():
            if not lack.fits(frees):
                break
            if (branch := trial.branch()).add(container):
                self._is_ruled_out(container, branch, shelf)
                refused.add(container.id)
                frees -= container.size
        return [each for each in containers if each.id not in refused] if lack.fits(frees) else []

    def _is_ruled_out(self, refused: Container, trial: Trial, shelf: Shelf) -> bool:
        """What is refused with no other victim under trial stays so, and is not offered again."""
        self.met_refusal = True
        if trial.victims and self._round.trial().add(refused) is None:
            return False
        shelf.discard(refused)
        return True

    def _stands_alone(self, container: Container) -> bool:
        return not container.master and self._apps[container.app].gang < 2

    def _shelf(self, node: str, candidates: Sequence[Container]) -> Shelf:
        if node not in self._shelves:
            self._shelves[node] = Shelf(candidates, self._costs)
        return self._shelves[node]
