import os
import subprocess

import pytest

from cli_support import (
    PLUGINS,
    POLICY,
    STATE,
    answer,
    command_line,
    example_state,
    refusal,
    run_process,
    text,
    words,
    write,
)


def test_plan_shows_queues_then_victims_then_who_waits():
    page, plan = text("plan", STATE, "--policy", POLICY), answer("plan", STATE, "--policy", POLICY)
    figures = [line[:6] for line in words(page)]
    assert ["queue", "guarantee", "used", "waiting", "due", "losing"] in figures
    assert ["root.prod", "12", "4", "8", "12", "0"] in figures
    assert ["root.research", "6", "12", "0", "6", "6"] in figures

    _, victims, waiting = " ".join(page.split()).replace("Still waiting", "Giving way").split("Giving way")
    assert "sweep in root.research loses 3 containers: gpu=6" in victims
    assert all(row["container"] in victims and row["reason"] in victims for row in plan["victims"])
    [homework] = plan["waiting"]
    assert all(part in waiting for part in ("homework", homework["reason"], homework["settings"][0]))
    assert "--all" not in page


def test_bars_share_one_scale_and_tell_kept_from_lost():
    bars = {line[0]: line[6] for line in words(text("plan", STATE, "--policy", POLICY)) if len(line) == 7}
    assert len(bars["root.prod"]) == len(bars["root.research"]) > len(bars["root.students"])
    assert bars["root.research"].count("█") == pytest.approx(bars["root.research"].count("x"), abs=1)
    assert set(bars["root.prod"]) == {"█", "·"}


@pytest.fixture
def crowd(tmp_path):
    """Of 200 equal queues, the first 100 hold twice their share and the rest ask for theirs."""
    size = {"memory": 4096}
    apps = [
        {"id": f"app-{n}", "queue": f"root.q{n}", "requests": [{"size": size, "count": 1 if n < 100 else 20}]}
        for n in range(200)
    ]
    containers = [
        {"id": f"c-{n}", "app": f"app-{n % 100}", "node": f"n{n // 40}", "size": size} for n in range(4000)
    ]
    nodes = [{"id": f"n{n}", "capacity": {"memory": 40 * 4096}} for n in range(100)]
    state = write(tmp_path / "state.json", {"nodes": nodes, "apps": apps, "containers": containers})
    policy = write(tmp_path / "policy.toml", PLUGINS + "".join(f'[queues."root.q{n}"]\n' for n in range(200)))
    return "plan", state, "--policy", policy


def test_a_crowd_is_folded_and_still_adds_up(crowd):
    page = text(*crowd)
    assert page.startswith("2,000 containers of 100 apps must give way")
    assert len(page.splitlines()) < 100
    assert max(map(len, page.splitlines())) <= 80
    assert "--all" in page
    table, _, rest = page.split("losing\n")[1].partition("188 more queues")
    losing = [int(line[5].replace(",", "")) for line in words(table)]
    assert words(rest)[0][-2:] == ["lose", f"{2000 * 4096 - sum(losing):,}"]
    assert 0 in losing, "queues that are owed show beside those that lose"


def test_all_unfolds_every_queue_victim_and_waiting_app(crowd):
    plan = answer(*crowd)
    shown = {word.strip(",:") for word in text(*crowd, "--all").split()}
    for section, field in (("shares", "queue"), ("victims", "container"), ("waiting", "app")):
        assert {row[field] for row in plan[section]} <= shown


def test_a_reader_that_leaves_early_causes_no_noise():
    for flags in ([], ["--json"]):
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as pipe:
            command = command_line("plan", STATE, "--policy", POLICY, *flags)
            assert subprocess.run(command, stdout=pipe, stderr=subprocess.PIPE).stderr == b""


def with_app_named(tmp_path, name):
    state = example_state()
    for row in state["apps"] + state["containers"]:
        row.update({field: name for field in ("id", "app") if row.get(field) == "sweep"})
    return write(tmp_path / "state.json", state)


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("[/bold][red]:smile:", "[/bold][red]:smile:"),
        ("\x1b[2J\x9b\r\n", r"\x1b[2J\x9b\r\n"),
        ("\ud800\u202e", r"\ud800\u202e"),
        ("日本語", "日本語"),
        ("long-" * 60, "long-" * 60),
    ],
    ids=["markup", "escape codes", "surrogate", "wide", "long"],
)
def test_names_stay_whole_and_stay_text(tmp_path, name, shown):
    page = text("plan", with_app_named(tmp_path, name), "--policy", POLICY)
    assert shown in page.split()
    assert page.replace("\n", "").isprintable()


def test_names_in_errors_stay_text(tmp_path):
    state = write(tmp_path / "state.json", {"nodes": [], "\x1b]0;title\x07\n": 1})
    assert refusal("plan", state, "--policy", POLICY).isprintable()


def test_an_ascii_pipe_gets_bars_and_names_that_it_can_hold(tmp_path):
    state = with_app_named(tmp_path, "café")
    result = run_process("plan", state, "--policy", POLICY, PYTHONIOENCODING="ascii", COLUMNS="62")
    page = result.stdout.decode("ascii")
    assert ["root.research", "6", "12", "0", "6", "6", "####xxxx"] in words(page)
    assert r"caf\xe9" in page


def test_a_narrow_terminal_loses_the_bars_and_no_figure():
    page = run_process("plan", STATE, "--policy", POLICY, COLUMNS="20").stdout.decode()
    assert ["root.research", "6", "12", "0", "6", "6"] in words(page)


def test_a_long_queue_name_does_not_push_the_table_aside(tmp_path):
    name = "root." + "q" * 200
    policy = write(tmp_path / "policy.toml", f'{POLICY.read_text()}[queues."{name}"]\n')
    lines = text("plan", STATE, "--policy", policy).splitlines()
    assert [line for line in lines if len(line) > 80] == [name]
