"""`giveway new-plugin`. tests/manual goes on from here, with real installs."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from cli_support import POLICY, STATE, answer, refusal, text, write
from installing import install_plugin


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """Write a plugin, and lay its module and the entry point of its pyproject.toml on the path."""

    def install(name, *flags):
        said = text("new-plugin", name, *flags)
        project = tomllib.loads(Path(name, "pyproject.toml").read_text())["project"]
        module, cls = project["entry-points"]["giveway"][name].split(":")
        source = Path(name, "src", f"{module}.py").read_text()
        install_plugin(tmp_path, name, f"{source}\nPlugin = {cls}\n")
        monkeypatch.syspath_prepend(tmp_path)
        return said

    return install


@pytest.mark.parametrize("kind", ["guard", "selector", "entitlement", "addition"])
def test_each_kind_passes_its_own_tests(installed, tmp_path, kind):
    installed(f"my-{kind}", "--kind", kind)
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    tests = subprocess.run(
        [sys.executable, "-m", "pytest", "-W", "error", f"my-{kind}"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert "3 passed" in tests.stdout, tests.stdout


@pytest.mark.parametrize(
    ("kind", "in_place_of"), [("guard", None), ("selector", "fifo"), ("entitlement", "capacity")]
)
def test_each_kind_changes_the_examples_plan(installed, tmp_path, kind, in_place_of):
    def victims(policy):
        return {row["container"] for row in answer("plan", STATE, "--policy", policy)["victims"]}

    installed(f"a-{kind}", "--kind", kind)
    policy = POLICY.read_text().replace(f"[plugins.{in_place_of}]", "") + f"[plugins.a-{kind}]\n"
    assert victims(write(tmp_path / "mine.toml", policy)) not in (set(), victims(POLICY))


@pytest.mark.parametrize("kind", ["guard", "selector", "entitlement", "addition"])
def test_the_comparison_that_it_suggests_runs(installed, kind):
    suggested = installed(f"one-{kind}", "--kind", kind).splitlines()[-1].split()[1:]
    rows = answer(*suggested, POLICY.with_name("jobs.csv"), "--nodes", "2", "--workers", "1")["policies"]
    assert f"one-{kind}" in rows[1]["policy"]


def test_the_entitlement_preempts_on_the_synthetic_trace(installed):
    installed("few-each", "--kind", "entitlement")
    (row,) = answer("simulate", "--policy", "few-each+leastloss", "--workers", "1")["policies"]
    assert row["kills"] > 0


@pytest.mark.parametrize(
    ("python", "shown"), [(".venv/bin/python", "./.venv/bin/python"), ("/my env/python", "'/my env/python'")]
)
def test_it_says_to_install_where_giveway_is(monkeypatch, python, shown):
    monkeypatch.setattr(sys, "executable", str(Path.cwd() / python))
    assert f"  {shown} -m pip install -e ./mine pytest" in text("new-plugin", "mine")


def test_it_writes_one_module():
    text("new-plugin", "night-shift")
    assert sorted(str(path) for path in Path().rglob("*.py")) == [
        "night-shift/src/night_shift.py",
        "night-shift/tests/test_night_shift.py",
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *(
            (name, "is no name")
            for name in ["", ".", "../up", "a/b", "a.b", "2fast", "Big", "a--b", "a-", "a b"]
        ),
        *((name, "is no name") for name in ["é", "x" * 65, "x" * 9999, "a\n", "a\x1b[2J"]),
        ("class", "is a keyword"),
        ("json", "standard library"),
        ("winreg", "standard library"),
        ("fifo", "giveway-fifo has installed"),
        ("min_runtime", "giveway-guards has installed"),
        *((name, "would shadow") for name in ["giveway", "giveway-core", "giveway-cli", "attr", "tox"]),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_a_bad_name_is_refused_and_nothing_is_written(name, cause):
    assert cause in refusal("new-plugin", name)
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("make", [Path.mkdir, Path.touch, lambda path: path.symlink_to("gone")])
def test_what_exists_is_left_alone(make):
    make(Path("mine"))
    assert "already exists" in refusal("new-plugin", "mine")
    assert os.listdir() == ["mine"]
    assert not Path("mine", "tox.ini").exists()


def test_a_full_disk_leaves_nothing_half_written(monkeypatch):
    def write_text(path, *arguments):
        if path.name == "tox.ini":
            raise OSError(28, "No space left on device")
        path.touch()

    monkeypatch.setattr(Path, "write_text", write_text)
    assert "mine: cannot be written: No space left on device" in refusal("new-plugin", "mine")
    assert list(Path().iterdir()) == []
