"""The commands that a round gives, on recorded replies."""

import json

import attrs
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
        plan, lines = self.last, []
        for action in plan.actions:
            self.replies.write()
            try:
                if self.options.enforce:
                    self.host.apply(action.what, plan.record, self.confirmed.__setitem__)
                else:
                    lines += self.host.pretend(action.what, plan.record, self.replies.now)
            except SlurmError as error:
                self.errors.append(str(error))
                lines += self.replies.changes()
            for change in self.replies.changes():
                self.replies.follow(change)
                lines.append(change)
        self.record = type(plan.record).from_json(plan.record.to_json())
        return lines

    def run(self, seconds=0):
        self.plan(seconds)
        return self.act()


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
def claiming(replies):
    """A job waits for half of n1, where `plain` has just saved its work."""
    replies.submit("node", required_nodes="n1", tres_per_node="gres/gpu:2")
    replies.job("plain")["comment"] = f"giveway:checkpointed={replies.now}"
    return Rounds(replies)


@pytest.fixture
def due(replies, claiming):
    """`plain` has been warned, and its time is up."""
    claiming.run()
    assert claiming.run(29) == []
    replies.now += 1
    return claiming


@pytest.fixture
def exiting(replies, due):
    assert due.run() == [f"scontrol requeue Incomplete {replies.id('plain')}"]
    due.record.refusals.clear()  # the stand-in has left the job running
    begin_exit(replies, "plain")
    return due


def test_the_room_is_reserved_before_the_warning(replies, claiming):
    claimant = replies.id("node")
    create, attach, warn = claiming.run()
    assert create.startswith(f"scontrol create reservation Reservation=giveway-{claimant} Nodes=n1 Users=1 ")
    assert "IGNORE_JOBS,FLEX,NO_HOLD_JOBS_AFTER_END" in create
    assert attach == f"scontrol update JobId={claimant} Reservation=giveway-{claimant}"
    assert warn.endswith(f"JobId={replies.id('plain')} AdminComment=giveway:kill-at={replies.now + 30}")


def test_nobody_is_warned_if_the_reservation_is_refused(replies, claiming):
    replies.hook("after", "echo refused >&2; exit 1")
    assert [line.split()[1] for line in claiming.run()] == ["create"]
    assert not claiming.plan(1).decision.victims


def test_nobody_is_killed_if_the_reservation_is_lost_and_cannot_be_made_again(replies, due):
    replies.reservations.clear()
    replies.hook("after", "echo refused >&2; exit 1")
    assert [line.split()[1] for line in due.run()] == ["create"]
    assert due.confirmed == {f"{replies.id('plain')}@n1": False}
    assert f"scontrol update JobId={replies.id('plain')} AdminComment=" in due.run(1)
    assert due.record.evictions == {}


def test_a_reservation_that_has_run_out_is_made_anew_before_the_kill(replies, due):
    replies.reservations[0]["end_time"] = number(replies.now)
    assert [line.split()[1] for line in due.run()] == ["update", "delete"]
    assert [line.split()[1] for line in due.run(1)] == ["create", "update", "requeue"]


def test_the_room_stays_reserved_when_a_warned_job_ends_by_itself(replies, claiming):
    claiming.run()
    replies.job("plain")["job_state"] = ["COMPLETED"]
    assert claiming.run(5) == []
    assert claiming.last.wake == replies.now


def test_a_claimant_whose_victim_is_spared_loses_its_reservation_and_may_claim_again(replies, claiming):
    claiming.run()
    claiming.host.adopt({**POLICY, "queues": {**POLICY["queues"], "root.batch": {"preemptable": False}}})
    assert [line.split()[1] for line in claiming.run(5)] == ["update", "delete", "update"]
    claiming.restart()
    assert starting_with("scontrol create", claiming.run(5))


@pytest.mark.slow
def test_a_command_that_hangs_before_the_kill_kills_nothing(replies, due):
    due.plan()
    due.options = attrs.evolve(due.options, command_seconds=3)
    due.restart()
    replies.hook("before", "exec sleep 600")
    assert due.act() == [] and "no answer in 3 s" in due.errors[0]
    assert due.confirmed == {f"{replies.id('plain')}@n1": False}


def test_a_job_that_runs_again_on_its_node_after_a_long_outage_is_warned_anew(replies, exiting):
    again = {"job_state": ["RUNNING"], "gres_detail": ["gpu:a100:2(IDX:0-1)"]}
    replies.job("plain").update(again, start_time=number(replies.now + 200))
    exiting.restart()
    assert not starting_with("scontrol requeue", exiting.run(210) + exiting.run(1))
    assert [(each.container.app, each.phase) for each in exiting.last.decision.victims] == [
        (replies.id("plain"), "warned")
    ]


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
    replies.job(name).update(fields)
    assert not starting_with(("scontrol requeue", "scancel"), due.act())


@pytest.mark.parametrize("field", ["requeue", "batch_flag"])
def test_a_victim_that_cannot_be_requeued_at_the_last_moment_is_cancelled(replies, due, field):
    due.plan()
    replies.job("plain")[field] = False
    assert due.act()[-1] == f"scancel {replies.id('plain')}"


def test_a_victim_that_slurm_will_not_requeue_is_passed_over(replies, due):
    replies.hook("after", '[ "$2" != requeue ]')
    due.run()
    assert [victim.container.app for victim in due.plan(1).decision.victims] == [replies.id("small")]


def test_a_requeue_is_neither_denied_nor_repeated_if_slurmctld_goes_down_just_after_it(replies, due):
    # `scontrol show job` then succeeds, and lists nothing.
    replies.hook("after", "cp empty.json jobs.json")
    (replies.folder / "empty.json").write_text(json.dumps({"jobs": [], **replies.outside}))
    assert due.run() == [f"scontrol requeue Incomplete {replies.id('plain')}"]
    assert due.confirmed == {} and "is not known" in due.errors[0]
    begin_exit(replies, "plain")
    assert due.run(20) == []
    container = due.last.cluster.containers[f"{replies.id('plain')}@n1"]
    assert due.host.was_killed(container.id, container.started) is True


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
    assert rounds.run(5)[-1] == f"scontrol update JobId={replies.id('whole')} {warning}"
    assert rounds.run(30) == [f"scancel {replies.id('whole')}"]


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
    replies.outside["errors"] = [{"error": "Connection refused", "source": "slurmdb_tres_get"}]
    assert rounds.plan(1).cluster.apps[job].queue == "root.science.lab"


def test_an_observer_changes_nothing_and_picks_no_second_victim(replies):
    replies.submit("node", required_nodes="n1", tres_per_node="gres/gpu:2")
    rounds = Rounds(replies, enforce=False)
    lines = dict.fromkeys(line for seconds in (0, 10, 20, 1, 100, 100, 100) for line in rounds.run(seconds))
    assert [line.split()[1] for line in lines] == ["reserve", "warn", "requeue"]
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


def test_a_plugin_without_effect_bars_no_claim(replies):
    replies.submit("node", tres_per_node="", tres_per_job="gres/gpu:6")
    queues = {**POLICY["queues"], "root.science": {"topology": {"require": "rack"}}}
    policy = {**POLICY, "plugins": {**POLICY["plugins"], "topology": {}}, "queues": queues}
    actions = [len(Rounds(replies, each).plan().actions) for each in (POLICY, policy)]
    assert actions[1] == actions[0] > 0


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
