"""The logs of Slurm, the Parallel Workloads Archive and Hadoop, as they really come."""

import json

import pytest

from giveway import InputError
from trace_support import guesses, load, times

FIELDS = ["JobID", "JobName", "Account", "Submit", "Elapsed", "State", "AllocTRES"]
JOBS = [
    ["1", "modèle à", "phys", "2024-01-01T00:00:00", "01:00:00", "CANCELLED+", "cpu=4,gres/gpu=2"],
    ["1.0", "step", "phys", "2024-01-01T00:00:00", "01:00:00", "COMPLETED", "cpu=4,gres/gpu=2"],
    ["2", "", "chem", "2024-01-01T00:01:00", "00:10:00", "COMPLETED", "cpu=1,gres/gpu=1"],
]


def bars(fields, rows):
    return "".join("|".join(row) + "\n" for row in [fields, *rows])


def padded(fields, rows, width=19, encoding="utf-8"):
    lines = [fields, ["-" * width] * len(fields), *rows]
    return b"".join(b" ".join(cell.encode(encoding).rjust(width) for cell in line) + b" \n" for line in lines)


def one_job(tmp_path, **fields):
    fields = {"JobID": "1", "Submit": "2024-01-01T00:00:00", "Elapsed": "01:00:00", "NCPUS": "1", **fields}
    return load(tmp_path, bars(fields, [fields.values()]))


@pytest.mark.parametrize(
    "content",
    [
        padded(FIELDS, JOBS),
        padded(FIELDS, JOBS, encoding="cp1252"),
        b"$ sacct -a\n" + padded(FIELDS, JOBS[:2]) + b"\n" + padded(FIELDS, JOBS[2:], 30),
        "January\n\n" + bars(FIELDS, JOBS).replace("JobID|JobName", "JOBID|JOBNAME"),
        bars(FIELDS, JOBS[:2]) + "\ufeff" + bars(FIELDS[::-1], [JOBS[2][::-1]]).replace("\n", "|\n"),
        bars(FIELDS, JOBS).replace("modèle à", '"a|b||'),
    ],
    ids=["padded", "padded by characters", "padded and joined", "title", "joined", "bars in a name"],
)
def test_sacct_in_any_form(tmp_path, content):
    workload = load(tmp_path, content)
    assert workload == load(tmp_path, bars(FIELDS, JOBS))
    assert (times(workload), workload.dropped) == ([(0, 3600), (60, 600)], {"a step of a job": 1})


@pytest.mark.parametrize(("whole", "cut"), [(b"gres/gpu=1", b"gres/gpum+"), (b"chem", b"che+")])
def test_a_needed_value_that_is_cut_short_is_refused(tmp_path, whole, cut):
    with pytest.raises(InputError, match=r"line 5: .*cut short.*--parsable2"):
        load(tmp_path, padded(FIELDS, JOBS).replace(whole, cut))


def test_other_values_that_are_cut_short_are_mentioned(tmp_path):
    workload = load(tmp_path, padded([*FIELDS, "User", "Timelimit"], [[*JOBS[0], "alexandr+", "Partition+"]]))
    assert (
        guesses(workload) == "Values of User that are cut short, such as 'alexandr+', are taken as they are."
    )


def test_a_line_that_is_out_of_line_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 5: does not line up"):
        load(tmp_path, padded(FIELDS, JOBS).replace(b"chem", b"chemistry"))


@pytest.mark.parametrize("early", ["RUNNING", "COMPLETED"])
def test_dumps_that_overlap(tmp_path, early):
    first = [*JOBS[2][:4], "00:03:00", early, JOBS[2][6]]
    workload = load(tmp_path, bars(FIELDS, [JOBS[0], first]) + bars(FIELDS, JOBS[2:]))
    assert (times(workload), workload.dropped) == (
        [(0, 3600), (60, 600)],
        {"repeats a job of another dump": 1},
    )


def test_steps_are_known_without_ids(tmp_path):
    rows = [[user, "2024-01-01T00:00:00", "01:00:00", "2"] for user in ("ann", "")]
    assert load(tmp_path, bars(["User", "Submit", "Elapsed", "NCPUS"], rows)).dropped == {
        "a step of a job": 1
    }


def test_the_shapes_of_other_fields_place_spare_bars(tmp_path):
    workload = one_job(
        tmp_path, JobName="a|b", State="FAILED", Account="phys", NNodes="1", Constraints="x|y|z"
    )
    assert (workload.jobs[0].queue, guesses(workload)) == ("root.phys", "")


def test_other_lines_place_spare_bars_or_nothing_does(tmp_path):
    fields = ["JobID", "Submit", "Elapsed", "NCPUS", "JobName", "Account", "Constraints"]
    start = ["2024-01-01T00:00:00", "01:00:00", "1", "train", "phys"]
    rows = [["1", *start, "a100|h100"], ["2", *start, "a100"]]
    workload = load(tmp_path, bars(fields, rows), columns="needs.model=Constraints")
    assert (workload.jobs[0].queue, workload.jobs[0].needs) == ("root.phys", {"model": ("a100", "h100")})
    assert "line 2" in guesses(workload)
    with pytest.raises(InputError, match=r"line 2: .*inside JobName or Constraints"):
        load(tmp_path, bars(fields, rows[:1]))


@pytest.mark.parametrize(
    ("fields", "gpus", "said"),
    [
        ({"AllocGRES": "gpu:4"}, 4, ""),
        ({"AllocGRES": "7696487:2,mic:9"}, 2, ""),
        ({"AllocGRES": "gpu:a100:2(IDX:0,3),gpu:v100:1"}, 3, ""),
        ({"AllocGRES": "", "ReqGRES": "gpu", "NNodes": "1"}, 1, ""),
        ({"ReqGRES": "PER_NODE:gpu:4", "NNodes": "2"}, 8, ""),
        ({"ReqGRES": "gpu:4", "NNodes": "2"}, 4, "the whole job"),
        ({"GRES": "gres/gpu:a100", "NNodes": "2"}, 2, "each of a job's nodes"),
        ({"ReqGRES": "gpu:4", "AllocTRES": "cpu=1,gres/gpu=8"}, 8, ""),
        ({"AllocGRES": "gpu:4", "AllocTRES": "cpu=1,node=2"}, 4, ""),
    ],
)
def test_gpus_in_generic_resources(tmp_path, fields, gpus, said):
    workload = one_job(tmp_path, **fields)
    assert workload.jobs[0].size == {"gpu": gpus}
    assert said in guesses(workload) if said else not guesses(workload)


@pytest.mark.parametrize("gres", ["PER_TASK:gpu:1", "gpu:a100:many"])
def test_gpus_that_cannot_be_counted_are_refused(tmp_path, gres):
    with pytest.raises(InputError, match="line 2: ReqGRES is"):
        one_job(tmp_path, ReqGRES=gres)


@pytest.mark.parametrize(
    ("fields", "estimate"),
    [
        ({"Timelimit": "1-00:00:00"}, 86400),
        ({"Timelimit": "30:00"}, 1800),
        ({"TimelimitRaw": "90"}, 5400),
        ({"Timelimit": "UNLIMITED"}, None),
        ({"TimelimitRaw": "Partition_Limit"}, None),
        ({"TimelimitRaw": "4294967295"}, None),
    ],
)
def test_slurms_limit_partition_and_priority(tmp_path, fields, estimate):
    (job,) = one_job(tmp_path, Partition="gpu", Priority="1200", **fields).jobs
    assert (job.estimate, job.partition, job.priority) == (estimate, "gpu", 1200)


def swf(job, submit, run, status=1, requested=-1):
    return f"{job} {submit} 0 {run} 4 -1 -1 4 {requested} -1 {status} 1 1 -1 3 2 -1 -1\n"


def test_swf_declares_run_times_but_no_priority_or_partition(tmp_path):
    jobs = load(tmp_path, "My log\n" + swf(1, 0, 5, requested=60) + swf(2, 0, 5)).jobs
    assert [(job.estimate, job.priority, job.partition) for job in jobs] == [(60, 0, ""), (None, 0, "")]


@pytest.mark.parametrize("summary", ["", swf(1, 0, 1000)])
def test_a_job_that_ran_in_parts_is_one_job(tmp_path, summary):
    workload = load(tmp_path, summary + swf(1, 0, 600, 2) + swf(2, 7, 9) + swf(1, -1, 400, 3))
    assert times(workload) == [(0, 1000), (7, 9)]
    assert workload.dropped == {"a part of a job's run": 2 if summary else 1}


def test_joined_swf_logs_count_from_their_own_starts(tmp_path):
    first = "; UnixStartTime: 1000000000\n" + swf(1, 0, 5)
    assert times(load(tmp_path, first * 2 + "; UnixStartTime: 1000000100\n" + swf(1, 2, 7))) == [
        (0, 5),
        (102, 7),
    ]


def test_rumens_priorities_and_repeats(tmp_path):
    task = {"attempts": [{"startTime": 2000, "finishTime": 9000}]}
    words = ("VERY_LOW", "NORMAL", "HIGH", "HIGH")
    jobs = [{"jobID": word, "priority": word, "submitTime": 1000, "mapTasks": [task]} for word in words]
    assert [job.priority for job in load(tmp_path, json.dumps(jobs)).jobs] == [-2, 0, 1]


def test_steps_are_known_among_other_names(tmp_path):
    workload = load(
        tmp_path, "JobID,submit_time,duration,gpus\n1,0,5,1\n1.batch,0,5,1\n1.0,0,5,1\n2.server,0,5,1\n"
    )
    assert [job.id for job in workload.jobs] == ["1", "2.server"]


def test_an_invalid_run_time_is_none(tmp_path):
    invalid = [*JOBS[2][:4], "INVALID", *JOBS[2][5:]]
    assert load(tmp_path, bars(FIELDS, [JOBS[0], invalid])).dropped == {"no run time": 1}


def test_json_below_a_comment_with_times_that_may_be_seconds(tmp_path):
    job = {"job.start.ms": 1507590000, "job.tasks": [{"container.duration.ms": 4000}]}
    workload = load(tmp_path, "// One job\n" + json.dumps(job))
    assert times(workload) == [(0, 4)]
    assert "not in seconds since 1970" in guesses(workload)
