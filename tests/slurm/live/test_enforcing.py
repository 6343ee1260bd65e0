"""A lab that is guaranteed 12 of the 16 GPUs takes them back from a borrower."""

import json
import sys
import time

from slurm_cluster import BORROWER, LAB, until

AWKWARD = "a'b\" $(touch hit) `touch hit`; touch hit | x\nAccount=lab\n%s é"
PAUSE = "touch paused; until [ -e go ]; do sleep .2; done"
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


def borrow(slurm, *nodes, gpus=4):
    jobs = [slurm.submit(BORROWER, f"--gres=gpu:{gpus}", f"--nodelist={node}") for node in nodes]
    slurm.wait_for("RUNNING", *jobs)
    return jobs


def test_a_lab_gets_its_room_past_a_rival_from_the_jobs_that_saved_and_they_run_again(slurm, giveway):
    others = borrow(slurm, "n1", "n3", "n4")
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


def test_a_controller_that_is_killed_before_and_after_each_command_requeues_once(slurm, giveway):
    jobs = borrow(slurm, "n1", "n1", "n2", "n2", "n3", "n3", "n4", "n4", gpus=2)
    claimant = slurm.submit(LAB, "--nodes=2", "--gres=gpu:v100:2")
    for hook in "before", "after":
        once = f'mkdir "crash-{hook}-$(echo "$*" | sed "s/at=.*//" | cksum)" 2>/dev/null'
        (giveway.folder / hook).write_text(f"if {once}; then kill -9 $PPID; exit; fi\n")

    giveway.enforce(grace=5)
    slurm.wait_for("RUNNING", claimant)
    until(lambda: not slurm.traces())
    assert sorted(slurm.restarts(*jobs)) == [0, 0, 0, 0, 0, 0, 1, 1]
    assert len(giveway.commands("scontrol requeue")) == 2
    assert len(list(giveway.folder.glob("crash-after-*"))) >= 15
    slurm.run("scancel", claimant)
    slurm.wait_for("RUNNING", *jobs)


def test_nothing_is_lost_while_slurmctld_is_down(slurm, giveway):
    jobs = borrow(slurm, "n1", "n2", "n3", "n4")
    claimant = slurm.submit(LAB, "--exclusive", "--constraint=fast")
    giveway.enforce("--command-seconds=5", grace=4)
    giveway.wait_for("warned job")
    slurm.stop_controller()
    try:
        giveway.wait_for("nothing is done until the cluster is read again")
    finally:
        slurm.start_controller()
    slurm.wait_for("RUNNING", claimant)
    until(lambda: not slurm.traces())
    restarts = slurm.restarts(*jobs)
    assert sorted(restarts[:2]) == [0, 1] and restarts[2:] == [0, 0]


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


def test_a_heterogeneous_job_of_several_nodes_goes_whole_through_its_leader(slurm, giveway):
    borrow(slurm, "n4")
    mixed = slurm.submit(BORROWER, "--gres=gpu:v100:4", ":", "--nodes=2", "--gres=gpu:a100:4")
    slurm.wait_for("RUNNING", mixed)
    claimant = slurm.submit(LAB, "--gpus=a100:8")
    giveway.enforce()
    slurm.wait_for("RUNNING", claimant)
    assert giveway.commands("scontrol requeue") == [f"scontrol requeue Incomplete {mixed}"]


def test_a_job_that_ends_just_before_its_requeue_is_not_revived(slurm, giveway):
    borrow(slurm, "n2", "n3", "n4")
    victim = slurm.submit(BORROWER, "--gres=gpu:4", script="until [ -e finish ]; do sleep .2; done")
    slurm.wait_for("RUNNING", victim)
    claimant = slurm.submit(LAB, "--gres=gpu:4", "--nodelist=n1")
    (giveway.folder / "before").write_text(f'[ "$2" != requeue ] || {{ {PAUSE}; }}\n')

    giveway.enforce()
    until((giveway.folder / "paused").exists)
    (slurm.work / "finish").touch()
    slurm.wait_for("COMPLETED", victim)
    (giveway.folder / "go").touch()
    slurm.wait_for("RUNNING", claimant)
    until(lambda: not slurm.traces())
    assert giveway.commands("scontrol requeue") == [f"scontrol requeue Incomplete {victim}"]
    assert slurm.job(victim)["job_state"] == ["COMPLETED"]
    assert "requeued" not in giveway.log()


def test_a_job_that_uses_the_library_saves_and_goes_long_before_its_deadline(slurm, giveway):
    borrow(slurm, "n2", "n3", "n4")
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
    borrow(slurm, "n2", "n3", "n4")
    handler = "trap 'echo >> signalled' USR1; touch trapping; while :; do sleep 3000 & wait; done"
    asking = slurm.submit(BORROWER, "--gres=gpu:2", "--comment=giveway:signal=B:USR1", script=handler)
    (silent,) = borrow(slurm, "n1", gpus=2)
    until((slurm.work / "trapping").exists)
    claimant = slurm.submit(LAB, "--gres=gpu:4", "--nodelist=n1")

    giveway.enforce(grace=3000)
    until(lambda: (slurm.work / "signalled").exists() and len(slurm.traces()) == 2)
    slurm.run("scancel", claimant)
    until(lambda: not slurm.traces())
    assert giveway.commands("scancel") == [f"scancel --signal=USR1 --batch {asking}"]
    slurm.wait_for("RUNNING", asking, silent)


def test_a_user_without_privilege_can_look_and_observe_but_not_enforce(slurm, giveway):
    jobs = borrow(slurm, "n1", "n2", "n3", "n4")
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


def test_release_removes_what_a_dead_controller_left(slurm, giveway):
    jobs = borrow(slurm, "n1", "n2", "n3", "n4")
    slurm.run(
        "scontrol",
        "create",
        "reservation",
        "Reservation=site",
        "Nodes=n4",
        "StartTime=now+400days",
        "Duration=5",
        "Users=root",
        "Flags=IGNORE_JOBS",
    )
    claimant = slurm.submit(LAB, "--nodes=2", "--gres=gpu:a100:4")
    (giveway.folder / "before").write_text(f'[ "$2" != requeue ] || mkdir first || {{ {PAUSE}; exit; }}\n')
    giveway.enforce()
    until((giveway.folder / "paused").exists)
    assert "a controller still uses it" in giveway.call("slurm", "release", "--state=state").stderr
    giveway.stop()
    (giveway.folder / "go").touch()
    slurm.wait_for("PENDING", jobs[slurm.restarts(*jobs).index(1)])
    assert f"giveway-{claimant}" in slurm.traces()

    done = giveway.call("slurm", "release", "--state=state")
    assert done.returncode == 0, done.stderr
    assert slurm.traces() == [] and list(slurm.reservations()) == ["site"]
    assert not (giveway.folder / "state/state.json").exists()
    slurm.run("scancel", claimant)
    slurm.wait_for("RUNNING", *jobs)
