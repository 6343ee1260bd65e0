"""Hold the command to the answers that Hadoop 3.5.0 gave.

Every `recorded/*.jsonl.gz` is run. A line is one case: Hadoop's configuration (`site`, `resource_types`,
`capacity`), a `state`, and what Hadoop did (`expect`). To run a new kind of case, add its files to
`write_files` and a check for each new field of `expect` to `CHECKS`.
"""

import gzip
import json
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from click.testing import CliRunner

from giveway_cli import main

RECORDED = Path(__file__).parent / "recorded"
PROPERTY_FILES = {
    "site": "yarn-site.xml",
    "resource_types": "resource-types.xml",
    "capacity": "capacity-scheduler.xml",
}


def recorded_cases():
    for path in sorted(RECORDED.glob("*.jsonl.gz")):
        for line in gzip.decompress(path.read_bytes()).splitlines():
            case = json.loads(line)
            yield pytest.param(case, id=f"{path.name.removesuffix('.jsonl.gz')}/{case['name']}")


def write_files(case, folder):
    (folder / "state.json").write_text(json.dumps(case["state"]))
    for field, name in PROPERTY_FILES.items():
        rows = "".join(
            f"<property><name>{escape(key)}</name><value>{escape(value)}</value></property>\n"
            for key, value in case.get(field, {}).items()
        )
        (folder / name).write_text(f"<configuration>\n{rows}</configuration>\n", encoding="utf-8")


def by(rows, *fields):
    found = {tuple(row[field] for field in fields): row for row in rows}
    assert len(found) == len(rows), "a row is listed twice"
    return found


def check_shares(plan, case):
    """Where ties fall by chance in Hadoop, the case has a tolerance."""
    expect = case["expect"]
    ours, hadoops = (by(answer["shares"], "queue", "partition") for answer in (plan, expect))
    assert ours.keys() == hadoops.keys()
    for place, row in hadoops.items():
        for dimension, amount in row["due"].items():
            due = ours[place]["due"].get(dimension, 0)
            assert abs(due - amount) <= expect.get("tolerance", {}).get(dimension, 0), (place, dimension)


def check_victims(plan, case):
    ours, hadoops = (
        {container: row["kill_at"] for (container,), row in by(answer["victims"], "container").items()}
        for answer in (plan, case["expect"])
    )
    assert ours == pytest.approx(hadoops)


CHECKS = {"shares": check_shares, "victims": check_victims}


@pytest.mark.parametrize("case", list(recorded_cases()))
def test_the_plan_is_hadoops(case, tmp_path):
    write_files(case, tmp_path)
    arguments = ["plan", str(tmp_path / "state.json"), "--yarn-conf", str(tmp_path), "--json"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    assert "Hadoop would refuse" not in result.stderr

    plan = json.loads(result.stdout)
    for field in sorted(case["expect"].keys() - {"tolerance"}):
        CHECKS[field](plan, case)
