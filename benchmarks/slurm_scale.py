"""Times a round on a large Slurm cluster: `python benchmarks/slurm_scale.py [NODES [JOBS]]`.

The replies are copies of the recorded nodes and jobs in tests/slurm, and stand-ins for Slurm's commands print
them. So the figures cover reading, deciding, the record and the journal, and not the time that Slurm takes.
"""

import json
import os
import random
import resource
import sys
import tempfile
import textwrap
import time
from pathlib import Path

from giveway_controller import Journal
from giveway_slurm import Options
from giveway_slurm._controller.host import SlurmHost

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "slurm"))
from slurm_replies import COMMAND, RECORDED, number, recorded

ACCOUNTS = 50
WAITING = ["node", "typed", "halves", "per-job", "spread", "per-task", "exclusive", "half", "feature", "held"]


def nodes_of(count):
    samples = recorded("nodes")["nodes"]
    return ({**samples[index % 4], "name": f"n{index}"} for index in range(count))


def jobs_of(nodes, count, now):
    """Half of the accounts have every GPU, each in a job of its own. All of them have jobs that wait."""
    samples, chance = {job["name"]: job for job in recorded("jobs")["jobs"]}, random.Random(1)
    running = samples["plain"]
    for index in range(count):
        if index < 4 * nodes:
            node, kind = f"n{index // 4}", "a100" if index // 4 % 4 < 2 else "v100"
            running["job_resources"]["nodes"]["allocation"][0]["name"] = node
            job = {**running, "nodes": node, "gres_detail": [f"gpu:{kind}:1(IDX:{index % 4})"]}
            job["start_time"] = number(now - chance.randrange(36_000))
            account = chance.randrange(ACCOUNTS // 2)
        else:
            job = {**samples[chance.choice(WAITING)], "eligible_time": number(now - 60)}
            job["memory_per_cpu"] = number(chance.randrange(100, 900, 50))
            account = chance.randrange(ACCOUNTS)
        yield {**job, "job_id": index + 1, "account": f"a{account}", "user_name": f"u{index % 500}"}


def write_reply(path, items):
    outside = {key: recorded("reservations")[key] for key in ("meta", "errors")}
    with path.open("w") as file:
        file.write(f'{json.dumps(outside)[:-1]}, "{path.stem}": [')
        for index, item in enumerate(items):
            # It is indented as Slurm does it, which makes it half as long again.
            file.write(("," if index else "") + textwrap.indent(json.dumps(item, indent=2), "    "))
        file.write("]}")


def write_cluster(folder, nodes, jobs):
    for name in "squeue", "scontrol", "sacctmgr":
        (folder / name).write_text(COMMAND)
        (folder / name).chmod(0o755)
    for name in "config.txt", "qos.txt", "partitions.json":
        (folder / name).write_bytes((RECORDED / name).read_bytes())
    (folder / "assoc.txt").write_text(
        "".join(f"{n}|a{n}||root|1|gres/gpu={nodes}|||\n" for n in range(ACCOUNTS))
    )
    write_reply(folder / "reservations.json", [])
    write_reply(folder / "nodes.json", nodes_of(nodes))
    write_reply(folder / "jobs.json", jobs_of(nodes, jobs, time.time()))


def write_round(journal, plan, now):
    killing = [victim for action in plan.actions for victim in action.kills]
    given = {"killing": killing, "refusals": plan.refusals, "shown": plan.shown}
    journal.write(now, plan.cluster, plan.engine, plan.state, plan.decision, enforcing=True, **given)
    if journal.fault:
        sys.exit(journal.fault)


def main(nodes=1000, jobs=20_000):
    with tempfile.TemporaryDirectory() as scratch:
        write_cluster(Path(scratch), nodes, jobs)
        print(f"{nodes} nodes, {jobs} jobs, {Path(scratch, 'jobs.json').stat().st_size >> 20} MiB of JSON")
        os.environ["PATH"] = f"{scratch}{os.pathsep}{os.environ['PATH']}"
        host, record = SlurmHost(Options(enforce=True)), None
        journal = Journal(Path(scratch, "journal"))
        host.adopt(
            {"dimensions": ["gpu"], "plugins": {"fair": {}, "leastloss": {}}, "queues": {"root.*": {}}}
        )
        for name, later in ("warning", 0), ("waiting", 5), ("killing", 20), ("near the hourly cap", 21):
            if record and name.endswith("cap"):
                record.evictions |= {
                    f"earlier-{n}": time.time() for n in range(198 - len(record.evictions) - record.warned)
                }

            began = time.process_time()
            while (view := host.observe()) is None:
                time.sleep(0.1)
            read = time.process_time()
            now = time.time() + later
            plan = host.plan(view, record, now)
            record = plan.record
            record.untold.clear()  # as if the warnings had been written
            record.to_json()
            plan.engine.queues(plan.cluster, now, plan.state)  # for the metrics
            write_round(journal, plan, now)
            ended = time.process_time()
            print(
                f"{name}: {ended - began:.2f} s of CPU, {read - began:.2f} s of it to read; "
                f"{len(plan.cluster.asking)} claimants, {len(plan.decision.victims)} victims, "
                f"{sum(len(action.kills) for action in plan.actions)} kills"
            )
        journal.close()
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
