"""Hadoop's warm round, in CPU time of its thread, without garbage collection."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from .case import Plain

RUN = Path(__file__).resolve().parents[2] / "tests" / "hadoop" / "reference" / "run"
JVM = {"HEAP": "7g", "JAVA_FLAGS": "-XX:+UseSerialGC"}
WARM_ROUNDS = {"capacity": 300, "fair": 15}  # Fair's program warms up for some seconds before it counts


class WarmRound(NamedTuple):
    answer: Plain
    seconds: float
    search: float | None = None  # under Fair, the part that looks for victims


def can_run_hadoop() -> bool:
    return all(map(shutil.which, ["bash", "java", "javac", "mvn"]))


def time_hadoop(case: Plain) -> WarmRound:
    scheduler = "fair" if "fair" in case else "capacity"
    command = ["bash", str(RUN), scheduler, "--time", str(WARM_ROUNDS[scheduler])]
    line = json.dumps(case).encode() + b"\n"
    answer = json.loads(
        subprocess.run(command, input=line, stdout=subprocess.PIPE, env=JVM | os.environ, check=True).stdout
    )
    if "error" in answer:
        raise RuntimeError(f"Hadoop refuses the cluster: {answer['error']}")
    if scheduler == "capacity":
        return WarmRound(answer, answer["warm_ms"] / 1000)
    return WarmRound(answer, (answer["update_ms"] + answer["search_ms"]) / 1000, answer["search_ms"] / 1000)
