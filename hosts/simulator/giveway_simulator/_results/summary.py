"""A replay in a few figures, and those figures over several seeds."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean

import attrs

from giveway import InputError
from giveway_simulator._model import Replay
from giveway_simulator._results.details import Details, percentile


@attrs.frozen(kw_only=True)
class Figures:
    """One replay in numbers, or several summed up. Times are seconds.

    Attributes:
        finished: Jobs.
        kills: Containers.
        futile_kills: Those of them whose room went neither to a claimant nor to a job that moved for one.
        lost: The work that kills undid, and their restarts, in unit-seconds.
        entitled: The jobs that the waits are of: those within their queue's guarantee on arrival.
            With none, the waits are 0.
        moves: Those of the `kills` that were moves.
        lost_in_moves: The part of `lost` that fell on the jobs that moved.
    """

    finished: float
    kills: float
    futile_kills: float
    lost: float
    wait_mean: float
    wait_p95: float
    delay_mean: float
    entitled: float
    moves: float = 0
    lost_in_moves: float = 0


@attrs.frozen(kw_only=True)
class Result:
    """One policy on one size of cluster. `sweep` makes them.

    Attributes:
        policy: Its name.
        jobs: How many were replayed.
        never_fit: How many more were left out, since no nodes that they may use could hold them.
        seeds: Each seed's figures.
        best: Whether no other result of its sweep, on as many nodes, beats it. One beats another if it
            finishes more jobs; or as many, with less lost work or a shorter mean wait, and no more of either.
    """

    policy: str
    nodes: int
    jobs: int
    never_fit: int
    seeds: Sequence[Figures]
    best: bool = False
    _details: Sequence[Details]  # what `write_report` and `write_runs` need, if the sweep kept it

    @property
    def mean(self) -> Figures:
        """Each figure's mean over the seeds."""
        return self._over_seeds(fmean)

    @property
    def least(self) -> Figures:
        """Each figure's least value in any seed."""
        return self._over_seeds(min)

    @property
    def most(self) -> Figures:
        """Each figure's greatest value in any seed."""
        return self._over_seeds(max)

    def _over_seeds(self, combine: Callable[[list[float]], float]) -> Figures:
        columns = {name: [getattr(seed, name) for seed in self.seeds] for name in attrs.fields_dict(Figures)}
        return Figures(**{name: combine(values) for name, values in columns.items()})


def kept_details(result: Result) -> Sequence[Details]:
    """Return each seed's details. A result has none unless its sweep kept them."""
    return result._details  # noqa: SLF001 - private to this package, not to the class


def require_details(results: Sequence[Result]) -> None:
    """Raise `InputError` unless there are results and all have their details."""
    if not results or not all(map(kept_details, results)):
        raise InputError("expected those of a sweep with keep_details=True", "results")


def figures_of(replay: Replay) -> Figures:
    return Figures(
        finished=replay.finished,
        kills=sum(kill.containers for kill in replay.kills),
        futile_kills=sum(kill.containers for kill in replay.kills if kill.futile),
        lost=math.fsum(kill.lost for kill in replay.kills),
        wait_mean=fmean(replay.waits or [0]),
        wait_p95=percentile(sorted(replay.waits), 0.95),
        delay_mean=fmean(replay.delays or [0]),
        entitled=len(replay.waits),
        moves=sum(kill.containers for kill in replay.kills if kill.moved),
        lost_in_moves=math.fsum(kill.lost for kill in replay.kills if kill.moved),
    )
