"""The cheapest victims on one node: from an estimate where that is exact, and otherwise by a search."""

import math
from collections.abc import Sequence

from giveway import Container, Resource
from giveway.plugin import Round, Taken, Trial, Want
from giveway_leastloss._loss.branch_and_bound import BranchAndBound
from giveway_leastloss._loss.candidates import NodeCandidates
from giveway_leastloss._loss.costs import Costs
from giveway_leastloss._loss.deferrals import Deferrals
from giveway_leastloss._loss.items import items_on, try_in_order
from giveway_leastloss._search.strategy import StepLimit, VictimSet

_NODES_SEARCHED_IN_FULL = 25


class LeastLossStrategy:
    """The `Strategy` of `leastloss`. A node's score is the work that its victims lose."""

    def __init__(self, round: Round, costs: Costs, deferrals: Deferrals, steps: int) -> None:
        self._round = round
        self._apps = round.cluster.apps
        self._costs = costs
        self._deferrals = deferrals
        self._by_node: dict[str, NodeCandidates] = {}
        self.steps = StepLimit(per_container=steps * _NODES_SEARCHED_IN_FULL, per_node=steps)
        self.was_refused = False

    def reprieve_rank(self, container: Container) -> float:
        return self._costs.of(container)

    def rough_bound(self, node: str, candidates: Sequence[Container]) -> float:
        return self._priced(node, candidates).cheapest

    def bound(self, taken: Taken, node: str, candidates: Sequence[Container], missing: Resource) -> float:
        return self._priced(node, candidates).estimate(missing, taken).lower_bound

    def choose_victims(
        self, trial: Trial, node: str, candidates: Sequence[Container], want: Want
    ) -> VictimSet | None:
        """Take the estimate's victims if they die alone and the rules allow them. Otherwise search."""
        missing = want.request.size.beyond(trial.room(node))
        if not missing:
            return VictimSet(0, trial.branch())
        priced = self._priced(node, candidates)
        while (estimate := priced.estimate(missing, trial.taken, want.app)).lower_bound < math.inf:
            if not estimate.victims or not all(map(self._dies_alone, estimate.victims)):
                return self._search(trial, priced, missing, want.app)
            branch = trial.branch()
            refused = _add_until_refused(branch, estimate.victims)
            if refused is None:
                return VictimSet(estimate.lower_bound, branch)
            if not self._discard_if_always_refused(refused, branch, priced):
                return self._search(trial, priced, missing, want.app)
        return None

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        if self._deferrals.price is None:
            return True
        return not self._deferrals.defers(want, self._costs.of_all(victims, self._round.taken))

    def _search(
        self, trial: Trial, priced: NodeCandidates, missing: Resource, claimant: str
    ) -> VictimSet | None:
        """Return the cheapest set of victims that the rules allow, or None.

        The cheapest container that is enough by itself sets the score to beat, so only cheaper ones are
        searched.
        """
        best, cheaper = None, []
        for cost, container in priced.useful_by_cost(missing, trial.taken, claimant):
            if not (missing.fits(container.size) and self._dies_alone(container)):
                cheaper.append(container)
                continue
            branch = trial.branch()
            if branch.add(container):
                self._discard_if_always_refused(container, branch, priced)
            else:
                best = VictimSet(cost, branch)
                break
        cheaper = self._worth_searching(cheaper, missing, trial, priced)
        if not cheaper:
            return best
        items = items_on(self._round, trial, self._costs, cheaper)
        if self.was_refused:
            items = [
                item for item in items if self._dies_alone(item.containers[0]) or try_in_order(trial, [item])
            ]
        search = BranchAndBound(trial, items, missing, self.steps)
        best = search.find(best)
        self.was_refused |= search.was_refused
        return best

    def _worth_searching(
        self, containers: list[Container], missing: Resource, trial: Trial, priced: NodeCandidates
    ) -> list[Container]:
        """Return the containers to search among, or none if together they free too little.

        Once a rule has refused a victim, it saves time to drop first those that are refused by themselves.
        """
        frees, refused = Resource.sum([container.size for container in containers]), set()
        if self.was_refused:
            for container in filter(self._dies_alone, reversed(containers)):
                if not missing.fits(frees):
                    break
                branch = trial.branch()
                if branch.add(container):
                    self._discard_if_always_refused(container, branch, priced)
                    refused.add(container.id)
                    frees -= container.size
        if not missing.fits(frees):
            return []
        return [each for each in containers if each.id not in refused]

    def _discard_if_always_refused(self, refused: Container, trial: Trial, priced: NodeCandidates) -> bool:
        """Discard a candidate that is refused even in an empty trial, and say whether it is.

        More victims never make a rule accept it, so it need not be tried again.
        """
        self.was_refused = True
        if trial.victims and self._round.trial().add(refused) is None:
            return False
        priced.discard(refused)
        return True

    def _dies_alone(self, container: Container) -> bool:
        """Say whether a container takes no other along: it is no master, and in no gang."""
        return not container.master and self._apps[container.app].gang < 2

    def _priced(self, node: str, candidates: Sequence[Container]) -> NodeCandidates:
        if node not in self._by_node:
            self._by_node[node] = NodeCandidates(candidates, self._costs)
        return self._by_node[node]


def _add_until_refused(trial: Trial, victims: Sequence[Container]) -> Container | None:
    """Add victims to a trial in order, and return the first that a rule refuses, if any."""
    for victim in victims:
        if trial.add(victim):
            return victim
    return None
