import json
import subprocess
import sys
from importlib.metadata import version

from cli_support import POLICY, RAISES, STATE, answer, run_process, text, write
from installing import install_plugin


def test_plugins_are_listed_with_their_settings():
    rows = {row["name"]: row for row in answer("plugins")["plugins"]}
    assert rows["fifo"]["distribution"] == "giveway-fifo"
    page = " ".join(text("plugins").split())
    assert "damping" in [setting["name"] for setting in rows["capacity"]["settings"]]
    for setting in rows["capacity"]["settings"]:
        assert setting["name"] in page
        assert setting["help"] in page


def test_a_broken_plugin_does_not_hide_the_rest(tmp_path):
    install_plugin(tmp_path, "broken", "import no_such_module")
    listed = json.loads(run_process("plugins", "--json", PYTHONPATH=str(tmp_path)).stdout)["plugins"]
    rows = {row["name"]: row for row in listed}
    assert "no_such_module" in rows["broken"]["error"]
    assert rows["fifo"]["settings"]
    page = run_process("plugins", PYTHONPATH=str(tmp_path)).stdout
    assert b"no_such_module" in page
    assert b"giveway-fifo" in page


def test_a_plugin_that_raises_is_named_in_one_line_and_nothing_is_saved(tmp_path):
    install_plugin(tmp_path, "faulty", RAISES)
    policy, saved = write(tmp_path / "p.toml", POLICY.read_text() + "[plugins.faulty]"), tmp_path / "saved"
    result = run_process(
        "plan", STATE, "--policy", policy, "--save-engine-state", saved, PYTHONPATH=str(tmp_path)
    )
    [line] = result.stderr.decode().splitlines()
    assert (result.returncode, result.stdout, saved.exists()) == (1, b"", False)
    assert "faulty" in line
    assert "out of" in line


def test_version():
    assert text("--version") == f"giveway {version('giveway')}\n"


def test_help_imports_neither_the_core_nor_rich():
    script = (
        "import sys, giveway_cli; giveway_cli.main(['--help'], standalone_mode=False); print(*sys.modules)"
    )
    printed = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    )
    assert {"plan", "queues", "plugins", "click"} <= printed
    assert not printed & {"giveway", "giveway_yarn", "rich", "attrs", "pluggy"}
