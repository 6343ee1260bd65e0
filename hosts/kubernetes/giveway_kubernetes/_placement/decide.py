"""The engine's decision for one round."""

import attrs

from giveway import Decision, Engine, State
from giveway.plugin import Rule, Waiting
from giveway_kubernetes._mapping.cluster import ClusterMapping
from giveway_kubernetes._mapping.levels import LEVELS
from giveway_kubernetes._mapping.policy import Policy
from giveway_kubernetes._placement.asked import Asked, ask
from giveway_kubernetes._placement.board import Board
from giveway_kubernetes._placement.exclusions import Kept
from giveway_kubernetes._placement.making_room import MakingRoom
from giveway_kubernetes._placement.pool_choice import PoolChoice
from giveway_kubernetes._placement.starting import Starting


def decide(
    policy: Policy, mapping: ClusterMapping, state: State | None, rule: Rule, kept: Kept, *, has_journal: bool
) -> tuple[Decision, Asked]:
    """Return who starts and who gives way, as `Engine.step` does. For plain pods in one pool, it is that.

    Otherwise it is made of several calls, of which the last names all the victims.
    """
    engine = _engine(policy, mapping)
    if not kept and _is_simple(mapping):
        cluster, now = mapping.cluster, mapping.now
        asked = ask(
            engine, "step", cluster, now, state, fits=mapping.fits, rule=rule, has_journal=has_journal
        )
        return asked.decision, asked

    board = Board(mapping, engine, state, rule, kept, has_journal=has_journal)
    pools = PoolChoice(board)
    starting = Starting(board, pools)
    reasons = starting.run()
    decision = MakingRoom(board, pools, starting).run()

    reasons |= {app: board.barred[app] for app in board.was_barred}
    with_holds = {hold.app for hold in decision.holds}
    reasons = {app: why for app, why in reasons.items() if board.requests_of(app) and app not in with_holds}
    waiting = [each for each in decision.waiting if each.app not in reasons]
    waiting += (Waiting(app, reasons[app]) for app in sorted(reasons))
    return attrs.evolve(decision, starts=tuple(board.starts), waiting=tuple(waiting)), board.asked


def _is_simple(mapping: ClusterMapping) -> bool:
    if not mapping.pending_pods:
        return True
    if len(mapping.pools.names) > 1 or any(node.soft_taints for node in mapping.kube_nodes.values()):
        return False
    return all(mapping.fit.is_plain(pods[0]) for pods in mapping.pending_pods.values())


def _engine(policy: Policy, mapping: ClusterMapping) -> Engine:
    """Return the policy's engine, with `topology` added if the pods of a waiting app call for it.

    Pods may have its labels for other ends, so those bind nobody unless the policy itself lists the plugin.
    """
    engine = policy.engine_for(mapping.kube_nodes.values())
    if "topology" in engine.plugins or mapping.levels.keys().isdisjoint(mapping.cluster.asking):
        return engine
    for app in list(mapping.cluster.apps.values()):
        if not LEVELS.keys().isdisjoint(app.labels):
            labels = {name: value for name, value in app.labels.items() if name not in LEVELS}
            mapping.kept.amend(attrs.evolve(app, labels=labels | mapping.levels.get(app.id, {})))
    return policy.with_topology()
