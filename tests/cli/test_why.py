"""`why`, `--set` and `diff` on the example."""

import pytest

from cli_support import POLICY, STATE, answer, example_state, refusal, run, text, write
from giveway import Snapshot
from giveway.testing import cluster_of, job

ON_EXAMPLE = STATE, "--policy", POLICY


def flags(advice):
    return [word for key, value in advice["set"].items() for word in ("--set", f"{key}={value}")]


def test_why_walks_from_the_cluster_to_the_app():
    steps = answer("why", "homework", *ON_EXAMPLE)["steps"]
    assert [step["level"] for step in steps if step["level"] != "user"] == ["cluster", "queue", "app"]
    assert (steps[0]["capacity"], steps[1]["guarantee"], steps[1]["used"]) == (
        {"gpu": 24},
        {"gpu": 6},
        {"gpu": 8},
    )


def test_every_change_that_is_offered_to_a_waiter_works_and_none_that_does_not():
    (finding,) = answer("why", "homework", *ON_EXAMPLE)["findings"]
    assert "plugins.capacity.balance" in finding["settings"]
    assert finding["advice"]
    for advice in finding["advice"]:
        assert "plugins.capacity.balance" not in advice["set"]
        assert "homework" not in [
            row["app"] for row in answer("plan", *ON_EXAMPLE, *flags(advice))["waiting"]
        ]


def test_a_victim_is_told_what_would_spare_it_or_give_it_time():
    (finding,) = answer("why", "sweep-3", *ON_EXAMPLE)["findings"]
    later, spared = finding["advice"]
    assert later["set"] == {"grace": "300"}
    assert "sweep-3" not in [
        row["container"] for row in answer("plan", *ON_EXAMPLE, *flags(spared))["victims"]
    ]


def test_two_obstacles_get_two_changes_together():
    blocked = "--set", "plugins.capacity.observe_only=true", "--set", "plugins.capacity.dead_zone=5"
    served = next(
        app["id"] for app in example_state()["apps"] if app["queue"] == "root.prod" and app.get("requests")
    )
    (finding,) = answer("why", served, *ON_EXAMPLE, *blocked)["findings"]
    assert list(finding["advice"][0]["set"]) == [
        "plugins.capacity.observe_only",
        "plugins.capacity.dead_zone",
    ]
    assert answer("why", served, *ON_EXAMPLE)["findings"][0]["code"] is None


def test_the_page_has_flags_to_copy():
    page = text("why", "sweep", *ON_EXAMPLE)
    assert page.startswith("3 containers of sweep must give way, in 30 s")
    assert "  with --set grace=300\n    the kill would come after 300 s, not 30 s\n" in page


def test_an_unknown_subject_gets_the_nearest_app():
    assert refusal("why", "homewrok", *ON_EXAMPLE).endswith(
        "no app or container 'homewrok'; did you mean 'homework'?"
    )


@pytest.mark.parametrize("key", ['queues."root.prod".guarantee', "queues.root.prod.guarantee"])
@pytest.mark.parametrize("value", ["25%", '"25%"', "{gpu = 6}"])
def test_set_takes_a_key_and_a_value_with_or_without_quotes(key, value):
    rows = answer("queues", "--state", *ON_EXAMPLE, "--set", f"{key}={value}")["queues"]
    assert [row["guarantee"] for row in rows if row["queue"] == "root.prod"] == [{"gpu": 6}]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("plugins.capacity.balanse=true", "did you mean 'balance'"),
        ("grace.x=1", "not a table"),
        ("a b=1", "not a key"),
    ],
)
def test_a_bad_change_is_blamed_on_the_flag(change, cause):
    line = refusal("plan", *ON_EXAMPLE, "--set", change)
    assert line.startswith("Error: --set: ")
    assert cause in line


def test_diff_lists_only_what_changes(tmp_path):
    found = answer("diff", *ON_EXAMPLE, "--set", "queues.root.students.preemptable=false")
    assert [row["container"] for row in found["victims"] if row["after"] is None] == ["thesis-3"]
    assert "root.students" in [row["queue"] for row in found["shares"]]
    assert "thesis-3 of thesis: killed in 30 s -> spared" in text(
        "diff", *ON_EXAMPLE, "--set", "queues.root.students.preemptable=false"
    )
    assert (
        text("diff", *ON_EXAMPLE, "--policy", write(tmp_path / "same.toml", POLICY.read_text()))
        == "Both decide the same.\n"
    )


def test_diff_needs_two_policies():
    assert run("diff", *ON_EXAMPLE).exit_code == 2


def test_the_search_ends_when_every_change_leads_to_another(tmp_path):
    hog = {"id": "x", "queue": "root.prod", "requests": [{"size": {"gpu": 2}}]}
    running = {"id": "c", "app": "x", "node": "n", "size": {"gpu": 8}}
    state = {"nodes": [{"id": "n", "capacity": {"gpu": 8}}], "apps": [hog], "containers": [running]}
    (finding,) = answer("why", "x", write(tmp_path / "state.json", state), "--policy", POLICY)["findings"]
    assert finding["advice"] == []


def test_an_app_that_backs_off_is_told_for_how_long_and_offered_backoff(tmp_path):
    policy = write(tmp_path / "policy.toml", '[plugins.capacity]\n[plugins.newest]\n[queues."root.*"]\n')
    snapshot = Snapshot(now=100, cluster=cluster_of(4, job("hog", runs=4), job("needy", asks=1)))
    state = write(tmp_path / "state.json", snapshot.to_plain())
    undone_twice = {"version": 1, "backoffs": {"needy": {"since": 40, "undone": 2, "is_served": False}}}
    arguments = state, "--policy", policy, "--engine-state", write(tmp_path / "engine.json", undone_twice)

    (finding,) = answer("why", "needy", *arguments)["findings"]
    assert (finding["code"], finding["settings"]) == ("backing-off", ["backoff"])
    assert "240 s" in finding["reason"]
    (advice,) = finding["advice"]
    assert advice["set"] == {"backoff": "0"}
    assert [victim["for"] for victim in answer("plan", *arguments, *flags(advice))["victims"]] == ["needy"]
