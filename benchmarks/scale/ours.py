"""giveway's round, as `giveway plan --timings` measures it: on a new engine, in a fresh process."""

import json
import subprocess
import sys
from pathlib import Path
from statistics import median
from typing import NamedTuple

import tomli_w

from giveway_yarn import read_conf

from .case import Plain

GIVEWAY = [sys.executable, "-c", "import giveway_cli; giveway_cli.main()"]


class Plan(NamedTuple):
    answer: Plain
    load: float
    decide: float


class Entitlement(NamedTuple):
    name: str
    with_own_defaults: bool = False
    turned_on: tuple[str, ...] = ()


def time_plan(folder: Path, repeats: int, leastloss_under: Entitlement | None = None) -> Plan:
    """Take the medians, with Hadoop's configuration or with `leastloss` under an entitlement."""
    if leastloss_under:
        policy = ["--policy", str(_write_leastloss_policy(folder, leastloss_under))]
    else:
        policy = ["--yarn-conf", str(folder / "conf")]
    command = [*GIVEWAY, "plan", str(folder / "state.json"), *policy, "--timings", "--json"]
    timings = []
    for _ in range(repeats):
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        if done.returncode:
            raise RuntimeError(f"giveway fails on {folder.name}: {done.stderr}")
        answer = json.loads(done.stdout)
        timings.append(answer.pop("timings"))
    return Plan(answer, median(each["load"] for each in timings), median(each["decide"] for each in timings))


def _write_leastloss_policy(folder: Path, entitlement: Entitlement) -> Path:
    """Hadoop's queues, and its settings for the entitlement if that is the one configured."""
    policy = read_conf(folder / "conf").policy
    settings = {} if entitlement.with_own_defaults else policy["plugins"].get(entitlement.name, {})
    plugins = {entitlement.name: settings | dict.fromkeys(entitlement.turned_on, True), "leastloss": {}}
    words = ["leastloss", *["defaults"] * entitlement.with_own_defaults, *entitlement.turned_on]
    path = folder / f"{entitlement.name}+{'-'.join(words)}.toml"
    path.write_text(tomli_w.dumps(policy | {"plugins": plugins}))
    return path
