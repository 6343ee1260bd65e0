"""The jar in a real ResourceManager, with a child that answers as the test says."""

import json

import pytest
from java_support import replace
from live_cluster import PREEMPTED, is_alive, until


class Puppet:
    def __init__(self, cluster, folder, site=()):
        self._folder = folder
        (folder / "questions").touch()
        replace(folder / "orders", "{}")
        cluster.start_puppet(folder, {"giveway.max-kills-per-round": 2, **dict(site)})
        self.rounds(1)

    @property
    def questions(self):
        return [json.loads(line) for line in (self._folder / "questions").read_text().split("\n")[:-1]]

    def told(self, kind):
        return [value for question in self.questions for value in question[kind]]

    def rounds(self, count=3):
        """Wait for so many questions. After three, the first one's answer has been carried out."""
        asked = len(self.questions)
        until(lambda: len(self.questions) >= asked + count)

    def order(self, **orders):
        replace(self._folder / "orders", json.dumps(orders))

    def has(self, **orders):
        """Give orders about what exists now, and wait until they are carried out."""
        self.rounds(2)
        self.order(**orders)
        self.rounds()


@pytest.fixture
def puppet(cluster, tmp_path):
    return Puppet(cluster, tmp_path)


def test_a_warning_reaches_the_master_and_only_capacity_takes_it_back(cluster, puppet):
    app = cluster.submit("a", count=2).until_running(2)
    victim, _ = app.containers
    puppet.has(warn=[victim])
    until(lambda: app.warnings > 2)
    assert app.warned == {"negotiable" if cluster.scheduler == "capacity" else "strict": [victim]}

    puppet.has()
    heard, beats = app.warnings, app.beats
    until(lambda: app.beats > beats + 5)
    assert (app.warnings > heard + 1) == (cluster.scheduler == "fair")
    assert app.kills == 0


def test_a_killed_container_counts_as_preempted_and_keeps_its_room_until_it_exits(cluster, puppet):
    app = cluster.submit("a", count=1, launch=True).until_running(1)
    [victim] = app.containers
    until(lambda: list(cluster.folder.glob(f"local*/nmPrivate/{app.id}/{victim}/*.pid")))
    puppet.rounds()
    puppet.order(kill=[victim])
    until(lambda: victim in puppet.told("gone_containers"))
    puppet.order()
    assert (app.exits, app.kills) == ([PREEMPTED], 1)
    assert puppet.told("killed") == [victim]
    assert [each["stopping"] for each in puppet.told("containers") if each["id"] == victim][:2] == [
        False,
        True,
    ]


def test_orders_for_an_app_that_has_just_ended_are_harmless(cluster, puppet, tmp_path):
    app = cluster.submit("a", count=2).until_running(2)
    warned, killed = app.containers
    puppet.rounds(2)
    puppet.order(wait="go", warn=[warned], kill=[killed])
    cluster.until_logged("waiting")
    app.do("end")
    until(lambda: app.state == "KILLED" and not app.containers)
    puppet.order()
    (tmp_path / "go").touch()
    puppet.rounds()
    assert (puppet.told("killed"), len(cluster.children)) == ([], 1)
    cluster.submit("b", count=1).until_running(1)


def reserving(cluster):
    """Return an app that has reserved a node, as each has only 3 GiB free."""
    cluster.submit("a", gib=5, count=4).until_running(4)
    app = cluster.submit("b", gib=4, count=1)
    until(lambda: app.reserved)
    return app


def test_a_reservation_is_reported_and_can_be_cancelled(cluster, puppet):
    app = reserving(cluster)
    reservation = min(app.reserved)
    until(lambda: any(each["id"] == reservation and each["reserved"] for each in puppet.told("containers")))
    puppet.order(kill=[reservation])
    until(lambda: reservation in puppet.told("killed"))
    assert reservation not in app.reserved


def test_a_hold_cancels_the_reservation_of_another_app(cluster, puppet):
    app, claimant = reserving(cluster), cluster.submit("b")
    node = min(app.reserved.values())
    puppet.has(holds={node: [claimant.id]})
    assert node not in app.reserved.values()


def test_a_hold_keeps_out_other_apps_even_new_ones_and_masters(cluster, tmp_path):
    puppet = Puppet(cluster, tmp_path, {"giveway.max-kills-per-round": 4})
    claimant, other, nodes = cluster.submit("b"), cluster.submit("a"), cluster.nodes
    puppet.has(holds={node: [claimant.id] for node in nodes})
    other.do("want", count=1)
    claimant.do("want", count=32)
    claimant.until_running(32)

    # A new app is covered only from the next round on, so these arrive while the cluster is full.
    new, managed = cluster.submit("a", count=1), cluster.submit("a", master="sleep 300")
    until(lambda: new.blacklist == managed.blacklist == nodes)
    for container in list(claimant.containers)[:3]:
        claimant.do("release", container=container)
    claimant.until_running(29)
    puppet.rounds()
    assert other.containers == new.containers == managed.containers == {}
    puppet.order()
    for app in other, new, managed:
        app.until_running(1)


def test_a_master_keeps_its_own_blacklist_and_cannot_lift_a_hold(cluster, puppet):
    claimant, other, (own, held, *_) = cluster.submit("b"), cluster.submit("a", gib=8), cluster.nodes
    other.do("blacklist", node=own, on=True)
    until(lambda: other.blacklist == [own])
    puppet.has(holds={own: [claimant.id], held: [claimant.id]})
    assert (other.blacklist, claimant.blacklist) == ([own, held], [])

    other.do("want", count=9)
    until(lambda: puppet.told("apps")[-1].get("blacklist") == [own])
    other.do("want", count=0)
    beats = other.beats
    other.do("blacklist", node=held, on=False)
    until(lambda: other.beats > beats + 2 and other.blacklist == [own, held])
    puppet.has()
    assert other.blacklist == [own]


def test_the_child_is_told_of_locality_partitions_and_gpus_and_then_only_of_changes(cluster, puppet):
    first, *_, last = cluster.nodes
    gpus = {"gpus": 1} if cluster.scheduler == "fair" else {}
    cluster.do("label", node=last, label="big")
    try:
        app = cluster.submit("b", gib=8, count=2, only_on=first, **gpus).until_running(1)
        puppet.rounds()
        nodes = {node["id"]: node for node in puppet.told("nodes")}
        [request], quiet = puppet.told("apps")[-1]["requests"], puppet.questions[-1]
    finally:
        cluster.do("label", node=last, label="")
    assert (request["nodes"], request["count"], request["priority"]) == ([first], 1, 1)
    assert puppet.told("apps")[-1]["id"] == app.id
    if gpus:
        assert request["size"] == {"memory-mb": 8192, "vcores": 1, "yarn.io/gpu": 1}
        assert (nodes[last]["partition"], nodes[last]["capacity"]["yarn.io/gpu"]) == ("", 2)
    else:
        assert request["size"] == {"memory-mb": 8192}
        assert (nodes[last]["partition"], quiet["shared_partitions"]) == ("big", ["big"])
    assert quiet["nodes"] == quiet["apps"] == quiet["containers"] == [] and "conf" not in quiet
    assert all(key.startswith("yarn.") for key in puppet.questions[0]["conf"]["properties"])


FAULTS = {
    "dead": ({"fault": "die"}, "it has closed its output"),
    "hung": ({"fault": "hang"}, "no answer within 2000 ms"),
    "deaf": ({"fault": "deaf", "kill": []}, "no answer within 2000 ms"),
    "not JSON": ({"text": "kill them all"}, "makes no sense"),
    "null": ({"text": "null"}, "it is null"),
    "endless": ({"text": "[", "times": 20_000_000}, "longer than 16 MiB"),
    "no list": ({"warn": None}, "makes no sense"),
    "version": ({"version": 2}, "another version"),
    "round": ({"round": 0}, "another round"),
    "container": ({"warn": ["container_1_1_1_1"]}, "an unknown container"),
    "node": ({"holds": {"nowhere:1": []}}, "an unknown node"),
    "too many": ({}, "more kills than a round may make"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_child_kills_nobody_loses_its_holds_and_is_replaced(cluster, tmp_path, fault):
    puppet, (orders, cause) = Puppet(cluster, tmp_path, {"giveway.timeout-ms": 2000}), FAULTS[fault]
    app, claimant = cluster.submit("a", count=3).until_running(3), cluster.submit("b")
    holds, kill = {cluster.nodes[0]: [claimant.id]}, list(app.containers)[: 3 if fault == "too many" else 1]
    puppet.has(holds=holds)
    assert app.blacklist == list(holds)

    [child], beats = cluster.children, app.beats
    puppet.order(**{"holds": holds, "kill": kill, **orders})
    if fault == "deaf":
        puppet.rounds(1)
        cluster.submit("b", name="a name that fills the pipe" * 10_000)
    cluster.until_logged(cause)
    puppet.order()
    until(lambda: not is_alive(child) and app.blacklist == [] and app.beats > beats)
    puppet.rounds()
    assert (app.kills, app.warned) == (0, {})
    assert is_alive(cluster.children[-1])


def test_taking_the_jar_off_the_list_ends_the_child_and_lifts_the_holds(cluster, puppet):
    app, claimant = cluster.submit("a"), cluster.submit("b")
    puppet.has(holds={cluster.nodes[0]: [claimant.id]})
    assert app.blacklist
    cluster.configure({})
    until(lambda: not is_alive(cluster.children[0]) and app.blacklist == [])


@pytest.mark.parametrize(
    ("command", "site", "logged"),
    [
        ("", {}, "giveway is off: giveway.command is not set"),
        ("true", {"giveway.interval-ms": 0}, "giveway is off: giveway.interval-ms: expected a whole number"),
        ("/nowhere/giveway", {}, 'giveway does nothing for 2 s: Cannot run program "/nowhere/giveway"'),
    ],
)
def test_a_bad_setting_is_logged_and_the_resourcemanager_runs_on(cluster, command, site, logged):
    cluster.start_jar(command, site)
    cluster.until_logged(logged)
    cluster.submit("a", count=1).until_running(1)
