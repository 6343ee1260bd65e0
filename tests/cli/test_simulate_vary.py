"""`--vary`, the best choices and their policy files. simulate_support.py works out the trace."""

import tomllib

import pytest

from cli_support import answer, refusal, run, text, words, write
from simulate_support import CLUSTER, COSTS, JOBS, NEWEST, read_runs, write_trace

SPARE_A = "queues.root.b.preemptable=true,false"


@pytest.fixture
def simulate(tmp_path):
    return "simulate", write_trace(tmp_path / "jobs.csv"), *CLUSTER, *COSTS, "--workers", 1


def policy_files(folder):
    return sorted(path.name for path in folder.glob("*.toml"))


def test_each_combination_has_a_row_and_the_unbeaten_are_best(simulate):
    rows = answer(*simulate, *NEWEST, "--vary", "grace=0,50,0", "--vary", SPARE_A)["policies"]
    assert [(*row["set"].values(), row["lost"], row["wait_p95"], row["best"]) for row in rows] == [
        ("0", "true", 4 * 110, 0, True),
        ("0", "false", 0, 900, True),
        ("50", "true", 4 * 160, 50, False),
        ("50", "false", 0, 900, True),
    ]
    assert rows[0]["policy"] == "capacity+newest grace=0 queues.root.b.preemptable=true"


def test_the_table_marks_the_best_and_assumes_no_grace(simulate):
    page = text(*simulate, *NEWEST, "--vary", "grace=0,50")
    rows = [row for row in words(page) if row and row[0].startswith("grace=")]
    assert [(row[0], row[-1] == "*") for row in rows] == [("grace=0", True), ("grace=50", False)]
    assert "--grace" not in page


def test_only_one_size_of_cluster_is_compared(simulate):
    rows = answer(*simulate, *NEWEST, "--nodes", 2, "--vary", "grace=0,50")["policies"]
    assert [(row["nodes"], row["best"]) for row in rows] == [(1, True), (1, False), (2, True), (2, True)]


def test_leaving_jobs_unfinished_is_never_best(simulate):
    sweep = (
        *simulate,
        *NEWEST,
        "--vary",
        "queues.root.a.guarantee=0%",
        "--vary",
        "queues.root.a.limit=0%,100%",
    )
    result = answer(*sweep)
    assert [(row["finished"], row["best"]) for row in result["policies"]] == [(2, False), (3, True)]
    assert any(note.startswith("1 job never finished on 1 node under") for note in result["notes"])
    assert ["futile", "finished", "best"] in [row[-3:] for row in words(text(*sweep))]


def test_a_wait_that_was_measured_of_no_job_is_not_a_short_one(simulate):
    none = "--vary", "queues.root.b.guarantee=0%", "--vary", "queues.root.b.preemptable=false"
    rows = answer(*simulate, *NEWEST, *none, "--vary", "queues.root.a.guarantee=0%,50%")["policies"]
    assert [(row["entitled"], row["lost"], row["best"]) for row in rows] == [(0, 0, False), (1, 0, True)]


def test_a_value_may_hold_commas(simulate):
    rows = answer(*simulate, *NEWEST, "--vary", 'dimensions=["gpu", "a,]"], ["gpu"]')["policies"]
    assert [row["set"]["dimensions"] for row in rows] == ['["gpu", "a,]"]', '["gpu"]']


def test_a_key_adds_its_plugin_and_says_so(simulate):
    result = run(*simulate, *NEWEST, "--vary", "plugins.min-runtime.seconds=0,150")
    assert result.exit_code == 0
    assert result.stderr.count("adds the plugin min-runtime to capacity+newest") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["grace"], "expected KEY=V1,V2"),
        (["=1"], "expected KEY=V1,V2"),
        (["grace=1,,2"], "expected KEY=V1,V2"),
        (["grace=1\nhold=2"], "expected KEY=V1,V2"),
        (["grace=1,-1"], "grace=-1: grace: expected 0 or more"),
        (["grace=1,soon"], "grace=soon"),
        (["grac=1"], "did you mean 'grace'"),
        (["a b=1"], "this is not a key"),
        (["grace.x=1"], "not a table"),
        (["plugins.newest.nope=1"], "nope"),
        (["plugins.nope.x=1"], "not installed"),
        (["queues.root.c.weight=1"], "has a queue 'root.c'"),
        (["grace=1", "--vary", "grace=2"], "given twice"),
        (["queues.root.a.weight=1", "--vary", 'queues."root.a".weight=2'], "varied too"),
        (["grace=1", "--grace", 2], "either --grace"),
        ([f"grace={','.join(map(str, range(501)))}", "--vary", "hold=1,2"], "the limit is 1,000"),
    ],
)
def test_bad_keys_and_values_are_refused(simulate, tmp_path, arguments, cause):
    result = run(*simulate, *NEWEST, "--out", tmp_path / "out", "--vary", *arguments)
    assert (result.exit_code, result.stdout, (tmp_path / "out").exists()) == (2, "", False)
    assert cause in result.stderr


def test_each_best_choice_is_a_file_that_gives_its_figures_again(simulate, tmp_path):
    out, sweep = tmp_path / "out", (*simulate, "--seeds", 2)
    rows = answer(*sweep, *NEWEST, "--vary", "grace=0,50", "--vary", SPARE_A, "--out", out)["policies"]
    assert [row["policy_file"] for row in rows] == ["best-1.toml", "best-2.toml", None, "best-3.toml"]
    assert {row["policy"] for row in read_runs(out)} == {row["policy"] for row in rows}
    assert (out / "report.html").read_text("utf-8").count("<b>Best</b>, saved as") == 3
    state = write(tmp_path / "state.json", {"nodes": [{"id": "n", "capacity": {"gpu": 8}}]})
    for row in filter(lambda row: row["best"], rows):
        policy = "--policy", out / row["policy_file"]
        assert answer(*sweep, *policy)["policies"][0]["seeds"] == row["seeds"]
        assert answer("plan", state, *policy)["victims"] == []


def test_earlier_policy_files_go_and_the_users_own_stay(simulate, tmp_path):
    out = tmp_path / "out"
    answer(*simulate, *NEWEST, "--vary", SPARE_A, "--out", out)
    (out / "best-2.toml").rename(out / "best-of-all.toml")
    assert "is an input" in refusal(*simulate, "--policy", out / "best-1.toml", "--out", out)
    answer(*simulate, *NEWEST, "--out", out)
    assert policy_files(out) == ["best-of-all.toml"]
    write(out / "best-1.toml", "grace = 1")
    assert "did not write this file" in refusal(*simulate, *NEWEST, "--vary", SPARE_A, "--out", out)
    assert (out / "best-1.toml").read_text() == "grace = 1"


def test_names_and_values_stay_text(tmp_path):
    queue, label, out = '"]\n[x', "../<b>'", tmp_path / "out"
    trace = write_trace(tmp_path / "a\nb.csv", [(*JOBS[0][:4], queue), *JOBS[1:]])
    vary = "--vary", f"plugins.leastloss.cost_label={label}"
    answer("simulate", trace, *CLUSTER, "--policy", "capacity+leastloss", *vary, "--out", out)
    assert policy_files(out) == ["best-1.toml"]
    policy = tomllib.loads((out / "best-1.toml").read_text("utf-8"))
    assert (policy["plugins"]["leastloss"], len(policy["queues"])) == ({"cost_label": label}, 3)
    assert "../&lt;b&gt;" in (out / "report.html").read_text("utf-8")


def test_a_queue_can_vary_an_option_of_a_plugin_that_another_key_adds(simulate):
    keys = "--vary", "queues.root.b.min-runtime.seconds=0,100000", "--vary", "plugins.min-runtime.seconds=0"
    rows = answer(*simulate, *NEWEST, *keys)["policies"]
    assert [bool(row["kills"]) for row in rows] == [True, False]
