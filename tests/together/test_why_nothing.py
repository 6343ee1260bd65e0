"""Operators' questions, each with the cause that was confirmed on Hadoop."""

import json

import pytest
from click.testing import CliRunner

from giveway_cli import main
from recorded_support import RECORDED, write_files

CASES = [json.loads(line) for line in (RECORDED / "why-nothing.jsonl").read_text().splitlines()]


def ask(*arguments, folder):
    words = [*arguments, str(folder / "state.json"), "--yarn-conf", str(folder), "--json"]
    return json.loads(CliRunner().invoke(main, words, catch_exceptions=False).stdout)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_why_names_the_cause_and_its_first_advice_changes_the_plan(case, tmp_path):
    write_files(case, tmp_path)
    finding = ask("why", case["app"], folder=tmp_path)["findings"][0]
    assert {case["setting"], *case.get("other_settings", [])} & set(finding["settings"][:3])

    flags = [f"--set={key}={value}" for key, value in finding["advice"][0]["set"].items()]
    assert any(case["setting"] in flag for flag in flags)
    before, after = (ask("plan", *more, folder=tmp_path)["victims"] for more in ([], flags))
    assert after
    assert min(row["kill_at"] for row in after) > max((row["kill_at"] for row in before), default=0)
