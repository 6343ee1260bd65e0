"""The state of every release's Slurm controller opens whole. Never edit a sample: add a folder."""

import json
import shutil
from pathlib import Path

from giveway_slurm import Options, release
from giveway_slurm._client.store import Store
from slurm_replies import Replies, number

FIRST = Path(__file__).parent / "slurm-1"


def test_nothing_of_it_is_lost():
    record, old = Store(FIRST).load(), json.loads((FIRST / "state.json").read_bytes())
    new = json.loads(record.to_json())
    assert {name: new[name] for name in old} == {**old, "version": new["version"]}
    assert record.state() is not None


def test_a_release_lifts_the_delay_of_the_job_that_it_requeued(tmp_path, monkeypatch):
    replies = Replies(tmp_path / "bin", monkeypatch)
    replies.jobs = []
    replies.submit("later", job_id=2, eligible_time=number(replies.now + 100))
    replies.write()
    assert list(release(Options(state=shutil.copytree(FIRST, tmp_path / "state")))) == [
        ("the delay of job 2", None)
    ]
    assert replies.changes() == ["scontrol update JobId=2 StartTime=now"]
