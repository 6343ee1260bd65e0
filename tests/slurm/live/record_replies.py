"""Records the replies that the tests in tests/slurm read: `python tests/slurm/live/record_replies.py`."""

from pathlib import Path

from slurm_cluster import BORROWER, LAB, PREFIX, Slurm

from giveway_slurm._objects.accounts import ASSOCIATION_FIELDS, QOS_FIELDS

RECORDED = Path(__file__).parents[1] / "recorded"
JSON = "--json=v0.0.42"
RUNNING = {
    "plain": "--gres=gpu:a100:2 --time=30",
    "pair": "--nodes=2 --gres=gpu:2 --constraint=ib --partition=half",
    "array": "--array=1-2 --gres=gpu:v100:2 --mem=500",
    "whole": "--exclusive --gres=gpu:1 --nodelist=n2 --no-requeue",
    "small": "--gres=gpu:2 --nodelist=n1",
}
WAITING = {
    "node": "--gres=gpu:4",
    "typed": "--nodes=2 --gres=gpu:a100:4 --time=10",
    "halves": "--nodes=2 --gres=gpu:2",
    "per-job": "--gpus=4 --mem-per-gpu=200 --cpus-per-gpu=2",
    "spread": "--gpus=8",
    "per-task": "--nodes=2 --ntasks-per-node=2 --gpus-per-task=2 --cpus-per-task=2",
    "tasks": "--ntasks=31",
    "range": "--nodes=1-3 --gres=gpu:4",
    "exclusive": "--exclusive --gres=gpu:1 --partition=main,half",
    "half": "--gres=gpu:1 --partition=half",
    "feature": "--constraint=fast&ib --gres=gpu:4 --mem=0",
    "named": "--nodelist=n3 --gpus-per-node=v100:1",
    "excluding": "--exclude=n[1-3] --gres=gpu:1",
    "partly-named": "--nodes=2 --nodelist=n3 --gres=gpu:1",
    "counted": "--nodes=2 --constraint=[fast*1&ib*1] --gres=gpu:1",
    "held": "--hold --gres=gpu:4",
    "after": "--dependency=afterok:{plain} --gres=gpu:4",
    "later": "--begin=now+1hour --gres=gpu:4",
    "capped": "--account=capped --gres=gpu:4",
    "qos": "--qos=small --gres=gpu:4",
    "throttled": "--array=1-9:2%2 --gres=gpu:4",
    "mixed": "--gres=gpu:4 : --gres=gpu:4",
}
REPLIES = {
    "jobs.json": f"squeue --all --states=all {JSON}",
    "nodes.json": f"scontrol --all {JSON} show nodes",
    "partitions.json": f"scontrol --all {JSON} show partitions",
    "reservations.json": f"scontrol --all {JSON} show reservations",
    "config.txt": "scontrol show config",
    "assoc.txt": f"sacctmgr -nP show assoc format={ASSOCIATION_FIELDS}",
    "qos.txt": f"sacctmgr -nP show qos format={QOS_FIELDS}",
}
RESERVATION = "Reservation=site Nodes=n4 StartTime=now+400days Duration=5 Users=root Flags=IGNORE_JOBS"


def main():
    RECORDED.mkdir(exist_ok=True)
    with Slurm() as slurm:

        def record(name, command):
            text = slurm.run("env", "SLURM_JSON=compact", *command.split())
            for local in slurm.folder.name, str(PREFIX), str(PREFIX).replace("/", "\\/"):
                text = text.replace(local, "slurm")
            (RECORDED / name).write_text(text, "utf-8")

        ids = {}
        for name, options in RUNNING.items():
            lingering = "trap '' TERM; sleep 3000"
            ids[name] = slurm.submit(BORROWER, f"--job-name={name}", *options.split(), script=lingering)
            slurm.wait_for("RUNNING", ids[name] + ("_2" if name == "array" else ""))
        for name, options in WAITING.items():
            slurm.submit(LAB, f"--job-name={name}", *options.format(**ids).split())
        slurm.run("scontrol", "create", "reservation", *RESERVATION.split())
        for name, command in REPLIES.items():
            record(name, command)
        slurm.run("scontrol", "requeue", ids["plain"])
        record("exiting.json", f"scontrol {JSON} show job {ids['plain']}")


if __name__ == "__main__":
    main()
