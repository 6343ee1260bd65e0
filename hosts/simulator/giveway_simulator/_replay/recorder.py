"""What a replay writes down as it goes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import attrs

from giveway import Container, Victim
from giveway_simulator._model import Job, Kill, Outcome, Stay

# A claimant's other victims may die a little later, so its start is awaited for this long after a kill.
_CLAIMANT_START_SECONDS = 60


class _Freed(NamedTuple):
    """Room that a kill has freed on a node, and until when its claimant is awaited there."""

    position: int  # in the kills
    claimant: str | None
    until: float


class Recorder:
    """Collects the stays, kills, waits and delays of one replay."""

    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._freed: defaultdict[str, list[_Freed]] = defaultdict(list)  # by node
        self._moves: dict[str, set[tuple[str, str | None]]] = {}  # by job: destinations and claimants
        self.stays: list[Stay] = []
        self.kills: list[Kill] = []
        self.waits: list[float] = []
        self.delays: list[float] = []

    def note_done(self, job: Job, containers: Sequence[Container], now: float) -> None:
        self._note_stays(job, containers, now, "done", 0)

    def note_kill(
        self,
        job: Job,
        containers: Sequence[Container],
        victim: Victim,
        now: float,
        seconds: float,
        due: float,
    ) -> None:
        """Note a kill that loses `seconds`. If it came early, the claimant's last victim is `due` later."""
        self._note_stays(job, containers, now, "killed", seconds)
        freed = _Freed(len(self.kills), victim.claimant, due + _CLAIMANT_START_SECONDS)
        for node in {container.node for container in containers}:
            self._freed[node].append(freed)
        if victim.moves_to is not None:
            self._moves.setdefault(job.id, set()).add((victim.moves_to, victim.claimant))
        units = sum(container.size[self._unit] for container in containers)
        kill = Kill(
            time=now,
            job=job.id,
            queue=job.queue,
            containers=len(containers),
            units=units,
            lost=units * seconds,
            futile=True,  # until a claimant starts there
            reason=str(victim.reason),
            moved=victim.moves_to is not None,
        )
        self.kills.append(kill)

    def note_start(self, job: Job, containers: Sequence[Container], now: float) -> None:
        """Mark the recent kills that made room for this job as not futile.

        Where a selector names no claimant, any job of another queue counts as one. A job that moved for a
        claimant stands for that claimant on its destination.
        """
        moves = self._moves.pop(job.id, ())
        for node in self._freed.keys() & {container.node for container in containers}:
            awaiting = []
            for position, claimant, until in self._freed.pop(node):
                kill = self.kills[position]
                if now <= until:
                    is_claimant = job.id == claimant or (claimant is None and job.queue != kill.queue)
                    if is_claimant or (node, claimant) in moves:
                        self.kills[position] = attrs.evolve(kill, futile=False)
                    else:
                        awaiting.append(_Freed(position, claimant, until))
            if awaiting:
                self._freed[node] = awaiting

    def _note_stays(
        self, job: Job, containers: Sequence[Container], now: float, outcome: Outcome, seconds: float
    ) -> None:
        for container in containers:
            units = container.size[self._unit]
            stay = Stay(
                job=job.id,
                queue=job.queue,
                node=container.node,
                units=units,
                start=container.started,
                end=now,
                outcome=outcome,
                lost=units * seconds,
            )
            self.stays.append(stay)
