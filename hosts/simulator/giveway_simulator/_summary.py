"""A replay in a few figures, and those figures over several seeds."""

import math
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import attrs

from giveway_simulator._details import Details, percentile
from giveway_simulator._model import Run


class Figures(NamedTuple):
    """One replay in numbers: times in seconds, and `lost` in unit-seconds.

    Kills count containers. `entitled` counts the jobs that the waits are of; with none, they are 0.
    """

    finished: float
    kills: float
    futile_kills: float
    lost: float
    wait_mean: float
    wait_p95: float
    delay_mean: float
    entitled: float


@attrs.frozen(kw_only=True)
class Result:
    """One policy on one size of cluster. `seeds` has each seed's figures."""

    policy: str
    nodes: int
    jobs: int
    never_fit: int
    seeds: Sequence[Figures]
    _details: Sequence[Details]  # what `write_report` and `write_runs` need, if the sweep kept it

    @property
    def mean(self) -> Figures:
        """Each figure's mean over the seeds."""
        return Figures(*map(fmean, zip(*self.seeds, strict=True)))

    @property
    def least(self) -> Figures:
        """Each figure's least value in any seed."""
        return Figures(*map(min, zip(*self.seeds, strict=True)))

    @property
    def most(self) -> Figures:
        """Each figure's greatest value in any seed."""
        return Figures(*map(max, zip(*self.seeds, strict=True)))


def figures_of(run: Run) -> Figures:
    return Figures(
        finished=run.finished,
        kills=sum(kill.containers for kill in run.kills),
        futile_kills=sum(kill.containers for kill in run.kills if kill.futile),
        lost=math.fsum(kill.lost for kill in run.kills),
        wait_mean=fmean(run.waits or [0]),
        wait_p95=percentile(sorted(run.waits), 0.95),
        delay_mean=fmean(run.delays or [0]),
        entitled=len(run.waits),
    )
