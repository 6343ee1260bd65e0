"""`newest`: the newest containers that make room. It is the baseline for `leastloss`."""

import math
from collections.abc import Iterable, Iterator, Sequence

import attrs

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Trial, Waiting, Want, hookimpl, setting
from giveway_leastloss._search.nodes import NodeSearch
from giveway_leastloss._search.strategy import PRIORITIES_HELP, Priorities, StepLimit, VictimSet


@attrs.frozen(eq=False, kw_only=True)
class Newest:
    """Takes the newest containers until the request fits a node, then spares those that it does not need."""

    priorities: Priorities = setting("queue", PRIORITIES_HELP)

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick | Waiting]:
        """Yield a claim's picks, and then the reasons of the apps that got none."""
        search = NodeSearch(round, claim, _NewestFirst(round), self.priorities)
        for want, trial in search.trials():
            template = "it is among the newest that make room for {size} of {app!r}"
            reason = Reason("newest-that-fits", template, {"size": want.request.size, "app": want.app})
            yield Pick(trial.victims, reason, trial.places)
        yield from search.failures()


class _NewestFirst:
    """The `Strategy` of `newest`. A node's score is the age of the oldest victim that it needs.

    Taking the cluster's containers from the newest would first make room on the node with the lowest score.
    Each node is tried by itself, so that what a rule allows is not used up on nodes that do not help.
    """

    def __init__(self, round: Round) -> None:
        self._round = round
        self._apps = round.cluster.apps
        self._any_marked = bool(round.marks)
        self.steps = StepLimit()

    def rank(self, container: Container) -> float:
        """Rank a container by its age. A warned one ranks lowest, so that its wait goes on."""
        return -math.inf if self._any_marked and self._round.is_warned(container) else -container.started

    def cost(self, victims: Sequence[Container]) -> float:
        """Return the rank of the oldest of some victims."""
        return max(map(self.rank, victims), default=-math.inf)

    def lowest_rank(self, containers: Iterable[Container]) -> float:
        """Return the rank of the newest of some containers."""
        return min(map(self.rank, containers), default=math.inf)

    def bound(self, trial: Trial, node: str, missing: Resource) -> float:
        """Return the rank of the candidate with which a node's newest ones first free enough."""
        first = None
        for container in trial.candidates(node):
            first = first or container
            if container.master or self._apps[container.app].gang > 1:
                return self.rank(first)  # it may take others along
            missing = missing.beyond(container.size)
            if not missing:
                return self.rank(container if trial.shortlist is None else first)
        return math.inf

    def choose_victims(self, trial: Trial, node: str, missing: Resource) -> VictimSet | None:
        """Return the first set that the engine allows, which has the newest candidates."""
        found = next(trial.victim_sets(node, trial.candidates(node)), None)
        if found is None:
            return None
        added = found.victims[len(trial.victims) :]
        here = [victim for victim in added if victim.node == node]  # the others only die along with these
        ranks = map(self.rank, here or added)
        return VictimSet(max(ranks, default=-math.inf), found)

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        """Accept any victims."""
        return True
