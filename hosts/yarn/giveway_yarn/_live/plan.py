"""One round without I/O: from the cluster and the last record to the actions and the next record."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import attrs

from giveway import App, Cluster, Decision, Engine, Hold, Node, Reason, Request, State, Victim
from giveway.plugin import Rule
from giveway_controller import Refusals
from giveway_yarn._live.record import Record

PASS_OVER_SECONDS = 300
# A master that has not heard a warning repeated for so long may well take its container as spared.
SILENCE_SECONDS = 60

_BLACKLISTED = Reason("blacklisted", "its master has blacklisted the node")
_PASSED_OVER = Reason("room-unused", "it did not start in the room that was last freed for it")
_STALE = Reason("stale-warning", "its last warning is too old to act on")


@attrs.frozen(kw_only=True)
class Plan:
    """What to do in a round. The nodes to hold are in the `record`."""

    record: Record
    decision: Decision
    refusals: Refusals
    warn: Sequence[Victim]
    kill: Sequence[Victim]
    passed_over: Sequence[str]


@attrs.frozen(kw_only=True)
class Round:
    """The input of a round. `state` is the engine's in `last`, already parsed.

    If the round `follows_a_gap`, the jar has had no warnings and no holds since `last`.
    """

    engine: Engine
    cluster: Cluster
    blacklists: Mapping[str, frozenset[str]]
    last: Record
    state: State | None
    now: float
    per_round: int
    per_hour: int
    follows_a_gap: bool

    def plan(self) -> Plan:
        """Ask the engine who gives way. Nothing is changed."""
        record = self.last.model_copy()
        record.prune(self.cluster.apps, self.now)  # this replaces both of the tables that are changed below
        passed_over = [] if self.follows_a_gap else self._unserved()
        for app in passed_over:
            record.pass_over(app, self.now, PASS_OVER_SECONDS)

        # The caps only put kills off. As a `rule`, they would have the engine search every node in vain.
        refusals = Refusals(self._fits(record), self._rule())
        decision = self.engine.decide(
            self.cluster, self.now, self.state, fits=refusals.fits, rule=refusals.rule, explain=False
        )
        kill = self._kills(decision, self.per_hour - len(record.evictions))
        if decision.state is not self.state:
            record.engine = decision.state.to_plain()
        record.evictions |= {each.container.id: self.now for each in kill if not each.container.reserved}
        record.held = self._held(decision, kill) if record.enforcing else {}
        record.planned, record.victims = self.now, self._due_since(decision)
        dying = {victim.container.id for victim in kill}
        return Plan(
            record=record,
            decision=decision,
            refusals=refusals,
            warn=[
                each
                for each in decision.victims
                if each.container.id not in dying and not each.container.reserved
            ],
            kill=kill,
            passed_over=passed_over,
        )

    def _unserved(self) -> list[str]:
        """Return the claimants whose hold has run out. Something unseen bars them, so kills do not help."""
        return sorted(
            {
                app
                for claimants in self.last.held.values()
                for app, expires in claimants.items()
                if expires is not None and expires <= self.now and app in self.cluster.asking
            }
        )

    def _fits(self, record: Record) -> Callable[[App, Request, Node], Reason | None] | None:
        passed_over = {app for app in record.refusals if record.passes_over(app, self.now)}

        def fits(app: App, request: Request, node: Node) -> Reason | None:
            if app.id in passed_over:
                return _PASSED_OVER
            return _BLACKLISTED if node.id in self.blacklists.get(app.id, ()) else None

        return fits if passed_over or self.blacklists else None

    def _rule(self) -> Rule | None:
        """Return a rule that withdraws the stale warnings, if there are any.

        After `patience` the engine drops the hold of a kill that was put off, and picks more victims beside
        the first. All of them would die once a cap allowed it.
        """
        is_forgotten = self.follows_a_gap and self.now > self.last.planned + SILENCE_SECONDS
        stale = {
            name
            for name, due in self.last.victims.items()
            if (is_forgotten or (due is not None and self.now >= due + self.engine.patience))
            and name in self.cluster.containers
            and self.cluster.containers[name].stopping is None
        }
        return (lambda container, _: _STALE if container.id in stale else None) if stale else None

    def _due_since(self, decision: Decision) -> dict[str, float | None]:
        before = self.last.victims
        return {
            each.container.id: (before.get(each.container.id) or self.now) if each.phase == "kill" else None
            for each in decision.victims
        }

    def _kills(self, decision: Decision, left_this_hour: int) -> list[Victim]:
        """Return the due kills that the caps allow. A node's go together, if one round can take them."""
        due = defaultdict[str, list[Victim]](list)
        for victim in decision.victims:
            if victim.phase == "kill":
                due[victim.container.node].append(victim)
        held = self.last.held
        others = [node for node in due if node not in held][: max(self.per_round - len(held), 0)]
        kill: list[Victim] = []
        for node in [*sorted(due.keys() & held.keys()), *others]:
            total = len(kill) + len(due[node])
            if total > left_this_hour or (kill and total > self.per_round):
                break
            kill += due[node]
        return kill[: self.per_round]

    def _held(self, decision: Decision, kill: Sequence[Victim]) -> dict[str, dict[str, float | None]]:
        """Return the holds that close a node. That is costly, so it takes a claimant, and a kill there."""
        begun = {(each.container.node, each.claimant) for each in kill if not each.container.reserved}
        begun |= {(node, app) for node, claimants in self.last.held.items() for app in claimants}
        due = {each.container.node for each in decision.victims if each.phase == "kill"}
        held: dict[str, dict[str, float | None]] = {}
        for hold in decision.holds:
            if hold.app and (hold.node, hold.app) in begun and (hold.node in due or self._has_room(hold)):
                held.setdefault(hold.node, {})[hold.app] = hold.expires
        return held

    def _has_room(self, hold: Hold) -> bool:
        """Say whether a hold has room to keep. That of a claimant's next victims has none yet."""
        is_freeing = any(each.stopping is not None for each in self.cluster.containers_on(hold.node))
        return is_freeing or hold.size.fits(self.cluster.free(hold.node))
