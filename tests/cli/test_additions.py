"""What `plan --place`, `place` and `why` say under a plugin that adds to the policy."""

import pytest

from cli_support import POLICY, STATE, answer, example_state, text, write
from installing import install_plugin

KEEPER = """
import attrs
from giveway import Reason, Setting
from giveway.plugin import Domain, Loan, Place, SoftHold, hookimpl, setting

def because(code, sentence, name):
    return Reason(code, sentence, settings=(Setting(name, "keeper", worth_trying=False),))

@attrs.frozen(eq=False)
class Plugin:
    keep: bool = setting(True, "Whether to keep n1 for large.")
    lend: bool = setting(True, "Whether to lend it.")
    confine: bool = setting(True, "Whether a gang has to be on one node.")

    @hookimpl
    def giveway_holds(self, round):
        if self.keep and "large" in round.cluster.asking:
            place = Place("large", round.cluster.apps["large"].requests[0], "n1")
            yield SoftHold([place], because("kept", "n1 is kept for large", "keep"))
            if self.lend:
                yield Loan("large", 100, because("lent", "it ends by 100", "lend"))

    @hookimpl
    def giveway_domains(self, round):
        why = because("one-node", "it waits for one node", "confine")
        domains = [Domain([node], why) for node in sorted(round.cluster.nodes)]
        return lambda app: domains if app.gang and self.confine else None
"""
LOAN = {"code": "lent", "reason": "it ends by 100", "settings": ["plugins.keeper.lend"]}


def asks(name, gpus, count=1, **fields):
    return {"id": name, "queue": "root.a", "requests": [{"size": {"gpu": gpus}, "count": count}], **fields}


LARGE = asks("large", 4)


@pytest.fixture(params=["capacity", "fair"])
def files(request, tmp_path, monkeypatch):
    """Return a function that writes nodes of 4 GPUs, of which 2 are in use, and these apps."""
    monkeypatch.syspath_prepend(tmp_path)
    install_plugin(tmp_path, "keeper", KEEPER)
    plugins = f"[plugins.{request.param}]\n[plugins.leastloss]\n[plugins.keeper]\n"
    policy = write(tmp_path / "policy.toml", plugins + '[queues."root.a"]\n')

    def arguments(*apps, nodes=("n1",)):
        state = {
            "nodes": [{"id": node, "capacity": {"gpu": 4}} for node in nodes],
            "apps": [{"id": "runs", "queue": "root.a"}, *apps],
            "containers": [{"id": f"on-{n}", "app": "runs", "node": n, "size": {"gpu": 2}} for n in nodes],
        }
        return write(tmp_path / "state.json", state), "--policy", policy

    return arguments


def test_plan_shows_starts_only_when_asked_and_gives_the_reason_of_a_loan(files):
    arguments = files(LARGE, asks("short", 1, 2, duration=60, submitted=1))
    assert "starts" not in answer("plan", *arguments)
    plan = answer("plan", *arguments, "--place")
    start = {"app": "short", "node": "n1", "size": {"gpu": 1}, "count": 2, "reserved": False}
    assert (plan["starts"], [row["app"] for row in plan["waiting"]]) == ([start | LOAN], ["large"])
    page = text("plan", *arguments, "--place")
    assert page.startswith("2 containers of 1 app would start: gpu=2. Nothing has to give way.")
    assert "Starting\n  short in root.a starts 2 containers on n1: gpu=2\n    it ends by 100\n" in page


def test_plan_preempts_only_for_what_does_not_start(tmp_path):
    state = example_state()
    state["nodes"].append({"id": "n4", "capacity": {"gpu": 4}})
    plan = answer("plan", write(tmp_path / "state.json", state), "--policy", POLICY, "--place")
    assert plan["starts"] == [
        {"app": "serving", "node": "n4", "size": {"gpu": 2}, "count": 2, "reserved": False}
    ]
    assert 0 < len(plan["victims"]) < len(answer("plan", STATE, "--policy", POLICY)["victims"])
    assert text("plan", STATE, "--policy", POLICY, "--place").startswith("Nothing would start. ")


def test_plan_folds_many_starts(files):
    arguments = files(*(asks(f"small{n}", 1) for n in range(8)), nodes=["n1", "n2", "n3", "n4"])
    assert "and 3 more containers of 3 apps" in text("plan", *arguments, "--place")
    assert text("plan", *arguments, "--place", "--all").count("starts 1 container") == 8


def test_place_gives_the_reason_of_a_loan(files):
    arguments = files(LARGE, asks("short", 1, duration=60, submitted=1))
    [[row]] = answer("place", *arguments)["placed"]
    assert row.items() >= LOAN.items()
    assert "starts 1 container of gpu=1\n    it ends by 100\n" in text("place", *arguments)


def test_why_finds_the_setting_that_ends_a_soft_hold(files):
    [finding] = answer("why", "long", *files(LARGE, asks("long", 1, submitted=1)))["findings"]
    assert "n1 is kept for large" in finding["reason"]
    assert finding["advice"] == [
        {"set": {"plugins.keeper.keep": "false"}, "effect": "it would start 1 container at once"}
    ]


def test_why_finds_the_setting_that_ends_a_wait_for_a_domain(files):
    [finding] = answer("why", "gang", *files(asks("gang", 2, 2, gang=2), nodes=["n1", "n2"]))["findings"]
    assert "it waits for one node" in finding["reason"]
    assert finding["advice"] == [
        {"set": {"plugins.keeper.confine": "false"}, "effect": "it would start 2 containers at once"}
    ]


@pytest.mark.parametrize(("count", "findings"), [(2, 1), (3, 2)])
def test_why_says_that_an_app_may_start_on_lent_room_and_whether_some_of_it_waits(files, count, findings):
    found = answer("why", "short", *files(LARGE, asks("short", 1, count, duration=60, submitted=1)))[
        "findings"
    ]
    assert len(found) == findings
    assert found[0] == {
        "verdict": "short may start now, on room that is held for another app and lent to it.",
        **LOAN,
        "advice": [{"set": {"plugins.keeper.lend": "false"}, "effect": "it would wait"}],
    }
