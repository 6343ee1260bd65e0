"""A lab that is guaranteed 12 of the 16 GPUs takes them back from a borrower."""

import json
import subprocess
import sys
import time

from slurm_cluster import BORROWER, LAB, until

AWKWARD = "a'b\" $(touch hit) `touch hit`; touch hit | x\nAccount=lab\n%s é"
TRAINING = """
import pathlib, time
from giveway_job import Job
job = Job()
while not job.warned():
    time.sleep(0.2)
job.saved()
pathlib.Path("saved").write_text(str(job.deadline()))
while job.warned():
    job.ready()
    time.sleep(0.2)
"""


def test_a_lab_gets_its_room_past_a_rival_from_the_jobs_that_saved_and_they_run_again(slurm, giveway):
    others = slurm.borrow("n1", "n3", "n4")
    # The second exits only when told, so half of the node is idle for a while.
    slow = "trap 'until [ -e may-exit ]; do sleep .2; done; exit' TERM; sleep 3000 & wait"
    savers = [
        slurm.submit(BORROWER, "--gres=gpu:2", "--nodelist=n2", f"--job-name={AWKWARD}", script=script)
        for script in ("sleep 3000", slow)
    ]
    slurm.wait_for("RUNNING", *savers)
    rival = slurm.submit(BORROWER, "--gres=gpu:2")
    slurm.run("scontrol", "update", f"job={rival}", "Priority=1000000")
    slurm.run("scontrol", "update", f"job={savers[0]}", f"AdminComment={AWKWARD}")
    until(lambda: time.time() > slurm.job(savers[1])["start_time"]["number"] + 3)
    for job in savers:
        comment = f"Comment={AWKWARD} giveway:checkpointed={time.time():.0f}"
        slurm.run("scontrol", "update", f"job={job}", comment, user=BORROWER)
    claimant = slurm.submit(LAB, "--gres=gpu:4", f"--job-name={AWKWARD}", f"--comment={AWKWARD}")

    giveway.enforce()
    slurm.wait_for("PENDING", savers[0])
    slurm.run("scontrol", "update", f"job={savers[0]}", "StartTime=now", user=BORROWER)  # an owner may
    until(lambda: "COMPLETING" in slurm.job(savers[1])["job_state"])
    assert slurm.reservations() == {f"giveway-{claimant}": "n2"}
    (slurm.work / "may-exit").touch()
    slurm.wait_for("RUNNING", claimant)
    until(lambda: not slurm.traces())
    assert slurm.job(rival)["job_state"] == ["PENDING"]
    assert slurm.job(savers[0])["admin_comment"] == AWKWARD

    slurm.run("scancel", rival, claimant)
    slurm.wait_for("RUNNING", *savers)
    assert slurm.restarts(*savers, *others) == [1, 1, 0, 0, 0]
    assert not giveway.commands("scancel")
    assert not (slurm.work / "hit").exists() and not (giveway.folder / "hit").exists()
    assert json.loads(giveway.call("report", "journal", "--json").stdout)["kills"] == 2


def test_the_room_of_a_job_that_leaves_by_itself_on_its_warning_goes_to_the_claimant(slurm, giveway):
    slurm.borrow("n1", "n2", "n3")
    leave = "scontrol requeue $SLURM_JOB_ID"
    script = f"trap '{leave}' USR1; touch may-signal; sleep 3000 & wait; sleep 3000"
    victim = slurm.submit(BORROWER, "--gres=gpu:4", "--comment=giveway:signal=B:USR1", script=script)
    until((slurm.work / "may-signal").exists)
    rival = slurm.submit(BORROWER, "--gres=gpu:1", "--partition=half")
    slurm.run("scontrol", "update", f"job={rival}", "Priority=1000000")
    claimant = slurm.submit(LAB, "--gres=gpu:4", "--nodelist=n4")

    giveway.enforce(grace=3000)
    until(lambda: any(slurm.job(name)["job_state"] == ["RUNNING"] for name in (claimant, rival)))
    assert slurm.job(rival)["job_state"] == ["PENDING"]
    until(lambda: not slurm.traces())
    assert slurm.restarts(victim) == [1] and not giveway.commands("scontrol requeue")


def test_only_one_task_of_an_array_goes_and_a_job_cannot_opt_out(slurm, giveway):
    stubborn = slurm.submit(BORROWER, "--gres=gpu:4", "--nodelist=n1", "--no-requeue")
    slurm.wait_for("RUNNING", stubborn)
    array = slurm.submit(BORROWER, "--gres=gpu:4", "--array=1-3")
    tasks = [f"{array}_{number}" for number in (1, 2, 3)]
    slurm.wait_for("RUNNING", *tasks)
    last = slurm.job(tasks[2])
    assert str(last["job_id"]) == array
    whole = slurm.submit(LAB, "--gres=gpu:4", f"--nodelist={last['nodes']}")
    halves = slurm.submit(LAB, "--gres=gpu:2", "--nodelist=n1", "--array=1-2")

    giveway.enforce()
    slurm.wait_for("RUNNING", whole, f"{halves}_1", f"{halves}_2")
    until(lambda: not slurm.traces())
    assert slurm.restarts(*tasks) == [0, 0, 1]
    assert slurm.job(stubborn)["job_state"] == ["CANCELLED"]


def test_an_interactive_job_is_cancelled_and_a_suspended_one_is_requeued(slurm, giveway):
    (suspended,) = slurm.borrow("n1")
    slurm.run("scontrol", "suspend", suspended)
    srun = slurm.command("srun", "--gres=gpu:4", "--nodelist=n2", "sleep", "3000", user=BORROWER)
    with subprocess.Popen(srun) as interactive:
        try:
            until(lambda: slurm.run("squeue", "--noheader", "--steps", "--nodelist=n2"))
            slurm.borrow("n3", "n4")
            claimant = slurm.submit(LAB, "--gpus=a100:8")
            giveway.enforce()
            slurm.wait_for("RUNNING", claimant)
            assert interactive.wait(100) != 0
        finally:
            interactive.kill()
    assert len(giveway.commands("scancel")) == 1 and slurm.restarts(suspended) == [1]


def test_a_heterogeneous_job_of_several_nodes_goes_whole_through_its_leader(slurm, giveway):
    slurm.borrow("n4")
    mixed = slurm.submit(BORROWER, "--gres=gpu:v100:4", ":", "--nodes=2", "--gres=gpu:a100:4")
    slurm.wait_for("RUNNING", mixed)
    claimant = slurm.submit(LAB, "--gpus=a100:8")
    giveway.enforce()
    slurm.wait_for("RUNNING", claimant)
    assert giveway.commands("scontrol requeue") == [f"scontrol requeue Incomplete {mixed}"]


def test_a_job_that_uses_the_library_saves_and_goes_long_before_its_deadline(slurm, giveway):
    slurm.borrow("n2", "n3", "n4")
    (slurm.work / "train.py").write_text(TRAINING)
    # As root, since another user may not be able to read the tests' Python.
    options = ["--account=batch", "--gres=gpu:4", "--array=7", f"--comment={AWKWARD}"]
    victim = slurm.submit("root", *options, script=f"GIVEWAY_POLL_SECONDS=1 {sys.executable} train.py") + "_7"
    slurm.wait_for("RUNNING", victim)
    claimant = slurm.submit(LAB, "--gres=gpu:4", "--nodelist=n1")

    giveway.enforce(grace=3000)
    slurm.wait_for("RUNNING", claimant)
    assert float((slurm.work / "saved").read_text()) > time.time() + 2000
    assert slurm.job(victim)["comment"].startswith(f"{AWKWARD} giveway:checkpointed=")


def test_only_a_job_that_asks_is_signalled_and_both_are_spared_when_the_claimant_leaves(slurm, giveway):
    slurm.borrow("n2", "n3", "n4")
    handler = "trap 'echo >> signalled' USR1; touch trapping; while :; do sleep 3000 & wait; done"
    asking = slurm.submit(BORROWER, "--gres=gpu:2", "--comment=giveway:signal=B:USR1", script=handler)
    (silent,) = slurm.borrow("n1", gpus=2)
    until((slurm.work / "trapping").exists)
    claimant = slurm.submit(LAB, "--gres=gpu:4", "--nodelist=n1")

    giveway.enforce(grace=3000)
    until(lambda: (slurm.work / "signalled").exists() and len(slurm.traces()) == 4)
    slurm.run("scancel", claimant)
    until(lambda: not slurm.traces())
    assert giveway.commands("scancel") == [f"scancel --signal=USR1 --batch {asking}"]
    slurm.wait_for("RUNNING", asking, silent)


def test_a_user_without_privilege_can_look_and_observe_but_not_enforce(slurm, giveway):
    jobs = slurm.borrow("n1", "n2", "n3", "n4")
    slurm.submit(LAB, "--gres=gpu:4", "--nodelist=n3")
    giveway.act_as(BORROWER)
    assert (
        giveway.call("slurm", "snapshot", "--out=state.json", "--derive-policy=shares.toml").returncode == 0
    )
    plan = json.loads(giveway.call("plan", "state.json", "--policy=shares.toml", "--json").stdout)
    assert [victim["container"] for victim in plan["victims"]] == [f"{jobs[2]}@n3"]

    giveway.start()
    giveway.wait_for(f"would requeue job {jobs[2]},")
    refusal = giveway.call(*giveway.arguments(), "--enforce", "--state=state")
    assert refusal.returncode == 2 and "games is not an Administrator" in refusal.stderr
    assert giveway.changes() == []
