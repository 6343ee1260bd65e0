"""Files and ways to run the command."""

import json
import os
import subprocess
import sys
from pathlib import Path

from click.testing import CliRunner

from giveway_cli import main

EXAMPLES = Path(__file__).parents[2] / "examples"
STATE, POLICY = EXAMPLES / "state.json", EXAMPLES / "policy.toml"
PLUGINS = "[plugins.capacity]\n[plugins.fifo]\n"

# A plugin for `install_plugin`.
RAISES = """
import attrs
from giveway.plugin import hookimpl

@attrs.frozen(eq=False)
class Plugin:
    @hookimpl
    def giveway_guard(self):
        raise RuntimeError("out of\\norder")
"""


def run(*arguments):
    return CliRunner(env={"COLUMNS": "80", "FORCE_COLOR": None}).invoke(
        main, list(map(str, arguments)), catch_exceptions=False
    )


def command_line(*arguments):
    return [sys.executable, "-c", "import giveway_cli; giveway_cli.main()", *map(str, arguments)]


def run_process(*arguments, **environment):
    return subprocess.run(command_line(*arguments), env={**os.environ, **environment}, capture_output=True)


def answer(*arguments):
    result = run(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)


def text(*arguments):
    result = run(*arguments)
    assert result.exit_code == 0, result.stderr
    return result.stdout


def refusal(*arguments):
    """The one line that bad input gets."""
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    return line


def example_state():
    return json.loads(STATE.read_bytes())


def write(path, content):
    if not isinstance(content, (str, bytes)):
        content = json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def words(page):
    return [line.split() for line in page.splitlines()]
