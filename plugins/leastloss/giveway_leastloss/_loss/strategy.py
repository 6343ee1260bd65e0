"""The cheapest victims on one node: from an estimate if that is exact, or by branch and bound."""

import math
from collections.abc import Iterable, Sequence

from giveway import Container, Resource
from giveway.plugin import Round, Trial, Want
from giveway_leastloss._loss.bounds import Estimate, FractionalBound, estimate
from giveway_leastloss._loss.costs import Costs
from giveway_leastloss._loss.deferrals import Deferrals
from giveway_leastloss._search.strategy import StepLimit, VictimSet

_NODES_SEARCHED_IN_FULL = 25
_STEPS_TO_TRY_A_VICTIM = 6


class LeastLossStrategy:
    """The `Strategy` of `leastloss`. A node's score is the work that its victims lose."""

    def __init__(self, round: Round, costs: Costs, deferrals: Deferrals, steps: int) -> None:
        self._round = round
        self._apps = round.cluster.apps
        self._costs = costs
        self._deferrals = deferrals
        self._estimates: dict[str, Estimate] = {}  # the latest of each node
        self._tied: dict[str, set[str]] = {}
        self.steps = StepLimit(per_container=steps * _NODES_SEARCHED_IN_FULL, per_node=steps)

    def rank(self, container: Container) -> float:
        """Return what a container loses by itself."""
        return self._costs.of(container)

    def cost(self, victims: Sequence[Container]) -> float:
        """Return what some victims lose together."""
        return self._costs.of_all(victims, self._round.taken)

    def lowest_rank(self, containers: Iterable[Container]) -> float:
        """Return the least that any of some containers loses."""
        return self._costs.least_of(containers)

    def bound(self, trial: Trial, node: str, missing: Resource) -> float:
        """Return a lower bound on what it costs to make room on a node."""
        found = estimate(trial.candidates(node), missing, self._costs)
        has_gang = False
        for container in found.cheaper or found.victims:
            has_gang |= self._apps[container.app].gang > 1
        found = self._with_followers(found, trial, node)
        if has_gang and (least := self._bound_by_gangs(trial, node, missing)) > found.lower_bound:
            found = Estimate(least)
        self._estimates[node] = found
        return found.lower_bound

    def _with_followers(self, found: Estimate, trial: Trial, node: str) -> Estimate:
        """Lower an estimate if a cheaper candidate brings others along, and so may be enough by itself."""
        for container in found.cheaper:
            may_bring_others = container.master or self._apps[container.app].gang > 1
            if may_bring_others and container.app in self._apps_tied(node, trial):
                return Estimate(min(found.lower_bound, self._costs.of(container)))
        return found

    def _bound_by_gangs(self, trial: Trial, node: str, missing: Resource) -> float:
        """Return a bound that counts the whole of each gang that has no member to spare.

        Every node of a large gang would otherwise be searched, and each time for all its members.
        """
        costs, gangs, others = self._costs, dict[str, float](), list[Container]()
        for container in trial.candidates(node):
            if (whole := costs.of_gang(container.app, trial.taken)) is None:
                others.append(container)
            else:
                gangs[container.app] = whole
        if trial.shortlist is not None:  # under a limit, members on other nodes help too
            return min([*gangs.values(), *map(costs.of, others)], default=math.inf)

        def of_others(rest: Resource) -> float:
            return self._with_followers(estimate(others, rest, costs), trial, node).lower_bound if rest else 0

        here = self._round.cluster.containers_on(node)
        bounds = [of_others(missing)]
        for app, whole in gangs.items():
            freed = Resource.sum(each.size for each in here if each.app == app)
            bounds.append(whole + of_others(missing.beyond(freed)))
        if len(gangs) > 1:
            bounds.append(sum(sorted(gangs.values())[:2]))
        return min(bounds)

    def choose_victims(self, trial: Trial, node: str, missing: Resource) -> VictimSet | None:
        """Take the estimate's victims if they die alone and the laws allow them. Otherwise search."""
        lower_bound, victims, _ = self._estimates[node] if missing else Estimate(0, [])
        while not missing or (victims and all(map(self._dies_alone, victims))):
            found = next(trial.victim_sets(node, victims), None)
            if found and list(found.victims[len(trial.victims) :]) == victims:
                return VictimSet(lower_bound, found)
            if not missing:
                return None
            # A victim that a rule has refused for good is no longer a candidate.
            tried, lower_bound = victims, self.bound(trial, node, missing)
            victims = self._estimates[node].victims
            if lower_bound == math.inf:
                return None
            if victims == tried:
                break
        candidates, tied = list(trial.candidates(node)), self._apps_tied(node, trial)
        return _BranchAndBound(trial, candidates, missing, self._costs, self.steps, tied).cheapest_on(node)

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        """Say whether victims lose little enough, or the app has waited long enough."""
        if self._deferrals.price is None:
            return True
        return not self._deferrals.defers(want, self._costs.of_all(victims, self._round.taken))

    def _dies_alone(self, container: Container) -> bool:
        """Say whether a container costs the same whoever else goes: it is no master, and in no gang."""
        app = self._apps[container.app]
        return not container.master and app.gang < (1 if app.elastic else 2)

    def _apps_tied(self, node: str, trial: Trial) -> set[str]:
        """Return the apps of which one container may take others along that help on a node."""
        if trial.shortlist is not None:  # under a limit, containers on other nodes help too
            return {each.app for each in trial.candidates(node) if not self._dies_alone(each)}
        if node not in self._tied:
            here = self._round.cluster.containers_on(node)
            heads = {each.app for each in here if each.master or self._apps[each.app].gang > 1}
            self._tied[node] = {app for app in heads if sum([each.app == app for each in here]) > 1}
        return self._tied[node]


class _BranchAndBound:
    """Finds the cheapest of the sets that the engine allows, by cutting off those that cannot be.

    The lowest cost per unit of room is tried first, so the first answer is the greedy one.
    """

    def __init__(
        self,
        trial: Trial,
        candidates: Sequence[Container],
        missing: Resource,
        costs: Costs,
        steps: StepLimit,
        tied: set[str],
    ) -> None:
        self._trial = trial
        self._costs = costs
        self._steps = steps
        self._last_step = (
            steps.left - min(steps.per_node, steps.left) - _STEPS_TO_TRY_A_VICTIM * (len(candidates) + 1)
        )
        self._best_cost = math.inf
        self._latest: tuple[Sequence[Container], float] = (), 0.0

        def unit_cost(container: Container) -> float:
            cost = costs.of_all([container], trial.taken) if container.master else costs.of(container)
            return cost / (container.size & missing).dominant_share(missing)

        self._candidates = sorted(candidates, key=unit_cost)
        # What dies with a victim may have been passed over, or be paid for already. So while one of these
        # apps could still lose, the rest has no lower bound but 0.
        self._last_tied = max(
            (at for at, each in enumerate(self._candidates) if each.app in tied), default=-1
        )
        self._bound = FractionalBound(self._candidates, missing, costs)

    def cheapest_on(self, node: str) -> VictimSet | None:
        """Return the cheapest set, or the best that was found when the steps ran out."""
        best, known = None, len(self._trial.victims)
        for found in self._trial.victim_sets(node, self._candidates, self._is_promising):
            cost = self._cost_of(found.victims[known:])
            if cost < self._best_cost:
                best, self._best_cost = VictimSet(cost, found), cost
        return best

    def _is_promising(self, victims: Sequence[Container], missing: Resource, position: int) -> bool:
        steps = self._steps
        if missing and steps.left <= self._last_step:
            steps.ran_out = True
            return False
        steps.left -= _STEPS_TO_TRY_A_VICTIM
        rest = self._bound.of(missing, position) if position > self._last_tied else 0
        return self._cost_of(victims) + rest < self._best_cost * (1 - 1e-12)

    def _cost_of(self, victims: Sequence[Container]) -> float:
        if victims is not self._latest[0]:
            self._latest = victims, self._costs.of_all(victims, self._trial.taken)
        return self._latest[1]
