"""The jobs that a replay takes: when each arrives, and whether it is elastic or saves on a warning."""

import random
from collections.abc import Sequence

from giveway_simulator._model import Job, Scenario
from giveway_simulator._replay.elastic import ElasticProgress, in_parts
from giveway_simulator._replay.hardware import Splitter
from giveway_simulator._replay.job import JobProgress
from giveway_simulator._replay.saves import Saves

LARGEST_SHIFT = 60


def arrivals_of(jobs: Sequence[Job], splitter: Splitter, scenario: Scenario) -> list[JobProgress]:
    """Return the jobs that fit the cluster, in order of submission after the seed's shifts."""
    shifts, unit, arrivals = random.Random(scenario.seed), next(iter(scenario.node)), []
    for job in jobs:
        request = splitter.request_for(job)
        if request is None:
            continue
        shift = shifts.uniform(0, LARGEST_SHIFT) if scenario.seed else 0
        needs = splitter.needs_of(job) if job.needs else job.needs
        kind = JobProgress
        if scenario.elastic and _draw(job, "elastic") < scenario.elastic:
            request = in_parts(request, unit)
            kind = ElasticProgress if request.count > 1 else JobProgress
        saves = Saves() if scenario.saving and _draw(job, "saving") < scenario.saving else None
        arrivals.append(kind(job, request, needs, job.submitted + shift, saves))
    return sorted(arrivals, key=lambda each: each.submitted)


def _draw(job: Job, trait: str) -> float:
    """Return a number from 0 up to 1 that depends only on the job's id and the trait."""
    return random.Random(f"{trait} {job.id!r}").random()
