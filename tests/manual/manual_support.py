"""Runs the blocks of a Markdown page, in order, in the working folder."""

import doctest
import json
import os
import re
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path
from unittest import SkipTest

from sybil import Sybil
from sybil.evaluators.doctest import DocTestEvaluator
from sybil.parsers.abstract.doctest import DocTestStringParser
from sybil.parsers.markdown import CodeBlockParser, PythonCodeBlockParser, SkipParser

from giveway import Engine, Snapshot

ROOT = Path(__file__).parents[2]
EMBEDDERS_GUIDE = ROOT / "docs" / "for-embedders.md"
PLUGIN_AUTHORS_GUIDE = ROOT / "docs" / "for-plugin-authors.md"
# These install into a virtual environment, so test_readme.py runs them in a copy of the whole project.
INSTALLING_GUIDES = {EMBEDDERS_GUIDE, PLUGIN_AUTHORS_GUIDE}


def shell(script):
    """Run commands as a reader's terminal of 80 columns would, and return what they print."""
    environment = {**os.environ, "COLUMNS": "80", "NO_COLOR": "1", "PYTHONUTF8": "1"}
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script], env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
    return done.stdout


def _commands(example):
    shell(example.parsed)


def _transcript(example):
    """A command follows `$ `, and goes on after a backslash. Its output follows it."""
    exchanges = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", example.parsed, re.MULTILINE)
    assert exchanges, "a console block has no command"
    for command, shown in exchanges:
        printed = shell(command)
        is_current = doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS)
        assert is_current, f"the page is stale: {command} now prints\n{printed}"


def _session(example):
    parser = DocTestStringParser(DocTestEvaluator(doctest.ELLIPSIS))
    for region in parser(example.parsed, example.path):
        example.parsed = region.parsed
        if failure := region.evaluator(example):
            return failure


def _policy(example):
    if "plugins" in (table := tomllib.loads(example.parsed)):
        Engine.from_plain(table)


def _state(example):
    Snapshot.from_plain(json.loads(example.parsed))


_EVALUATORS = {"sh": _commands, "console": _transcript, "pycon": _session, "toml": _policy, "json": _state}
_SYBIL = Sybil(
    [SkipParser(), PythonCodeBlockParser(), *(CodeBlockParser(*each) for each in _EVALUATORS.items())]
)


def run_page(page):
    for example in _SYBIL.parse(page).examples():
        with suppress(SkipTest):
            example.evaluate()
