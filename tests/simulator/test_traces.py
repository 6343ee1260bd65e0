import gzip
import json

import pytest

from giveway import InputError
from giveway_simulator import Job, load_workload

PHILLY = """\
timestamp,duration,num_gpus,gpu_time,cluster
2017-10-09 07:01:55,66.5,1,66.5,aa
2017-10-09 06:00:00,2951.0,16,47216.0,bb
"""
PHILLY_JOBS = [(0, 2951, {"gpu": 16}, "root.bb"), (3715, 66.5, {"gpu": 1}, "root.aa")]
SACCT_FIELDS = "JobID,Account,User,Submit,Elapsed,State,AllocTRES,JobName"
SACCT = """\
1|phys|ann|2024-01-01T00:00:00|1-01:00:00|CANCELLED by 7|cpu=24,mem=1.5G,node=2,gres/gpu=2,gres/gpu:a=2|a|b
1.batch|phys||2024-01-01T00:00:00|1-01:00:00|CANCELLED|cpu=12,mem=1G,node=1|batch
2|chem|bo|2024-01-01T00:01:00|02:03|COMPLETED|cpu=12,mem=500M,node=1|x
3|chem|bo|2024-01-01T00:02:00|00:00:00|PENDING||x
4|chem|bo|2024-01-01T00:03:00|00:10:00|RUNNING|cpu=1,mem=1M,node=1|x
"""


@pytest.fixture
def load(tmp_path):
    def load(content, name="trace.txt", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_workload(path, **options)

    return load


def figures(workload):
    return [(job.submitted, job.duration, job.size, job.queue) for job in workload.jobs]


def swf(job, submit, run, processors, requested=-1, user=1, more=""):
    return f" {job} {submit} -1 {run} {processors} -1 -1 {requested} -1 -1 1 {user} 1 -1 -1 1 -1 -1 {more}\n"


@pytest.mark.parametrize(
    "content",
    [
        PHILLY,
        "\ufeff" + PHILLY.replace("\n", "\r\n"),
        PHILLY.replace("\n", "\r"),
        PHILLY.replace(",", "\t"),
        PHILLY.replace(",", ";").replace(".", ",").replace("2951", "2.951"),
        PHILLY.replace("66.5", '"66,5"'),
        PHILLY.replace("num_gpus", " Num GPUs ").replace("timestamp", "TIMESTAMP"),
        "Jobs, autumn; all\n,,,,\n# a comment\n" + PHILLY.replace("aa\n", "aa\n\n,,,,\n") + "Total,,17,,\n",
        PHILLY.replace("2017-10-09 0", "09.10.2017 "),
        PHILLY.replace("2017-10-09 07:01:55", "2017-10-09T09:01:55+02:00"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(load, content):
    assert figures(load(content)) == PHILLY_JOBS


def test_gzip(load):
    packed = gzip.compress(PHILLY.encode())
    assert figures(load(packed, "trace.csv.gz")) == PHILLY_JOBS
    with pytest.raises(InputError, match="cannot be read"):
        load(packed[:-9], "trace.csv.gz")


@pytest.mark.parametrize(
    ("content", "last"),
    [
        (
            "job_id,user,tenant,submit_time,num_chips,duration_s\n1,u,a,1000000,1,5\n2,u,b,3500000,2,7\n",
            (2.5, 7, {"gpu": 2}, "root.b"),
        ),
        (
            "job_id,user,vc,gpu_num,cpu_num,submit_time,duration,queue\n"
            "1,u,a,1,4,2020-05-01 00:00:00,5,0\n2,u,b,2,4,2020-05-01 00:01:00,7,99\n",
            (60, 7, {"gpu": 2}, "root.b"),
        ),
        (
            "name,cpu_milli,memory_mib,num_gpu,qos,creation_time,deletion_time,scheduled_time\n"
            "p,1000,1,0,LS,0,9,0\nq,2500,1,0,BE,10,50,20\nr,1000,1,0,BE,99,100,\n",
            (10, 30, {"cpu": 3}, "root.BE"),
        ),
        (
            "instance_sn,app_name,cpu_request,gpu_request,memory_request,creation_time,scheduled_time,"
            "deletion_time\ni,a,8,1,1.5,0,0,9\nj,b,8,2,1.5,5.0000000002,6,10\nk,b,8,1,1,,,7\nl,b,8,1,1,8,8,\n",
            (5, 4, {"gpu": 2}, "root.b"),
        ),
        (
            "job_name,organization,cpu_request,gpu_request,worker_num,submit_time,duration,job_type\n"
            "1,18,20,1,1,100,5,HP\n2,24,16,8,3,101,7,Spot\n",
            (1, 7, {"gpu": 24}, "root.24"),
        ),
        ("Submitted,Duration,GPUs,Queue\n0,5,1,a\n3,1:00:00,2,b\n", (3, 3600, {"gpu": 2}, "root.b")),
    ],
    ids=["helios slice", "helios", "alibaba pods", "alibaba dlrm", "alibaba spot", "named as roles"],
)
def test_columns_known_by_name(load, content, last):
    assert figures(load(content))[1:] == [last]


def test_a_mapping_fills_every_part_of_a_job(load):
    columns = "submitted=at:ms,ended=until:ms,tpu=chips,queue=team,user=who,priority=p,label.Kind=k,id=n"
    content = "n,at,until,chips,team,who,p,k\nx,1000,3500,4,red,ann,-2,spot\n"
    (job,) = load(content, columns=columns, node={"tpu": 4}).jobs
    assert job == Job(
        id="x",
        submitted=0,
        duration=2.5,
        size={"tpu": 4},
        queue="root.red",
        user="ann",
        priority=-2,
        labels={"Kind": "spot"},
    )


def test_day_numbers_need_their_unit(load):
    content = "submitted,duration,gpu\n43017.25,5,1\n43017.75,5,1\n"
    with pytest.raises(InputError, match="day numbers"):
        load(content)
    assert load(content, columns="submitted=submitted:d").jobs[1].submitted == 43200
    assert load(content, columns="submitted=submitted:s").jobs[1].submitted == 0.5


def test_dropped_rows_are_counted_with_why(load):
    workload = load("submitted,duration,gpu\n0,5,1\n1,5,1\n,5,1\n0,0,1\n0,,1\n0,5,0\n")
    assert len(workload.jobs) == 2
    assert workload.dropped == {"no submission time": 1, "no run time": 2, "asks for no gpu": 1}


def test_swf(load):
    workload = load("; MaxJobs: 9\n" + swf(1, 10, 60, 4) + swf(2, 15, 30, -1, 2, user=7) + swf(3, 20, -1, 1))
    assert figures(workload) == [(0, 60, {"cpu": 4}, "root.1"), (5, 30, {"cpu": 2}, "root.7")]
    assert workload.dropped == {"no run time": 1}


def test_swf_with_node_ids_and_queue_names(load):
    content = swf(1, 0, 60, 2, more="{5,5} q_2h 1:ppn=2") + swf(2, 0, 60, 3, more="{5,6,7} q_1d 3:ppn=1")
    workload = load(content, queue_by="queue")
    assert [job.queue for job in workload.jobs] == ["root.q_2h", "root.q_1d"]
    assert workload.node == {"cpu": 2}


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        (SACCT, SACCT_FIELDS),
        (SACCT_FIELDS.replace(",", "|") + "\n" + SACCT, None),
        ((SACCT_FIELDS.replace(",", "|") + "\n" + SACCT).replace("\n", "|\n"), None),
        (f"Jobs\n{SACCT_FIELDS.replace(',', ';')}\n" + SACCT.replace("a|b", "a").replace("|", ";"), None),
    ],
    ids=["named fields", "parsable2", "parsable", "through a spreadsheet"],
)
def test_sacct(load, content, columns):
    workload = load(content, columns=columns, node={"cpu": 12, "memory": 4096, "gpu": 2})
    assert figures(workload) == [
        (0, 90000, {"cpu": 24, "memory": 1536, "gpu": 2}, "root.phys"),
        (60, 123, {"cpu": 12, "memory": 500}, "root.chem"),
    ]
    assert workload.dropped == {"a step of a job": 1, "never started": 1, "not ended": 1}


def test_sls_job_is_as_wide_as_its_peak_and_keeps_its_work(load):
    tasks = [{"container.start.ms": at, "container.end.ms": at + 10_000} for at in (0, 5000, 20_000)]
    gang = {"count": 3, "container.duration.ms": "4000", "container.vcores": 2}
    objects = [
        {"num.nodes": 3},
        {"job.start.ms": 0, "job.queue.name": "a", "job.tasks": tasks},
        {"job.start.ms": 1500, "job.queue.name": "b", "job.count": 2, "job.tasks": [gang]},
    ]
    expected = [(0, 15, {"cpu": 2}, "root.a"), *[(1.5, 4, {"cpu": 6}, "root.b")] * 2]
    assert figures(load("\n".join(json.dumps(each, indent=2) for each in objects))) == expected
    assert figures(load(json.dumps(objects))) == expected


def test_rumen(load):
    task = {"attempts": [{"startTime": 2000, "finishTime": 9000}]}
    job = {"jobID": "j", "queue": "q", "submitTime": 1000, "jobMapMB": 200, "mapTasks": [task, task]}
    workload = load(json.dumps(job), node={"memory": 8192, "vcores": 8})
    assert figures(workload) == [(0, 7, {"memory": 400, "vcores": 2}, "root.q")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (PHILLY.encode("utf-16-le"), "line 1: has a NUL"),
        (gzip.compress(PHILLY.encode(), mtime=0), "if it is gzipped"),
        (PHILLY.partition("\n")[0], "no job to replay"),
        (PHILLY.replace("2951.0", "long"), "line 3: duration is 'long'"),
        (PHILLY.replace("2951.0", "nan"), "line 3: duration is 'nan'"),
        (PHILLY.replace("2951.0", "1e12"), "line 3: .*100 years"),
        (PHILLY.replace("2951.0", '"2,951"').replace("66.5", "66"), "line 3: .*thousands"),
        (PHILLY.replace("2951.0", "\x1b[2J"), r"line 3: duration is '\\x1b"),
        (PHILLY.replace("2017-10-09", "09/10/2017"), "line 2: .*day or the month"),
        (PHILLY.replace("66.5", "66,5"), "line 2: has 7 cells, but the header has 5"),
        (PHILLY.replace("aa", '"aa'), "line 2: is not valid CSV"),
        (PHILLY.replace("gpu_time", "Duration"), "2 columns called 'duration'"),
        ("sn,gpu,model\nn1,8,A10\n", "lacks submission times, durations .* sn, gpu, model"),
        ("job0\t49\t49\t740773\t2339561\t627471\n", "lacks a header"),
        (swf(1, 0, 5, 1) + "2 0 -1 5 1\n", "line 2: has 5 fields"),
        (SACCT, "lacks a header.*--columns"),
        ("JobID  State\n------ ------\n1      FAILED\n", "lacks submission times.*JobID, State"),
        ('{"rack": "r", "nodes": []}', "lacks jobs"),
        ('{}\n{"job.tasks": []}', "job at line 2: lacks job.start.ms"),
        ('{"job.start.ms": 0, "job.tasks": 3}', "job.tasks should be a list"),
        ('{"job.start.ms": 0, "job.count": 1e12}', "over the limit"),
        ('{\n"job.start.ms": }', "line 2: is not valid JSON"),
        pytest.param('{"a":' * 200_000, "nested too deeply|not valid JSON", id="deep"),
    ],
)
def test_a_fault_names_the_file_the_place_and_the_cause(load, content, message):
    with pytest.raises(InputError, match=rf"trace\.txt.*({message})"):
        load(content)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": "usr=cluster"}, "--columns: 'usr' is no dimension"),
        ({"columns": "gpu=a,gpus=b"}, "exactly one column"),
        ({"columns": "user=login"}, "has no column 'login'; there are: timestamp"),
        ({"columns": "timestamp,duration"}, "ROLE=COLUMN"),
        ({"queue_by": "team"}, "has no column 'team'"),
        ({"node": {"cpu": 8}}, "no job asks for 'cpu'.*they ask for gpu"),
        ({"node": {"gpu": 8, "gpus": 8}}, "already given"),
        ({"node": {"gpu": 0}}, "--node: expected 1 or more"),
        ({"nodes": 0}, "--nodes: expected 1 or more"),
    ],
)
def test_options_that_do_not_fit_the_trace(load, options, message):
    with pytest.raises(InputError, match=message):
        load(PHILLY, **options)
