"""`newest`: the usual rule, and the baseline for `leastloss`."""

import math
from collections.abc import Iterator, Sequence

import attrs

from giveway import Container, Reason, Resource
from giveway.plugin import Claim, Pick, Round, Taken, Trial, Waiting, Want, hookimpl
from giveway_leastloss._nodes import NodeSearch
from giveway_leastloss._strategy import Clearing, Steps


@attrs.frozen(eq=False)
class Newest:
    """Takes the newest containers until the request fits a node, then spares those that it does not need."""

    @hookimpl
    def giveway_select(self, round: Round, claim: Claim) -> Iterator[Pick | Waiting]:
        search = NodeSearch(round, claim, _NewestFirst(round))
        for want, trial in search.trials():
            template = "it is among the newest that make room for {size} of {app!r}"
            reason = Reason("newest-that-fits", template, {"size": want.request.size, "app": want.app})
            yield Pick(trial.victims, reason, trial.places)
        yield from search.failures()


class _NewestFirst:
    """Going down the cluster's containers from the newest, the first node to have room is that whose oldest
    victim is the newest. Each node is tried by itself, so that no rule is used up on nodes that do not help.
    """

    def __init__(self, round: Round) -> None:
        self._round = round
        self.steps = Steps()
        self.met_refusal = False

    def reluctance(self, container: Container) -> float:
        """Its age; but one that is already warned goes first, or its wait would restart."""
        return -math.inf if self._round.is_warned(container) else -container.started

    def rough_bound(self, node: str, candidates: Sequence[Container]) -> float:
        return min(map(self.reluctance, candidates), default=math.inf)

    def bound(self, taken: Taken, node: str, candidates: Sequence[Container], lack: Resource) -> float:
        return self.rough_bound(node, [container for container in candidates if container not in taken])

    def clear(self, trial: Trial, node: str, candidates: Sequence[Container], want: Want) -> Clearing | None:
        size = want.request.size
        candidates = [c for c in candidates if c.app != want.app and c not in trial.taken]
        if not size.fits(trial.room(node) + Resource.sum(container.size for container in candidates)):
            return None
        in_line = sorted(candidates, key=lambda container: (self.reluctance(container), container.id))
        while True:
            branch, added, refused = trial.branch(), list[Container](), list[Container]()
            for container in in_line:
                if size.fits(room := branch.room(node)):
                    break
                if container not in branch.taken and container.size.helps(size.beyond(room)):
                    (refused if branch.add(container) else added).append(container)
            if size.fits(branch.room(node)):
                return Clearing(max(map(self.reluctance, added), default=-math.inf), branch)
            self.met_refusal |= bool(refused)
            # A small victim may have used up what a rule allows, where a large one alone would do.
            in_line = [c for c in in_line if c not in added[:1] and (c in added or not trial.branch().add(c))]
            if not added or not size.fits(trial.room(node) + Resource.sum(c.size for c in in_line)):
                return None

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        return True
