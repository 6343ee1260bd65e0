"""Stand-ins for Slurm's commands, which give the replies that live/record_replies.py has recorded.

The borrower, in the account `batch`, has all 16 GPUs:

    n1  plain (2), small (2)        n3  pair (2), a task of array (2)
    n2  whole (4, no requeue)       n4  pair (2), a task of array (2)

Every other job waits, and is the lab's. A test keeps only those that it names.
"""

import json
import os
import re
from pathlib import Path

from giveway_slurm import Options, take_snapshot

RECORDED = Path(__file__).parent / "recorded"
COMMAND = """#!/bin/sh
cd "$(dirname "$0")"
set -- "$(basename "$0")" "$@"
[ ! -e before ] || . ./before
case "$*" in
    squeue* | *"show job"*) cat jobs.json ;;
    *"show nodes" | *"show partitions" | *"show reservations") for last; do :; done; cat "$last.json" ;;
    *"show config") cat config.txt ;;
    sacctmgr*) cat "$5.txt" ;;
    *) printf '%s\\n' "$*" >> changes; [ ! -e after ] || . ./after ;;
esac
"""


def number(value):
    return {"set": True, "infinite": False, "number": int(value)}


def recorded(name):
    return json.loads((RECORDED / f"{name}.json").read_text("utf-8"))


class Replies:
    """Change `jobs`, `nodes`, `partitions`, `reservations` and `texts`, and then `write` them."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        for name in "squeue", "scontrol", "sacctmgr", "scancel":
            (folder / name).write_text(COMMAND)
            (folder / name).chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
        self.outside = {key: recorded("reservations")[key] for key in ("meta", "errors")}
        self._all = sorted(recorded("jobs")["jobs"], key=lambda job: job["job_id"])
        self.jobs = [job for job in self._all if job["job_state"] == ["RUNNING"]]
        self.nodes = recorded("nodes")["nodes"]
        self.partitions = recorded("partitions")["partitions"]
        self.reservations = []
        self.texts = {path.name: path.read_text("utf-8") for path in RECORDED.glob("*.txt")}
        self.now = max(job["submit_time"]["number"] for job in self._all) + 600
        monkeypatch.setattr("time.time", lambda: self.now)

    def job(self, name):
        return next(job for job in self._all if job["name"] == name)

    def id(self, name):
        return str(self.job(name)["job_id"])

    def submit(self, name, **fields):
        """Add one of the recorded jobs that wait, and return its id."""
        self.jobs += [job for job in self._all if job["name"] == name]
        self.job(name).update(fields)
        return self.id(name)

    def reserve(self, name, nodes, start=0, end=600):
        times = {"start_time": number(self.now + start), "end_time": number(self.now + end)}
        site = recorded("reservations")["reservations"][0]
        self.reservations.append({**site, "name": name, "node_list": nodes, **times})

    def configure(self, name, value):
        self.texts["config.txt"] += f"\n{name} = {value}\n"

    def hook(self, when, script):
        """Run a script `before` each command or `after` each change. It gets the command's words."""
        (self.folder / when).write_text(script + "\n")

    def write(self):
        for kind in "jobs", "nodes", "partitions", "reservations":
            (self.folder / f"{kind}.json").write_text(json.dumps({kind: getattr(self, kind), **self.outside}))
        for name, text in self.texts.items():
            (self.folder / name).write_text(text, "utf-8")

    def changes(self):
        """Return the commands since the last call that would have changed the cluster."""
        path = self.folder / "changes"
        lines = path.read_text().splitlines() if path.exists() else []
        path.unlink(missing_ok=True)
        return lines

    def follow(self, change):
        """Let the replies show a change to a reservation or a warning, as Slurm would."""
        if found := re.match(r"scontrol update JobId=(\d+) (AdminComment|Reservation)=(.*)", change):
            job = next(job for job in self.jobs if str(job["job_id"]) == found[1])
            job["admin_comment" if found[2] == "AdminComment" else "resv_name"] = found[3]
        elif found := re.match(r"scontrol [a-z ]+ Reservation=(\S+)(?: Nodes=(\S+))?", change):
            self.reservations = [each for each in self.reservations if each["name"] != found[1]]
            if found[2]:
                self.reserve(found[1], found[2])

    def capture(self, engine=None, **options):
        self.write()
        return take_snapshot(Options(**options), engine=engine)

    def app(self, name):
        return self.capture().snapshot.cluster.apps[name]
