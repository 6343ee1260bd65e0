"""Replay job traces through giveway, and compare policies."""

from giveway_simulator._model import Job, Kill, Run, Scenario, Stay
from giveway_simulator._policies import Candidate, fit_policy, with_queues_of
from giveway_simulator._replay import replay
from giveway_simulator._report import write_report, write_runs
from giveway_simulator._summary import Figures, Result
from giveway_simulator._sweep import sweep
from giveway_simulator._workload import Workload, load_workload

__all__ = [
    "Candidate",
    "Figures",
    "Job",
    "Kill",
    "Result",
    "Run",
    "Scenario",
    "Stay",
    "Workload",
    "fit_policy",
    "load_workload",
    "replay",
    "sweep",
    "with_queues_of",
    "write_report",
    "write_runs",
]
