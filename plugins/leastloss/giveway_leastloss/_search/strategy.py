"""What the search across nodes asks of a selector."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

import attrs

from giveway import Container, Resource
from giveway.plugin import Trial, Want

Priorities = Literal["queue", "cluster"]

PRIORITIES_HELP = (
    'Less important containers go first. With "queue", priorities are compared within each leaf, as tenants '
    'choose their own. With "cluster", they are compared across leaves too.'
)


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
        """Whether the search for this container must end."""
        return self.left <= 0

    def refill(self) -> None:
        """Start the count for the next container."""
        self.left = self.per_container


class Strategy(Protocol):
    """Chooses and scores the victims on one node. `steps` is the limit on its own searching."""

    steps: StepLimit

    def rank(self, container: Container) -> float:
        """Rank a container. A set of victims scores at least the lowest rank among them."""

    def cost(self, victims: Sequence[Container]) -> float:
        """Return the score of some victims, by which one domain is preferred to another."""

    def lowest_rank(self, containers: Iterable[Container]) -> float:
        """Return the lowest rank of some containers, or infinity if there are none."""

    def bound(self, trial: Trial, node: str, missing: Resource) -> float:
        """Return a lower bound on the score of making room on a node that lacks it, or infinity."""

    def choose_victims(self, trial: Trial, node: str, missing: Resource) -> VictimSet | None:
        """Return the best branch of the trial in which a node no longer lacks what is `missing`.

        If the node lacks room, `bound` has been called for it with the same trial.
        """

    def accepts(self, want: Want, victims: Sequence[Container]) -> bool:
        """Say whether to go ahead with the best victims that were found."""
