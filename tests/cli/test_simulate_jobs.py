"""`giveway simulate` with jobs that move, are elastic, or save on a warning."""

import tomllib

import pytest

from cli_support import answer, run, text, words, write
from simulate_support import CLUSTER, COSTS, NEWEST, read_runs, write_trace

LEASTLOSS = "[plugins.capacity]\n[plugins.leastloss]\n"


@pytest.fixture
def simulate(tmp_path):
    return "simulate", write_trace(tmp_path / "jobs.csv"), *CLUSTER, *COSTS


def figures(result, *names):
    [row] = result["policies"]
    return tuple(row[name] for name in names)


def with_moves(tmp_path, jobs, **gpus):
    queues = "".join(
        f'[queues."root.{name}"]\nguarantee = {{ gpu = {count} }}\n' for name, count in gpus.items()
    )
    policy = write(tmp_path / "moves.toml", f"{LEASTLOSS}move_within = 100000\n{queues}")
    trace = write_trace(tmp_path / "jobs.csv", jobs)
    return (
        "simulate",
        trace,
        "--nodes",
        2,
        "--node",
        "gpu=4",
        "--queue-by",
        "team",
        *COSTS,
        "--policy",
        policy,
    )


def test_moves_and_their_loss_are_in_the_json_the_table_and_the_report(tmp_path):
    # The short job leaves a1 and a2 on different nodes, and b1 needs a whole one.
    jobs = [
        ("a1", 0, 9000, 1, "a"),
        ("b0", 1, 50, 3, "b"),
        ("a2", 10, 9000, 1, "a"),
        ("b1", 3560, 200, 4, "b"),
    ]
    simulate = with_moves(tmp_path, jobs, a=4, b=4)
    result = answer(*simulate, "--out", tmp_path / "out")
    assert figures(result, "kills", "moves", "futile_kills", "lost", "lost_in_moves") == (1, 1, 0, 3600, 3600)
    assert [row["job"] for row in read_runs(tmp_path / "out") if row["outcome"] == "killed"] == ["a2"]
    assert "Lost in moves (gpu-hours)" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert ["1", "0", "1", "1.0"] in [row[-4:] for row in words(text(*simulate))]


def test_a_kill_that_makes_room_for_a_moved_job_is_not_futile(tmp_path):
    # n1 has only a1 on it. n2 is full: a2 is too dear to move, and c1 is cheap and borrows its room.
    jobs = [
        ("a1", 0, 9000, 1, "a"),
        ("b0", 1, 999, 3, "b"),
        ("a2", 2, 9000, 3, "a"),
        ("c1", 990, 9000, 1, "c"),
    ]
    result = answer(*with_moves(tmp_path, [*jobs, ("b1", 1000, 200, 4, "b")], a=4, b=4, c=0))
    assert figures(result, "kills", "moves", "futile_kills") == (2, 1, 0)
    assert figures(result, "lost", "lost_in_moves") == (1050 + 60, 1050)


def test_without_moves_only_the_json_names_them(simulate, tmp_path):
    assert "moves" not in text(*simulate, *NEWEST, "--out", tmp_path / "out").partition("Wrote")[0]
    assert "Moves" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_elastic_jobs_lose_only_their_restarts(simulate, tmp_path):
    policy = "--policy", "capacity+newest", "--guarantees", "equal"
    write_trace(simulate[1], [("b1", 0, 1000, 8, "b"), ("a1", 100, 200, 4, "a")])
    result = answer(*simulate, *policy, "--elastic", 1, "--out", tmp_path / "out")
    assert figures(result, "kills", "lost") == (1, 4 * 20)
    assert "100% of the jobs are elastic, unless they are too small to divide." in result["notes"]


def test_a_queues_grace_outlasts_the_flag_and_leaves_time_to_save(simulate, tmp_path):
    policy = write(tmp_path / "p.toml", f'{LEASTLOSS}[queues."root.a"]\n[queues."root.b"]\ngrace = 600\n')
    saving = *simulate, "--policy", policy, "--saving", 1, "--save-time", 100, "--grace", 5
    assert figures(answer(*saving), "lost", "wait_p95") == (4 * 20, 100)
    result = answer(*saving, "--vary", "queues.root.b.grace=50,200", "--out", tmp_path / "out")
    assert [(row["lost"], row["wait_p95"]) for row in result["policies"]] == [(4 * 160, 50), (4 * 20, 100)]
    best = tomllib.loads((tmp_path / "out" / "best-2.toml").read_text(encoding="utf-8"))
    assert (best["grace"], best["queues"]["root.b"]["grace"]) == (5, 200)


def test_the_time_to_save_is_assumed_and_a_grace_that_is_too_short_is_noted(simulate):
    result = answer(*simulate, *NEWEST, "--saving", 1, "--grace", 10)
    assert "--save-time" in [row["flag"] for row in result["assumptions"]]
    assert "No grace is that long: the longest is 10 s." in result["notes"]


def test_a_time_to_save_with_no_job_that_saves_gets_a_warning(simulate):
    assert "--save-time changes nothing" in run(*simulate, *NEWEST, "--save-time", 5).stderr


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--elastic", "30"),
        ("--elastic", "nan"),
        ("--saving", "half"),
        ("--saving", ""),
        ("--save-time", "-1"),
    ],
)
def test_a_bad_value_is_refused_with_its_flag(simulate, flag, value):
    result = run(*simulate, flag, value)
    assert (result.exit_code, result.stdout) == (2, "")
    assert flag in result.stderr
