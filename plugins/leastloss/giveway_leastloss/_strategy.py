"""What the search across nodes asks of a selector."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import attrs

from giveway import Container, Resource
from giveway.plugin import Taken, Trial, Want


class Clearing(NamedTuple):
    """A way to make room on one node. A lower score is better."""

    score: float
    trial: Trial


@attrs.define
class Steps:
    """How much searching one container may cost, and one node."""

    per_container: float = math.inf
    per_node: float = math.inf
    left: float = math.inf
    ran_out: bool = False  # at any time in this claim: a node that was given up is not tried again

    @property
    def are_spent(self) -> bool:
        return self.left <= 0

    def refill(self) -> None:
        self.left = self.per_container


class Strategy(Protocol):
    steps: Steps
    met_refusal: bool

    def rough_bound(self, node: str, candidates: Sequence[Container]) -> float:
        """Return a score that no clearing with any victim can beat, whatever is lacking."""

    def bound(self, taken: Taken, node: str, candidates: Sequence[Container], lack: Resource) -> float:
        """Return a score that no clearing of a node can beat; infinity if there is none."""

    def clear(self, trial: Trial, node: str, candidates: Sequence[Container], want: Want) -> Clearing | None:
        """Return the best branch of the trial in which one container of the want fits the node."""

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        """Have the last word on the best victims."""

    def reluctance(self, container: Container) -> float:
        """Of two victims that are not both needed, the one with more of this is spared."""
