"""What the search across nodes asks of a selector."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import attrs

from giveway import Container, Resource
from giveway.plugin import Taken, Trial, Want


class VictimSet(NamedTuple):
    """A trial whose victims make room on one node, and its score. A lower score is better."""

    score: float
    trial: Trial


@attrs.define
class StepLimit:
    """Counts the steps of a search against its limits for one container and for one node."""

    per_container: float = math.inf
    per_node: float = math.inf
    left: float = math.inf
    ran_out: bool = False  # at any time in this claim: a node that was given up is not tried again

    @property
    def is_used_up(self) -> bool:
        return self.left <= 0

    def refill(self) -> None:
        """Start the count for the next container."""
        self.left = self.per_container


class Strategy(Protocol):
    """Chooses and scores the victims on one node.

    Attributes:
        steps: The limit on the strategy's own searching.
        was_refused: Whether a rule has refused any victim in this claim.
    """

    steps: StepLimit
    was_refused: bool

    def rough_bound(self, node: str, candidates: Sequence[Container]) -> float:
        """Return a lower bound on a node's score if it needs any victim, whatever is missing."""

    def bound(self, taken: Taken, node: str, candidates: Sequence[Container], missing: Resource) -> float:
        """Return a lower bound on the score of freeing what is missing, or infinity if that fails."""

    def choose_victims(
        self, trial: Trial, node: str, candidates: Sequence[Container], want: Want
    ) -> VictimSet | None:
        """Return the best branch of the trial in which one container of the want fits the node."""

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        """Say whether to go ahead with the best victims that were found."""

    def reprieve_rank(self, container: Container) -> float:
        """Rank a victim. If only one of two is needed, the one that ranks higher is spared."""
