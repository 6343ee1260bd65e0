"""`giveway yarn serve` as a process. tests/together has its rounds."""

import json
import subprocess
import sys

import pytest

from cli_support import answer, command_line, refusal
from installing import install_plugin
from jar_support import GRACE, Jar

PRINTS = """
from giveway.plugin import hookimpl

class Plugin:
    @hookimpl
    def giveway_guard(self):
        print("thinking")
"""


def serve(lines, *arguments):
    text = "".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines)
    return subprocess.run(
        command_line("yarn", "serve", *arguments), input=text, capture_output=True, text=True
    )


def first_question():
    jar = Jar()
    jar.ask()
    jar.forget()
    return jar.question()


def later(first, number, seconds, **fields):
    return {"version": 1, "round": number, "now": first["now"] + 1000 * seconds, "max_kills": 200, **fields}


@pytest.mark.slow
def test_it_answers_until_its_input_ends_and_leaves_a_journal_to_report_and_replay(tmp_path):
    policy, journal, victims = tmp_path / "policy.toml", tmp_path / "journal", ["a12", "a13", "a14", "a15"]
    policy.write_text("[plugins.leastloss]\n[plugins.min-runtime]\nseconds = 60\n")
    first = first_question()
    lines = [first, later(first, 2, 3), later(first, 3, GRACE + 4)]
    lines.append(later(first, 4, GRACE + 7, killed=victims, gone_containers=victims, a_later_field=1))
    result = serve(lines, "--enforce", "--policy", policy, "--journal", journal)

    assert result.returncode == 0, result.stderr
    assert [sorted(json.loads(line)["kill"]) for line in result.stdout.splitlines()] == [[], [], victims, []]
    assert "INFO killing 4 containers of a for b" in result.stderr
    assert answer("report", journal)["kills"] == 4
    assert answer("report", journal, "--round", 2)["same"]
    assert answer("simulate", journal, "--workers", 1)


@pytest.mark.slow
def test_it_observes_by_default_and_keeps_what_a_plugin_prints_out_of_its_answers(tmp_path, monkeypatch):
    install_plugin(tmp_path, "prints", PRINTS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (tmp_path / "policy.toml").write_text("[plugins.leastloss]\n[plugins.prints]\n")
    first = first_question()
    result = serve([first, later(first, 2, 3)], "--policy", tmp_path / "policy.toml")
    assert [json.loads(line)["warn"] for line in result.stdout.splitlines()] == [[], []]
    assert "thinking" in result.stderr and "would warn 4 containers" in result.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello", "Invalid JSON"),
        ('{"version": 2}', "version: expected 1; take the jar and the command from one release"),
        ('{"version": 1, "round": 1, "now": 0, "max_kills": -1}', "max_kills: "),
    ],
)
def test_a_line_that_makes_no_sense_ends_it(line, cause):
    result = serve([line])
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"Error: line 1 from the ResourceManager: {cause}")


def test_a_policy_that_cannot_be_read_ends_it(tmp_path):
    result = serve([], "--policy", tmp_path / "none.toml")
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "none.toml: cannot be read" in result.stderr


def test_it_names_its_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic", None)
    assert 'pip install ".[yarn]"' in refusal("yarn", "serve")
