"""Replay job traces through giveway, and compare policies."""

from giveway_simulator._model import Job, Kill, Replay, Scenario, Stay
from giveway_simulator._replay.loop import replay
from giveway_simulator._report.html import write_report
from giveway_simulator._report.runs_csv import write_runs
from giveway_simulator._results.summary import Figures, Result
from giveway_simulator._sweep import sweep
from giveway_simulator._workload.assumptions import Assumption
from giveway_simulator._workload.fit_policy import FittedPolicy, fit_policy
from giveway_simulator._workload.load import Workload, load_workload

__all__ = [
    "Assumption",
    "Figures",
    "FittedPolicy",
    "Job",
    "Kill",
    "Replay",
    "Result",
    "Scenario",
    "Stay",
    "Workload",
    "fit_policy",
    "load_workload",
    "replay",
    "sweep",
    "write_report",
    "write_runs",
]
