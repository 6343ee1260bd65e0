"""What a replay writes down as it goes."""

from collections import defaultdict
from collections.abc import Sequence

from giveway import Container, Victim
from giveway_simulator._model import Job, Kill, Stay

# A claimant's other victims may die a little later, so its start is awaited for this long after a kill.
_AWAITED_FOR = 60


class Journal:
    def __init__(self, unit: str) -> None:
        self._unit = unit
        self._freed: defaultdict[str, list[tuple[int, str | None]]] = defaultdict(list)  # kills and claimants
        self.stays: list[Stay] = []
        self.kills: list[Kill] = []
        self.waits: list[float] = []
        self.delays: list[float] = []

    def note_done(self, job: Job, containers: Sequence[Container], now: float) -> None:
        self._note_stays(job, containers, now, "done", 0)

    def note_kill(
        self, job: Job, containers: Sequence[Container], victim: Victim, now: float, seconds: float
    ) -> None:
        self._note_stays(job, containers, now, "killed", seconds)
        for node in {container.node for container in containers}:
            self._freed[node].append((len(self.kills), victim.claimant))
        units = sum(container.size[self._unit] for container in containers)
        self.kills.append(
            Kill(now, job.id, job.queue, len(containers), units, units * seconds, True, str(victim.reason))
        )

    def note_start(self, job: Job, containers: Sequence[Container], now: float) -> None:
        """Where a selector names no claimant, any job of another queue counts as one."""
        for node in self._freed.keys() & {container.node for container in containers}:
            awaiting = []
            for position, claimant in self._freed.pop(node):
                kill = self.kills[position]
                if now <= kill.time + _AWAITED_FOR:
                    if job.id == claimant or (claimant is None and job.queue != kill.queue):
                        self.kills[position] = kill._replace(futile=False)
                    else:
                        awaiting.append((position, claimant))
            if awaiting:
                self._freed[node] = awaiting

    def _note_stays(
        self, job: Job, containers: Sequence[Container], now: float, outcome: str, seconds: float
    ) -> None:
        for container in containers:
            units = container.size[self._unit]
            self.stays.append(
                Stay(
                    job.id, job.queue, container.node, units, container.started, now, outcome, units * seconds
                )
            )
