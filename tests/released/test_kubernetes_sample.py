"""The state of every release's Kubernetes controller opens whole. Never edit a sample: add a folder.

In the sample, `cheap` is warned for `web`, which needs a host port. A budget keeps `kept` from `next`.
"""

import json
from pathlib import Path

from giveway_kubernetes._planning.record import Record
from kube_hardware import labelled
from kube_objects import node
from kube_rounds import GRACE, Rounds
from kube_workloads import claimant, member

SAVED = (Path(__file__).parent / "kubernetes-1" / "state.json").read_text("utf-8")
BUDGET_SECONDS = 300


def contested():
    running = member("kept", on="n1", labels={"app": "kept"}), member("cheap", on="n2")
    waiting = labelled("web", "team-b", port=80, age=900), claimant("next")
    nodes = [node("n1", gpus=1), node("n2", gpus=1)]
    rounds = Rounds(nodes, *running, *waiting, b=100, budget_seconds=BUDGET_SECONDS)
    rounds.budget({"app": "kept"})
    return rounds


def test_nothing_of_it_is_lost():
    old, new = json.loads(SAVED), json.loads(Record.from_json(SAVED).to_json())
    assert old["notices"] and old["budget_waits"] and old["exclusions"]
    assert {name: new[name] for name in old} == {**old, "version": new["version"]}


def test_its_wait_for_a_budget_goes_on():
    rounds = contested()
    rounds.saved = SAVED
    assert rounds.round(after=BUDGET_SECONDS).warned["kept"] == BUDGET_SECONDS + GRACE
