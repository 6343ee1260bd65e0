"""`Job` in a made-up Slurm job, with a stand-in for scontrol."""

import json
import os
import subprocess
import sys

import pytest

SCONTROL = """#!/bin/sh
cd "$(dirname "$0")"
if [ "$1" = update ]; then printf '%s|' "$@" > draft; mv draft update; else cat jobs.json; fi
"""
# The library's threads never end, so each case has a process of its own.
PROGRAM = """
import os, time
from giveway_job import Job
job = Job()
while not job.warned():
    time.sleep(0.05)
job.ready()
while not os.path.exists("update"):
    time.sleep(0.05)
print(job.deadline())
"""


def run(folder, program, **variables):
    environment = {**os.environ, "PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", **variables}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("variables", "name"),
    [
        ({"SLURM_JOB_ID": "7"}, "7"),
        ({"SLURM_JOB_ID": "7", "SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "3"}, "7_3"),
    ],
)
def test_it_answers_its_own_warning_and_keeps_the_rest_of_its_comment(tmp_path, variables, name):
    (tmp_path / "scontrol").write_text(SCONTROL)
    (tmp_path / "scontrol").chmod(0o755)
    jobs = [
        {"job_id": 8, "admin_comment": "giveway:kill-at=1", "comment": ""},
        {"job_id": 7, "admin_comment": "site giveway:kill-at=50", "comment": "$(a)\nb giveway:ready=2"},
    ]
    (tmp_path / "jobs.json").write_text(json.dumps({"jobs": jobs}))
    assert run(tmp_path, PROGRAM, **variables).stdout == "50.0\n"
    assert (tmp_path / "update").read_text() == f"update|JobId={name}|Comment=$(a)\nb giveway:ready=50|"


@pytest.mark.parametrize(("seconds", "words"), [("1", "scontrol"), ("soon", "GIVEWAY_POLL_SECONDS")])
def test_a_fault_is_logged_and_not_raised(tmp_path, seconds, words):
    program = """
import logging, time
from giveway_job import Job
job, said = Job(), []
logging.getLogger("giveway_job").addFilter(said.append)
while not said:
    assert not job.warned()
    time.sleep(0.05)
print(said[0].getMessage())
"""
    variables = {"SLURM_JOB_ID": "7", "GIVEWAY_POLL_SECONDS": seconds, "PATH": str(tmp_path)}
    assert words in run(tmp_path, program, **variables).stdout
