"""Makes each cluster and takes each timing once, when a row first needs it, and checks the answers."""

import functools
from pathlib import Path

from .agreement import differences
from .case import write_case
from .catalogue import CLUSTERS
from .hadoop import WarmRound, time_hadoop
from .ours import Entitlement, Plan, time_plan


class Bench:
    """`faults` collects the answers that are wrong."""

    def __init__(self, folder: Path, repeats: int, hadoop_extents: set[str]) -> None:
        self.repeats = repeats
        self.faults: list[str] = []
        self._root = folder
        self._hadoop_extents = hadoop_extents
        self._case = functools.lru_cache(maxsize=1)(lambda cluster: CLUSTERS[cluster]())
        self.folder = functools.cache(self._write)
        self.ours = functools.cache(self._time_ours)
        self.hadoop = functools.cache(self._time_hadoop)

    def _write(self, cluster: str) -> Path:
        write_case(self._case(cluster), self._root / cluster)
        return self._root / cluster

    def _time_ours(self, cluster: str, leastloss_under: Entitlement | None) -> Plan:
        plan = time_plan(self.folder(cluster), self.repeats, leastloss_under)
        victims = len(plan.answer["victims"])
        if bool(victims) == cluster.endswith("-calm"):
            self.faults.append(f"{cluster}: {victims} victims{' by leastloss' if leastloss_under else ''}")
        return plan

    def _time_hadoop(self, cluster: str) -> WarmRound | None:
        if cluster.split("-")[1] not in self._hadoop_extents:
            return None
        case = self._case(cluster)
        warm = time_hadoop(case)
        found = differences(case, self.ours(cluster, None).answer, warm.answer)
        self.faults += [f"{cluster}: {difference}" for difference in found]
        return warm
