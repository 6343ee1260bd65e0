"""Times the rounds of the jar and `giveway yarn serve` together: `python benchmarks/yarn_rounds.py [ROW...]`.

A row is a cluster of `scale/catalogue.py`, to which `+` joins plugins or `journal`. It needs Java 17 and
Maven. `YarnRounds.java` says how the ResourceManager is filled.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from scale.case import write_case
from scale.catalogue import CLUSTERS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "hadoop" / "bridge"))
from java_support import build, java, write_properties

ROWS = [
    "capacity-large-calm+leastloss+journal",
    "capacity-large-busy",
    "capacity-large-busy+leastloss",
    "fair-large-busy",
    "fair-large-busy+leastloss",
]
ROUNDS = 16
CHURN = 1000
RM = "yarn.resourcemanager."
SCHEDULERS = "org.apache.hadoop.yarn.server.resourcemanager.scheduler."


def write_site(case, folder, command):
    scheduler = "fair.FairScheduler" if "fair" in case else "capacity.CapacityScheduler"
    site = case["site"] | {
        RM + "scheduler.class": SCHEDULERS + scheduler,
        RM + "scheduler.monitor.enable": "false",  # the benchmark calls the jar itself
        RM + "scheduler.monitor.policies": "giveway.yarn.GivewayPolicy",
        "yarn.scheduler.fair.preemption": "false",
        "hadoop.security.token.service.use_ip": "false",
        "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
        "hadoop.tmp.dir": folder,
        "yarn.node-attribute.fs-store.root-dir": (folder / "attributes").as_uri(),
        "giveway.command": command,
        "giveway.timeout-ms": 60_000,
    }
    site |= {
        f"{RM}{name}address": "localhost:0" for name in ("", "scheduler.", "resource-tracker.", "admin.")
    }
    write_properties(folder / "conf" / "yarn-site.xml", site)


def measure(row, folder, class_path):
    name, *extras = row.split("+")
    case = CLUSTERS[name]()
    if "fair" in case:  # the run is too short to wait for a timeout
        case["fair"] = re.sub(r"Timeout>\d+<", "Timeout>0<", case["fair"])
    write_case(case, folder)
    tables = ["plugins", *(f"plugins.{each}" for each in extras if each != "journal")]
    (folder / "policy.toml").write_text("".join(f"[{table}]\n" for table in tables))
    command = (
        f"{Path(sys.executable).with_name('giveway')} yarn serve --enforce --policy {folder}/policy.toml"
    )
    write_site(case, folder, command + f" --journal {folder}/journal" * ("journal" in extras))
    program = [*java(folder, log_level="ERROR"), "-Xmx4g", "-cp", f"{folder}/conf:{class_path}", "YarnRounds"]
    printed = subprocess.check_output([*program, folder / "state.json", str(ROUNDS), str(CHURN)])
    faults = [line for line in (folder / "hadoop.log").read_text().splitlines() if "does nothing" in line]
    assert not faults, faults
    return [json.loads(line) for line in printed.splitlines()]


def report(row, rounds):
    loading, first, *both = (each["java"] + each["python"] for each in rounds)
    later = rounds[2:]
    medians = {key: statistics.median(each[key] for each in later) for key in ("java", "python", "wall")}
    print(
        f"{row}: {rounds[-1]['containers']} containers, {sum(each['kills'] for each in rounds)} kills\n"
        f"  CPU s: median {statistics.median(both):.2f}, longest {max(both):.2f}; "
        f"Java {medians['java']:.2f}, Python {medians['python']:.2f}; on the clock {medians['wall']:.2f}\n"
        f"  loading {loading:.2f}, first decision {first:.2f}",
        flush=True,
    )


def main(rows):
    with tempfile.TemporaryDirectory() as scratch:
        class_path = build(Path(scratch), [Path(__file__).with_name("YarnRounds.java")])
        for row in rows:
            report(row, measure(row, Path(scratch, row), class_path))


if __name__ == "__main__":
    main(sys.argv[1:] or ROWS)
