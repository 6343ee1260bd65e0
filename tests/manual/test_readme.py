"""The README and the guides that install, tried in a new copy of the project as a new user would."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from manual_support import EMBEDDERS_GUIDE, PLUGIN_AUTHORS_GUIDE, ROOT, run_page, shell

README = ROOT / "README.md"
PYTHON = shlex.quote(sys.executable)


@pytest.fixture(autouse=True)
def in_a_new_copy(tmp_path, monkeypatch):
    left_out = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__", "tests")
    monkeypatch.chdir(shutil.copytree(ROOT, tmp_path / "clone", ignore=left_out))
    monkeypatch.delenv("GIVEWAY_CORE", raising=False)
    monkeypatch.delenv("GIVEWAY_SOURCE", raising=False)


def block(heading, language, page):
    return re.search(rf"## {heading}\n.*?```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)[1]


def test_the_readme_and_the_plugin_authors_guide_run_and_their_output_is_current():
    run_page(README)
    run_page(PLUGIN_AUTHORS_GUIDE)  # in the same environment, as a reader would go on


def test_the_embedding_needs_only_its_install_line_and_is_typed():
    shell(block("Install the engine", "sh", EMBEDDERS_GUIDE))
    program = block("Get a first decision", "python", EMBEDDERS_GUIDE)
    Path("mine.py").write_text(program)
    assert shell(".venv/bin/python mine.py") == program.rpartition("# ")[2]
    installed = {line.split("==")[0] for line in shell(".venv/bin/pip list --format freeze").splitlines()}
    ours = {"giveway-core", "giveway-capacity", "giveway-leastloss"}
    assert installed - {"pip", "setuptools"} == {"attrs", "pluggy", *ours}

    embedding = ROOT / "docs" / "embedding.md"
    loop = [block(heading, "python", embedding) for heading in ("The loop", "The host's own tests")]
    Path("loop.py").write_text("\n".join(loop))
    shell(
        "for kind in guard selector entitlement addition; do giveway new-plugin my-$kind --kind $kind; done"
    )
    typed = "mine.py loop.py my-*/src"
    shell(f"{PYTHON} -m mypy --strict --config-file= --python-executable .venv/bin/python {typed}")


def test_a_new_plugins_tox_takes_the_core_from_where_it_is_told_and_nowhere_else():
    shell("giveway new-plugin night-shift")
    tox = f"cd night-shift && {PYTHON} -m tox -e py"
    untold = subprocess.run(tox, shell=True, capture_output=True, text=True)
    assert untold.returncode != 0
    assert "set-GIVEWAY_CORE" in untold.stdout
    assert "install_package_deps" not in untold.stdout
    assert "3 passed" in shell(f'export GIVEWAY_CORE="$PWD/core"; {tox}')


def test_a_new_plugins_tox_takes_all_our_distributions_from_one_variable_and_none_from_an_index():
    shell("giveway new-plugin short-first --kind addition")
    project = Path("short-first/pyproject.toml")
    project.write_text(project.read_text().replace('"attrs>=23.2"', '"giveway-capacity"'))
    tox = f"{PYTHON} -m tox -c short-first -e py"
    core_only = subprocess.run(f'GIVEWAY_CORE="$PWD/core" {tox}', shell=True, capture_output=True, text=True)
    assert core_only.returncode != 0
    assert "requires giveway-capacity, which is not installed" in core_only.stdout
    assert "3 passed" in shell(f'GIVEWAY_SOURCE="$PWD" {tox}')
