"""Lay a recorded case out as an operator's files, and run the command on them."""

import json
from pathlib import Path
from xml.sax.saxutils import escape

from click.testing import CliRunner

from giveway_cli import main

RECORDED = Path(__file__).parent / "recorded"
PROPERTY_FILES = {
    "site": "yarn-site.xml",
    "resource_types": "resource-types.xml",
    "capacity": "capacity-scheduler.xml",
}


def write_files(case, folder):
    (folder / "state.json").write_text(json.dumps(case["state"]))
    for field, name in PROPERTY_FILES.items():
        rows = "".join(
            f"<property><name>{escape(key)}</name><value>{escape(value)}</value></property>\n"
            for key, value in case.get(field, {}).items()
        )
        (folder / name).write_text(f"<configuration>\n{rows}</configuration>\n", encoding="utf-8")
    if "capacity_xml" in case:
        (folder / "capacity-scheduler.xml").write_text(case["capacity_xml"], encoding="utf-8")
    if "fair" in case:
        (folder / "fair-scheduler.xml").write_text(case["fair"], encoding="utf-8")


def run_case(case, folder):
    """`place` if the case has heartbeats, and otherwise `plan`. Return the answer and the warnings."""
    write_files(case, folder)
    command = ["place", "--nodes", ",".join(case["heartbeats"])] if "heartbeats" in case else ["plan"]
    arguments = [*command, str(folder / "state.json"), "--yarn-conf", str(folder), "--json"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    assert "Hadoop would refuse" not in result.stderr
    return json.loads(result.stdout), result.stderr


def run_queues(case, folder):
    write_files(case, folder)
    arguments = ["queues", "--state", str(folder / "state.json"), "--yarn-conf", str(folder), "--json"]
    return CliRunner().invoke(main, arguments, catch_exceptions=False)
