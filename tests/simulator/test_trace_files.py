"""Tables as people save, name and join them."""

import itertools
import unicodedata

import pytest

from giveway import InputError
from trace_support import guesses, load, times

HEADER = "id,submitted,duration,gpu,queue\n"
FIRST, SECOND, THIRD = "a,0,60,8,équipe\n", "b,5,30,1,Müller €\n", "c,9,10,2,équipe\n"
TABLE = HEADER + FIRST + SECOND + THIRD


@pytest.mark.parametrize(
    "content",
    [
        *(TABLE.encode(encoding) for encoding in ("utf-8-sig", "utf-32", "cp1252")),
        *(("\ufeff" + TABLE.replace("\n", "\r\n")).encode(each) for each in ("utf-16-le", "utf-16-be")),
        unicodedata.normalize("NFD", TABLE),
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace(",", "|"),
        TABLE.replace(",", ", ").replace("équipe", '"équipe"'),
        TABLE.replace("Müller €", '"Müller €"').replace(",", "   "),
        "# " + TABLE,
        "```csv\n" + TABLE + "```\n",
        "Jobs by id and user\n\n" + TABLE,
        HEADER + FIRST + "\ufeff" + HEADER + SECOND + THIRD,
        HEADER + FIRST.strip() + "\ufeff" + HEADER.upper() + SECOND + THIRD,
        (HEADER + FIRST).encode("utf-16") + (HEADER + SECOND + THIRD).encode("utf-16"),
        "January\n" + HEADER + FIRST + "February,,,,\n\n" + HEADER + SECOND + THIRD,
        HEADER + FIRST + SECOND + "queue,gpu,duration,submitted,id,note\néquipe,2,10,9,c,x\n",
    ],
)
def test_the_same_jobs_however_the_file_was_saved_or_joined(tmp_path, content):
    assert load(tmp_path, content) == load(tmp_path, TABLE)


def test_a_table_without_a_header_is_named_with_columns(tmp_path):
    assert load(tmp_path, FIRST + SECOND + THIRD, columns=HEADER.strip()) == load(tmp_path, TABLE)


def test_a_job_in_two_dumps_counts_once(tmp_path):
    workload = load(tmp_path, HEADER + FIRST + SECOND.replace("30", "3") + HEADER + SECOND + THIRD)
    assert workload.jobs == load(tmp_path, TABLE).jobs
    assert workload.dropped == {"repeats a job of another dump": 1}


def test_equal_rows_without_ids_are_kept_and_mentioned(tmp_path):
    workload = load(tmp_path, "submitted,duration,gpu\n0,5,1\n" * 2)
    assert len(workload.jobs) == 2
    assert "earlier dump (1)" in guesses(workload)


def test_a_dump_that_lacks_a_column_in_use_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 3: begins a dump without the column 'gpu'"):
        load(tmp_path, HEADER + FIRST + "id,submitted,duration,queue\nb,5,30,x\n")


def test_known_names_mix_freely(tmp_path):
    names = [
        ("timestamp", "submit_time", "Submit", "creationTime"),
        ("duration", "Elapsed", "Run time (s)"),
        ("num_gpus", "gpu_num", "gpu_request", "GPUs"),
        ("vc", "Account", "team"),
    ]
    for header in itertools.product(*names):
        last = load(tmp_path, ",".join(header) + "\n0,5,1,a\n3,7,2,b\n").jobs[-1]
        assert (last.submitted, last.duration, last.size, last.queue) == (3, 7, {"gpu": 2}, "root.b"), header


def test_a_name_may_end_in_its_unit(tmp_path):
    content = "submit_ms,Duration [min],cpu_milli,mem_gb,wait_h\n0,1,500,1,1\n2500,2,1500,0.5,2\n"
    workload = load(tmp_path, content, node={"cpu": 4, "memory": 4096}, columns="estimate=wait_h")
    last = workload.jobs[-1]
    assert (last.submitted, last.duration, last.estimate) == (2.5, 120, 7200)
    assert (last.size, guesses(workload)) == ({"cpu": 2, "memory": 512}, "")


def test_the_choice_between_two_names_is_printed(tmp_path):
    workload = load(tmp_path, "timestamp,submitted,duration,gpu\n7,0,5,1\n8,3,5,1\n")
    assert times(workload) == [(0, 5), (3, 5)]
    assert "from submitted, not timestamp" in guesses(workload)


def test_a_number_names_one_owner_with_or_without_its_point(tmp_path):
    assert list(load(tmp_path, HEADER + "a,0,1,1,18\nb,0,1,1,18.0\n").queues()) == ["root.18"]


def test_estimates_needs_partitions_and_priorities(tmp_path):
    content = (
        "submitted,duration,gpu,time_limit,gpu_spec,partition,priority,arch\n"
        "0,5,1,1 day 02:00:00,V100M16|V100M32,big,high,arm\n1,5,1,UNLIMITED,nan,,-4,\n2,5,1,0,T4,,,\n"
    )
    jobs = load(tmp_path, content, columns="needs.cpu-kind=arch").jobs
    assert [(job.estimate, job.needs, job.partition, job.priority) for job in jobs] == [
        (93600, {"gpu_model": ("V100M16", "V100M32"), "cpu-kind": ("arm",)}, "big", 1),
        (None, {}, "", -4),
        (None, {"gpu_model": ("T4",)}, "", 0),
    ]


def test_a_role_can_be_left_unread(tmp_path):
    content = "submitted,duration,gpu,priority\n0,5,1,urgent\n"
    with pytest.raises(InputError, match="line 2: priority is 'urgent'"):
        load(tmp_path, content)
    assert load(tmp_path, content, columns="priority=-").jobs[0].priority == 0


@pytest.mark.parametrize(("other", "priorities"), [("Spot", [1, 0]), ("batch", [0, 0])])
def test_high_priority_jobs_outrank_spot_ones(tmp_path, other, priorities):
    workload = load(
        tmp_path, f"submit_time,duration,gpu_request,gpu_model,job_type\n0,5,1,A10,HP\n1,5,1,,{other}\n"
    )
    assert [job.priority for job in workload.jobs] == priorities
    assert workload.jobs[0].needs == {"gpu_model": ("A10",)}
    assert ("no priority" in guesses(workload)) == (other == "batch")


@pytest.mark.parametrize(
    "content",
    [
        "submitted,duration,gpu\n0,60,8submitted,duration,gpu\n5,30,4",
        "JobID|Submit|ElapsedRaw|NCPUS\n1|0|60|8JobID|Submit|ElapsedRaw|NCPUS\n2|5|30|4",
        "submitted,duration,gpu\n0,60,8\nnote,submitted,duration,gpu\nb,5,30,4\n\x1a",
        "| submitted | duration | gpu |\n|---|--:|:-:|\n| 0 | 60 | 8 |\n| 5 | 30 | 4 |\n",
        " submitted | duration | gpu\n-----------+----------+-----\n 0 | 60 | 8\n 5 | 30 | 4\n(2 rows)\n",
        "+---+---+---+\n| submitted | duration | gpu |\n+---+---+---+\n| 0 | 60 | 8 |\n| 5 | 30 | 4 |\n"
        "+---+---+---+\n2 rows in set (0.00 sec)\n",
    ],
    ids=["no line end", "sacct with no line end", "copy", "markdown", "psql", "mysql"],
)
def test_what_tools_put_between_and_around_rows_is_no_job(tmp_path, content):
    assert times(load(tmp_path, content)) == [(0, 60), (5, 30)]
