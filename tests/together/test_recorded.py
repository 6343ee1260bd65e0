"""Hold the command to the answers that Hadoop 3.5.0 gave.

Every `recorded/*.jsonl.gz` is run. A line is one case: Hadoop's configuration (`site`, `resource_types`, and
`capacity` or `fair`), a `state`, perhaps `heartbeats`, and what Hadoop did (`expect`). To run a new kind of
case, add its files to `write_files` and a check for each new field of `expect` to `CHECKS`.
The cases of `queues-*` have only nodes, and expect the tree in force or a refusal.
"""

import gzip
import json

import pytest

from recorded_support import RECORDED, run_case, run_queues

pytestmark = pytest.mark.thorough


def recorded_cases(*, of_queues=False):
    for path in sorted(RECORDED.glob("*.jsonl.gz")):
        if path.name.startswith("queues-") != of_queues:
            continue
        for line in gzip.decompress(path.read_bytes()).splitlines():
            case = json.loads(line)
            yield pytest.param(case, id=f"{path.name.removesuffix('.jsonl.gz')}/{case['name']}")


def by(rows, *fields):
    found = {tuple(row[field] for field in fields): row for row in rows}
    assert len(found) == len(rows), "a row is listed twice"
    return found


def compare_amounts(ours, hadoops, field, tolerance):
    """The same rows, and the same amounts in the dimensions that Hadoop's rows list."""
    assert ours.keys() == hadoops.keys()
    for key, row in hadoops.items():
        for dimension, amount in row[field].items():
            assert abs(ours[key][field].get(dimension, 0) - amount) <= tolerance.get(dimension, 0), (
                key,
                dimension,
            )


def check_shares(plan, case):
    """Where ties fall by chance in Hadoop, the case has a tolerance."""
    expect = case["expect"]
    ours, hadoops = (by(answer["shares"], "queue", "partition") for answer in (plan, expect))
    compare_amounts(ours, hadoops, "due", expect.get("tolerance", {}))


def check_starved(plan, case):
    compare_amounts(by(plan["starved"], "app"), by(case["expect"]["starved"], "app"), "owed", {})


def kill_times(answer):
    return {container: row["kill_at"] for (container,), row in by(answer["victims"], "container").items()}


def check_victims(plan, case):
    assert kill_times(plan) == pytest.approx(kill_times(case["expect"]))


def check_victims_among(plan, case):
    """Where Hadoop's order is chance, the case has bounds over many orders in place of one answer."""
    ours = kill_times(plan)
    assert ours.keys() <= set(case["expect"]["victims_among"])
    wait = int(case["site"].get("yarn.scheduler.fair.waitTimeBeforeKill", 15000)) / 1000
    assert ours == pytest.approx(dict.fromkeys(ours, case["state"]["now"] + wait))


def check_victim_count(plan, case):
    least, most = case["expect"]["victim_count"]
    assert least <= len(plan["victims"]) <= most


def check_victim_masters(plan, case):
    masters = {container["id"] for container in case["state"]["containers"] if container.get("master")}
    least, most = case["expect"]["victim_masters"]
    assert least <= len(masters & kill_times(plan).keys()) <= most


def check_placed(answer, case):
    def placed(each):
        return [
            [(row["app"], row["size"], row["locality"], row["reserved"]) for row in beat]
            for beat in each["placed"]
        ]

    assert placed(answer) == placed(case["expect"])


CHECKS = {
    "shares": check_shares,
    "starved": check_starved,
    "victims": check_victims,
    "victims_among": check_victims_among,
    "victim_count": check_victim_count,
    "victim_masters": check_victim_masters,
    "placed": check_placed,
}


@pytest.mark.parametrize("case", list(recorded_cases()))
def test_the_answer_is_hadoops(case, tmp_path):
    answer, _ = run_case(case, tmp_path)
    for field in sorted(case["expect"].keys() - {"tolerance"}):
        CHECKS[field](answer, case)


@pytest.mark.parametrize("case", list(recorded_cases(of_queues=True)))
def test_the_queues_are_hadoops(case, tmp_path):
    result, expect = run_queues(case, tmp_path), case["expect"]
    warned = "Hadoop would refuse" in result.stderr
    if "refused" in expect:
        assert (result.exit_code, warned) in [(2, False), (0, True)]
        assert ".xml" in result.stderr
        return
    assert (result.exit_code, warned) == (0, False), result.stderr
    ours = by(json.loads(result.stdout)["queues"], "queue", "partition")
    hadoops = by(expect["queues"], "queue", "partition")
    for field in ("guarantee", "limit"):
        compare_amounts(ours, hadoops, field, expect.get("tolerance", {}))
    for key, row in hadoops.items():
        assert ours[key]["preemptable"] == row["preemptable"], key
        if "weight" in row:
            assert ours[key]["weight"] == pytest.approx(row["weight"]), key
