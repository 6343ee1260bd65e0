"""Whatever fails or is cut short, nobody is killed twice and nothing stays reserved."""

from slurm_cluster import BORROWER, LAB, until

PAUSE = "touch paused; until [ -e go ]; do sleep .2; done"


def test_a_controller_that_is_killed_before_and_after_each_command_requeues_once(slurm, giveway):
    jobs = slurm.borrow("n1", "n1", "n2", "n2", "n3", "n3", "n4", "n4", gpus=2)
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
    jobs = slurm.borrow("n1", "n2", "n3", "n4")
    claimant = slurm.submit(LAB, "--exclusive", "--constraint=fast")
    giveway.enforce("--command-seconds=5", grace=4)
    giveway.wait_for("warned job")
    with slurm.without("slurmctld"):
        giveway.wait_for("nothing is done until the cluster is read again")
    slurm.wait_for("RUNNING", claimant)
    until(lambda: not slurm.traces())
    restarts = slurm.restarts(*jobs)
    assert sorted(restarts[:2]) == [0, 1] and restarts[2:] == [0, 0]


def test_a_lab_gets_its_guarantee_and_no_more_while_slurmdbd_is_down(slurm, giveway):
    jobs = slurm.borrow("n1", "n2", "n3", "n4")
    giveway.enforce()
    until(lambda: giveway.commands("squeue"))
    with slurm.without("slurmdbd"):
        claimants = [slurm.submit(LAB, "--gres=gpu:4") for _ in range(4)]
        slurm.wait_for("RUNNING", *claimants[:3])
        until(lambda: not slurm.traces())
        assert sorted(slurm.restarts(*jobs)) == [0, 1, 1, 1]


def test_a_job_that_ends_just_before_its_requeue_is_not_revived(slurm, giveway):
    slurm.borrow("n2", "n3", "n4")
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


def test_release_removes_what_a_dead_controller_left(slurm, giveway):
    jobs = slurm.borrow("n1", "n2", "n3", "n4")
    site = "Reservation=site Nodes=n4 StartTime=now+400days Duration=5 Users=root Flags=IGNORE_JOBS"
    slurm.run("scontrol", "create", "reservation", *site.split())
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


def test_reservations_that_run_out_unattended_harm_no_claimant(slurm, giveway):
    jobs = slurm.borrow("n1", "n2", "n3", "n4")
    running, waiting = (slurm.submit(LAB, "--gres=gpu:4", f"--nodelist={node}") for node in ("n1", "n2"))
    giveway.enforce(grace=3000)
    until(lambda: len(slurm.traces()) == 6)  # two reservations, two jobs that name them, and two warnings
    giveway.stop()
    slurm.run("scancel", jobs[0])
    slurm.wait_for("RUNNING", running)

    for name in slurm.reservations():
        slurm.run("scontrol", "update", f"Reservation={name}", "EndTime=now+2")
    until(lambda: not slurm.job(waiting)["resv_name"])  # Slurm looks every half minute
    slurm.run("scancel", jobs[1])
    slurm.wait_for("RUNNING", running, waiting)
