import pytest

from cli_support import answer, refusal, run, text, words, write
from simulate_support import CLUSTER, COSTS, JOBS, NEWEST, write_trace

PLUGINS = "[plugins.capacity]\n[plugins.newest]\n"
CAPACITY = "yarn.scheduler.capacity."


@pytest.fixture
def simulate(tmp_path):
    return "simulate", write_trace(tmp_path / "jobs.csv"), *CLUSTER, *COSTS


def halves(*leaves):
    return PLUGINS + "".join(f'[queues."{leaf}"]\nguarantee = {{ gpu = 4 }}\n' for leaf in leaves)


def configure(folder):
    properties = {"root.queues": "a,b", "root.a.capacity": 50, "root.b.capacity": 50}
    properties |= {f"root.{queue}.user-limit-factor": 2 for queue in "ab"}
    files = {
        "yarn-site.xml": {"yarn.resourcemanager.scheduler.monitor.enable": "true"},
        "capacity-scheduler.xml": {CAPACITY + key: value for key, value in properties.items()},
    }
    for name, table in files.items():
        rows = (f"<property><name>{k}</name><value>{v}</value></property>" for k, v in table.items())
        write(folder / name, f"<configuration>{''.join(rows)}</configuration>")
    return folder


def test_the_figures_are_those_on_paper(simulate):
    result = answer(*simulate, *NEWEST)
    expected = {
        "policy": "capacity+newest",
        "finished": 3,
        "kills": 1,
        "futile_kills": 0,
        "moves": 0,
        "lost_in_moves": 0,
        "lost": 4 * (120 + 20),
        "wait_mean": (0 + 30) / 2,
        "wait_p95": 30,
        "delay_mean": pytest.approx((0 + 340 + 30) / 3),
    }
    [row] = result["policies"]
    assert (result["jobs"], {key: row[key] for key in expected}) == (3, expected)


def test_the_table_has_loss_beside_wait(simulate):
    row = ["capacity+newest", "0.2", "15.0", "30.0", "123.3", "1", "0"]
    assert row in words(text(*simulate, *NEWEST))


def test_only_what_is_not_given_is_assumed(simulate):
    def flags(*arguments):
        return {row["flag"] for row in answer(*arguments)["assumptions"]}

    trace = "--node --nodes --queue-by --policy --guarantees --grace --checkpoint --restart --seeds"
    assert flags(*simulate[:2]) == set(trace.split())
    assert flags(*simulate, *NEWEST, "--grace", 30, "--seeds", 1) == set()


def test_few_kills_suggest_a_smaller_cluster(simulate):
    assert "--nodes 6." in " ".join(text(*simulate[:2], *NEWEST, "--nodes", 8).split())


def test_jobs_that_never_fit_and_dropped_rows_are_counted(tmp_path):
    trace = write_trace(tmp_path / "jobs.csv", [*JOBS, ("huge", 0, 5, 64, "a"), ("idle", 0, 5, 0, "a")])
    result = answer("simulate", trace, *CLUSTER, *NEWEST)
    assert (result["jobs"], result["never_fit"], sum(result["dropped"].values())) == (3, 1, 1)


@pytest.mark.parametrize(("flag", "wait"), [((), 7), (("--grace", 0), 0), (("--grace", 50), 50)])
def test_a_file_keeps_its_grace_unless_the_flag_is_given(simulate, tmp_path, flag, wait):
    policy = write(tmp_path / "p.toml", "grace = 7\n" + PLUGINS)
    [row] = answer(*simulate, "--policy", policy, "--guarantees", "equal", *flag)["policies"]
    assert row["wait_p95"] == wait


def test_queues_are_matched_by_their_last_part(simulate, tmp_path):
    policy = write(tmp_path / "p.toml", halves("root.x.a", "root.y.b"))
    assert answer(*simulate, "--policy", policy)["policies"][0]["lost"] == 560


def test_a_template_takes_the_queues_that_are_not_listed(simulate, tmp_path):
    policy = write(tmp_path / "p.toml", halves("root.a", "root.*"))
    assert answer(*simulate, "--policy", policy)["policies"][0]["lost"] == 560


@pytest.mark.parametrize(
    ("policy", "cause"),
    [
        (halves("root.a", "root.c"), "no leaf for the trace's queues b; its leaves are root.a, root.c"),
        (halves("root.x.a", "root.y.a", "root.b"), "'a' could be any of root.x.a, root.y.a"),
        ('dimensions = ["memory"]\n' + PLUGINS, "shares out memory"),
        ("queues = 3\n" + PLUGINS, "queues"),
    ],
)
def test_a_policy_that_does_not_suit_the_trace_is_refused(simulate, tmp_path, policy, cause):
    line = refusal(*simulate, "--policy", write(tmp_path / "p.toml", policy), "--out", tmp_path / "out")
    assert "p.toml" in line
    assert cause in line
    assert not (tmp_path / "out").exists()


def test_hadoop_lends_its_queues_and_grace(tmp_path):
    jobs = [(name, at, length, 4096, queue) for name, at, length, _, queue in JOBS]
    trace = write_trace(tmp_path / "jobs.csv", jobs, unit="memory")
    cluster = "--nodes", 1, "--node", "memory=8192", "--queue-by", "team", "--workers", 1
    result = answer("simulate", trace, *cluster, "--yarn-conf", configure(tmp_path), *NEWEST[:2])
    own, other = result["policies"]
    assert (own["policy"], own["finished"]) == (str(tmp_path), 3)
    assert (other["kills"], other["wait_p95"]) == (1, 15)


def test_hadoops_own_keys_are_varied(tmp_path):
    jobs = [(name, at, length, 4096, queue) for name, at, length, _, queue in JOBS]
    trace = write_trace(tmp_path / "jobs.csv", jobs, unit="memory")
    cluster = "simulate", trace, "--nodes", 1, "--node", "memory=8192", "--queue-by", "team", "--workers", 1
    sweep = *cluster, "--yarn-conf", configure(tmp_path), *NEWEST[:2], "--vary"
    wait = "yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill"
    rows = answer(*sweep, f"{wait}=5000,9000", "--out", tmp_path / "out")["policies"]
    assert [row["wait_p95"] for row in rows[2:]] == [5, 9]
    for row in filter(lambda row: row["best"], rows):
        [again] = answer(*cluster, "--policy", tmp_path / "out" / row["policy_file"])["policies"]
        assert again["seeds"] == row["seeds"]
    assert "is it the right key?" in run(*sweep, f"{wait}s=5000").stderr
    result = run(*sweep, f"{wait}s=5000,9000")
    assert (result.exit_code, "all give the same policy" in result.stderr) == (2, True)


def test_hadoop_says_which_dimensions_it_shares(simulate, tmp_path):
    line = refusal(*simulate, "--yarn-conf", configure(tmp_path))
    assert "shares out memory, but the jobs ask these nodes only for gpu" in line


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--policy", "capacity+newst"), "did you mean 'newest'"),
        (("--policy", "capacity+"), "each plugin once"),
        (("--policy", "newest"), "add an entitlement"),
        (("--policy", "gone.toml"), "gone.toml: cannot be read"),
        (("--nodes", "2,x"), "--nodes"),
        (("--nodes", "0"), "--nodes"),
        (("--node", "gpu"), "--node"),
        (("--node", "cpu=0"), "--node"),
        (("--checkpoint", "nan"), "--checkpoint"),
        (("--restart", "inf"), "--restart"),
        (("--grace", "-1"), "--grace"),
        (("--seeds", "0"), "--seeds"),
        (("--dask", ""), "needs the address"),
    ],
)
def test_bad_flags_are_refused(simulate, arguments, cause):
    result = run(*simulate, *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr


def test_a_missing_trace_is_named_once(tmp_path):
    assert refusal("simulate", tmp_path / "gone.csv").count("gone.csv") == 1
