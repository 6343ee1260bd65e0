"""`newest`: the newest containers that make room. It is the baseline for `leastloss`."""

import math
from collections.abc import Iterator, Sequence

import attrs

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Taken, Trial, Waiting, Want, hookimpl
from giveway_leastloss._search.nodes import NodeSearch
from giveway_leastloss._search.strategy import StepLimit, VictimSet


@attrs.frozen(eq=False)
class Newest:
    """Takes the newest containers until the request fits a node, then spares those that it does not need."""

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick | Waiting]:
        """Yield a claim's picks, and then the reasons of the apps that got none."""
        search = NodeSearch(round, claim, _NewestFirst(round))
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
        self.steps = StepLimit()
        self.was_refused = False

    def reprieve_rank(self, container: Container) -> float:
        """Rank a container by its age. A warned one ranks lowest, so that its wait goes on."""
        return -math.inf if self._round.is_warned(container) else -container.started

    def rough_bound(self, node: str, candidates: Sequence[Container]) -> float:
        return min(map(self.reprieve_rank, candidates), default=math.inf)

    def bound(self, taken: Taken, node: str, candidates: Sequence[Container], missing: Resource) -> float:
        return self.rough_bound(node, [container for container in candidates if container not in taken])

    def choose_victims(
        self, trial: Trial, node: str, candidates: Sequence[Container], want: Want
    ) -> VictimSet | None:
        """Add the newest candidates that the rules allow until the want fits the node."""
        size = want.request.size
        candidates = [c for c in candidates if c.app != want.app and c not in trial.taken]
        if not size.fits(trial.room(node) + Resource.sum(container.size for container in candidates)):
            return None
        in_order = sorted(candidates, key=lambda container: (self.reprieve_rank(container), container.id))
        while True:
            branch, added, any_refused = trial.branch(), list[Container](), False
            for container in in_order:
                room = branch.room(node)
                if size.fits(room):
                    break
                if container not in branch.taken and container.size.helps(size.beyond(room)):
                    if branch.add(container) is None:
                        added.append(container)
                    else:
                        any_refused = True
            if size.fits(branch.room(node)):
                return VictimSet(max(map(self.reprieve_rank, added), default=-math.inf), branch)
            self.was_refused |= any_refused
            # A small victim may have used up what a rule allows, where a large one alone would do.
            # So try again without the first victim, and without those that are refused even alone.
            in_order = [
                c for c in in_order if c not in added[:1] and (c in added or not trial.branch().add(c))
            ]
            if not added or not size.fits(trial.room(node) + Resource.sum(c.size for c in in_order)):
                return None

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        return True
