"""Replay job traces through giveway, and compare policies.

`load_workload` reads a trace, `fit_policy` matches a policy's queues to it, `sweep` replays it under each
policy and seed, and `write_report` and `write_runs` write the results.

Each part imports only from those below it:

    _sweep         many replays, here or on an executor
    _report/       report.html and runs.csv
    _results/      from one replay to its figures, and to the details that the report needs
    _replay/       one replay: the simulated host that calls the engine
    _workload/     from a trace to jobs, nodes and queues
    _traces/       reading each trace format as a table, and the table as records
    _policy        from a policy to its engine
    _model, _text  the values that a replay takes and gives; formatting

Start reading at `_replay/loop.py`. A new trace format is one module in `_traces/`, called from `read_trace`.
"""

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
