"""The commands that a round gives, on recorded replies."""

import re

import pytest

from giveway import InputError
from giveway_slurm import Options, SlurmError
from giveway_slurm._controller.host import SlurmHost
from slurm_replies import number, recorded

POLICY = {
    "grace": 30,
    "dimensions": ["gpu"],
    "plugins": {"fair": {}, "leastloss": {}},
    "queues": {"root.science.lab": {"weight": 3}, "root.batch": {}},
}


class Rounds:
    """Calls the host as the loop does. The record goes through its stored form in each round."""

    def __init__(self, replies, policy=POLICY, enforce=True, **options):
        self.replies, self.policy, self.record = replies, policy, None
        self.options = Options(enforce=enforce, **options)
        self.confirmed, self.errors = {}, []
        self.restart()

    def restart(self):
        self.host = SlurmHost(self.options)
        self.remarks = list(self.host.adopt(self.policy))

    def plan(self, seconds=0):
        self.replies.now += seconds
        self.replies.write()
        while (view := self.host.observe()) is None:
            pass
        self.last = self.host.plan(view, self.record, self.replies.now)
        return self.last

    def act(self):
        self.replies.write()
        plan, lines = self.last, []
        for action in plan.actions:
            try:
                if self.options.enforce:
                    self.host.apply(action.what, plan.record, self.confirmed.__setitem__)
                else:
                    lines += self.host.pretend(action.what, plan.record, self.replies.now)
            except SlurmError as error:
                self.errors.append(str(error))
        self.record = type(plan.record).from_json(plan.record.to_json())
        changes = self.replies.changes()
        for name, comment in re.findall(r"JobId=(\d+) AdminComment=(.*)", "\n".join(changes)):
            next(job for job in self.replies.jobs if str(job["job_id"]) == name)["admin_comment"] = comment
        return lines + changes

    def run(self, seconds=0):
        self.plan(seconds)
        return self.act()


def attach(replies, name, nodes):
    replies.job(name)["resv_name"] = f"giveway-{replies.id(name)}"
    replies.reserve(f"giveway-{replies.id(name)}", nodes)


def begin_exit(replies, name):
    exiting = recorded("exiting")["jobs"][0]
    replies.job(name).update(
        {key: exiting[key] for key in ("job_state", "restart_cnt", "gres_detail", "start_time")}
    )


def end_exit(replies, name):
    delay = {"state_reason": "BeginTime", "eligible_time": number(replies.now + 121)}
    replies.job(name).update(job_state=["PENDING"], job_resources=None, nodes="", **delay)


def starting_with(words, lines):
    return [line for line in lines if line.startswith(words)]


@pytest.fixture
def due(replies):
    """`plain` has been warned for a claimant of half of n1, and its time is up."""
    replies.submit("node", required_nodes="n1", tres_per_node="gres/gpu:2")
    replies.job("plain")["comment"] = f"giveway:checkpointed={replies.now}"
    rounds, kill_at = Rounds(replies), replies.now + 30
    assert rounds.run() == [
        f"scontrol update JobId={replies.id('plain')} AdminComment=giveway:kill-at={kill_at}"
    ]
    assert rounds.run(29) == []
    replies.now += 1
    return rounds


@pytest.fixture
def exiting(replies, due):
    due.plan()
    attach(replies, "node", "n1")
    assert due.act()[-1] == f"scontrol requeue Incomplete {replies.id('plain')}"
    due.record.refusals.clear()  # the stand-in has left the job running
    begin_exit(replies, "plain")
    return due


def test_the_room_is_reserved_before_the_kill(replies, due):
    claimant = replies.id("node")
    due.plan()
    attach(replies, "node", "n1")
    create, update, requeue = due.act()
    assert create.startswith(f"scontrol create reservation Reservation=giveway-{claimant} Nodes=n1 Users=1 ")
    assert "IGNORE_JOBS,FLEX,NO_HOLD_JOBS_AFTER_END" in create
    assert update == f"scontrol update JobId={claimant} Reservation=giveway-{claimant}"
    assert requeue == f"scontrol requeue Incomplete {replies.id('plain')}"


def test_nobody_is_killed_if_the_reservation_is_refused(replies, due):
    replies.hook("after", "echo refused >&2; exit 1")
    assert [line.split()[1] for line in due.run()] == ["create"]
    assert due.confirmed == {f"{replies.id('plain')}@n1": False}
    assert due.run(1) == [f"scontrol update JobId={replies.id('plain')} AdminComment="]
    assert due.record.evictions == {}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("plain", {"job_state": ["COMPLETED"]}),
        ("plain", {"restart_cnt": 1}),
        ("plain", {"job_resources": "unreadable"}),
        ("node", {"job_state": ["CANCELLED"]}),
        ("node", {"hold": True}),
    ],
)
def test_nobody_is_killed_if_either_job_has_changed_since_the_plan(replies, due, name, fields):
    due.plan()
    attach(replies, "node", "n1")
    replies.job(name).update(fields)
    assert not starting_with(("scontrol requeue", "scancel"), due.act())


def test_a_victim_that_turns_requeuing_off_at_the_last_moment_is_cancelled(replies, due):
    due.plan()
    attach(replies, "node", "n1")
    replies.job("plain")["requeue"] = False
    assert due.act()[-1] == f"scancel {replies.id('plain')}"


def test_a_victim_that_slurm_will_not_requeue_is_passed_over(replies, due):
    attach(replies, "node", "n1")
    replies.hook("after", '[ "$2" != requeue ]')
    due.run()
    assert [victim.container.app for victim in due.plan(1).decision.victims] == [replies.id("small")]


def test_an_exiting_victim_keeps_its_gpus_also_after_a_restart_and_nobody_else_is_picked(replies, exiting):
    exiting.restart()
    assert exiting.run(10) == []
    container = exiting.last.cluster.containers[f"{replies.id('plain')}@n1"]
    assert container.size["gpu"] == 2 and container.stopping is not None
    assert exiting.host.was_killed(container.id, container.started) is True


def test_the_delay_is_lifted_once_the_claimant_runs(replies, exiting):
    victim, claimant = replies.id("plain"), replies.id("node")
    running = {
        key: replies.job("small")[key] for key in ("job_state", "job_resources", "gres_detail", "nodes")
    }
    end_exit(replies, "plain")
    assert exiting.run(1) == [f"scontrol update JobId={victim} AdminComment="]
    replies.job("node").update(running)
    assert exiting.run(1) == [
        f"scontrol update JobId={claimant} Reservation=",
        f"scontrol delete Reservation=giveway-{claimant}",
        f"scontrol update JobId={victim} StartTime=now",
    ]
    assert exiting.record.kills == {}


def test_a_claimant_that_does_not_start_in_its_room_loses_it_and_stops_claiming(replies, exiting):
    end_exit(replies, "plain")
    exiting.run(1)
    assert starting_with("scontrol delete", exiting.run(70))
    assert not exiting.plan(1).cluster.asking


@pytest.mark.parametrize(("spare", "victims"), [(False, 1), (True, 0)])
def test_only_the_operator_lets_a_job_opt_out(replies, spare, victims):
    replies.submit("node", required_nodes="n2")
    assert len(Rounds(replies, spare_no_requeue=spare).plan().decision.victims) == victims


def test_a_job_of_two_nodes_gets_two_nodes(replies):
    replies.submit("halves")
    replies.job("whole")["comment"] = f"giveway:checkpointed={replies.now}"
    rounds = Rounds(replies, {**POLICY, "grace": 0})
    assert len({hold.node for hold in rounds.plan().decision.holds}) == 2


@pytest.mark.parametrize(
    ("comment", "signals"),
    [
        ("", []),
        ("giveway:signal=USR2", ["USR2"]),
        ("giveway:signal=B:USR1", ["USR1 --batch"]),
        ("giveway:signal=KILL", []),
    ],
)
def test_a_signal_goes_once_to_a_job_that_asks_for_it(replies, comment, signals):
    replies.submit("node", required_nodes="n2")
    replies.job("whole")["comment"] = comment
    rounds = Rounds(replies)
    sent = starting_with("scancel", rounds.run() + rounds.run(1))
    assert sent == [f"scancel --signal={each} {replies.id('whole')}" for each in signals]


def test_a_job_whose_warning_was_never_written_gets_its_whole_grace(replies):
    replies.submit("node", required_nodes="n2")
    rounds = Rounds(replies)
    rounds.record = rounds.plan().record  # it was saved, and then the controller was killed
    assert rounds.run(300) == []
    warning = f"AdminComment=giveway:kill-at={replies.now + 35}"
    assert rounds.run(5) == [f"scontrol update JobId={replies.id('whole')} {warning}"]
    assert starting_with("scontrol create", rounds.run(30))


def test_the_hourly_cap_stops_even_the_warning(replies):
    replies.submit("node")
    assert Rounds(replies, evictions_per_hour=0).run() == []


def test_nobody_is_killed_beside_an_unreadable_job_and_other_nodes_are_still_served(replies):
    replies.job("plain")["job_resources"] = None
    replies.submit("node", required_nodes="n1")
    replies.submit("range", required_nodes="n2")
    rounds = Rounds(replies)
    assert [victim.container.app for victim in rounds.plan().decision.victims] == [replies.id("whole")]
    assert len(rounds.last.remarks) == 1 and rounds.plan(1).remarks == []


def test_the_last_accounts_serve_while_slurmdbd_is_down(replies, monkeypatch):
    job, rounds = replies.submit("node"), Rounds(replies)
    rounds.plan()
    monkeypatch.setattr("giveway_slurm._client.reader.ACCOUNTS_SECONDS", 0)
    replies.hook("before", '[ "$1" != sacctmgr ] || exit 1')
    assert rounds.plan(1).cluster.apps[job].queue == "root.science.lab"


def test_an_observer_changes_nothing_and_picks_no_second_victim(replies):
    replies.submit("node", required_nodes="n1", tres_per_node="gres/gpu:2")
    rounds = Rounds(replies, enforce=False)
    lines = [line for seconds in (0, 10, 20, 1, 100, 100, 100) for line in rounds.run(seconds)]
    assert [line.split()[1] for line in lines] == ["warn", "requeue"]
    assert len(rounds.last.cluster.containers) == 7


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [("PreemptType", "preempt/qos", "own preemption"), ("AccountingStorageEnforce", "none", "any account")],
)
def test_a_reconfiguration_can_end_enforcing(replies, due, name, value, words):
    replies.configure(name, value)
    with pytest.raises(SlurmError, match=words):
        due.plan()


@pytest.mark.parametrize("plugin", ["backfill", "topology"])
def test_a_plugin_without_effect_is_remarked_on(replies, plugin):
    rounds = Rounds(replies, {**POLICY, "plugins": {**POLICY["plugins"], plugin: {}}})
    assert [remark.split(",")[0] for remark in rounds.remarks] == [f"{plugin} has no effect on Slurm"]


@pytest.mark.parametrize(
    "plugins",
    [
        {"capacity": {"lazy": True}},
        {"capacity": {}, "fifo": {}},
        {"fair": {}, "leastloss": {"move_within": 60}},
    ],
)
def test_a_policy_that_slurm_cannot_carry_out_is_refused(replies, plugins):
    with pytest.raises(InputError, match="not for Slurm"):
        Rounds(replies, {**POLICY, "plugins": plugins})


@pytest.mark.parametrize(
    "plugins", [{"capacity": {}}, {"fair": {}}, {"fair": {}, "leastloss": {}, "decay": {}}]
)
def test_each_entitlement_reserves_for_its_claimant(replies, plugins):
    claimant = replies.submit("node", required_nodes="n2")
    rounds = Rounds(replies, {"plugins": plugins, "queues": POLICY["queues"]})
    lines = [line for _ in range(6) for line in rounds.run(20)]
    assert starting_with(f"scontrol create reservation Reservation=giveway-{claimant} Nodes=n2 ", lines)


@pytest.mark.parametrize("entitlement", ["fair", "capacity"])
def test_the_jobs_of_a_long_queue_take_turns(replies, monkeypatch, entitlement):
    monkeypatch.setattr("giveway_slurm._planning.turns.CLAIMANTS_TIMES_NODES", 0)
    hopeless = {**replies.job("spread"), "tres_per_job": "gres/gpu:16"}  # more than the lab's share
    replies.jobs += [{**hopeless, "job_id": 100 + each} for each in range(60)]
    replies.jobs.append({**replies.job("node"), "job_id": 999, "required_nodes": "n2"})
    rounds = Rounds(replies, {**POLICY, "grace": 600, "plugins": {entitlement: {}}})
    served = []
    for _ in range(7):
        rounds.run(5)
        assert len(rounds.last.shown.asking) <= 21 and len(rounds.last.cluster.asking) == 61
        served.append([victim.claimant for victim in rounds.last.decision.victims])
    assert served[0] == [] and served[-2:] == [["999"], ["999"]]


def test_jobs_that_wait_for_their_turn_leave_the_fair_shares_as_they_are(replies, monkeypatch):
    monkeypatch.setattr("giveway_slurm._planning.turns.CLAIMANTS_TIMES_NODES", 0)
    replies.jobs += [{**replies.job("half"), "job_id": 100 + each} for each in range(30)]
    plan = Rounds(replies, evictions_per_hour=8).plan()
    shown, real = (plan.engine.decide(each, replies.now).shares for each in (plan.shown, plan.cluster))
    assert len(plan.shown.asking) == 2
    assert [share.due for share in shown] == [share.due for share in real]
