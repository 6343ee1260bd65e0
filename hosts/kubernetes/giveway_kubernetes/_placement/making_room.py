"""Who gives way. Nobody does for a pod unless it is known that the pod can then start."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from giveway import Decision, Reason
from giveway_kubernetes._mapping.neighbours import is_wanted_by
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._placement.board import Board, Seat
from giveway_kubernetes._placement.pool_choice import Asker, PoolChoice
from giveway_kubernetes._placement.seating import Seating
from giveway_kubernetes._placement.starting import Starting

_MOST_MENDS = 3  # of one app's claim
_MOST_PASSES = 8

_IN_VAIN = Reason(
    "rules-between-pods", "no victims were found that free room where its pods' affinities and spread allow"
)


class MakingRoom:
    """Finds the decision of a round, once its starts are on the board."""

    def __init__(self, board: Board, pools: PoolChoice, starting: Starting) -> None:
        self._board = board
        self._pools = pools
        self._starting = starting
        self._particular = {
            key[0] for key in board.waiting if not board.mapping.fit.is_plain(board.pod_of(key))
        }
        self._doubts = {
            app: Reason(
                "not-modelled", "it can only take idle room, as {doubt}", {"doubt": pods[0].rules.doubt}
            )
            for (app, _), pods in board.waiting.items()
            if pods and pods[0].rules.doubt
        }

    def run(self) -> Decision:
        """Let each asker claim in its pools in turn. One that is served in none waits at home."""
        askers = list(self._pools.askers())
        pools = {asker: asker.home for asker in askers}
        untried = {asker: self._other_pools(asker) for asker in askers}
        while True:
            decision = self._decide(pools)
            served = {(hold.app, hold.request) for hold in decision.holds}
            unserved = [
                asker
                for asker in askers
                if served.isdisjoint((asker.app, each.id) for each in asker.requests)
            ]
            moves = {asker: untried[asker].pop(0) if untried[asker] else asker.home for asker in unserved}
            if moves.items() <= pools.items():
                return decision
            pools |= moves

    def _other_pools(self, asker: Asker) -> list[str]:
        if asker.app in self._doubts:
            return []
        return [pool for pool in asker.pools[1:] if self._board.cluster.queue_usage("root", pool).used]

    def _decide(self, pools: dict[Asker, str]) -> Decision:
        """Return a decision whose holds all obey the rules between pods."""
        board, mends = self._board, Counter[str]()
        for asker, pool in pools.items():
            self._pools.assign(asker, pool)
        board.most.clear()
        board.barred = dict(self._doubts)
        self._starting.bar_gangs_without_a_ride()
        for passes in itertools.count(1):
            decision = board.decide()
            faults, sound = self._faults(decision)
            if not faults:
                break
            mends.update(faults.keys())
            for app, (allowed, refused) in faults.items():
                if mends[app] > _MOST_MENDS or passes >= _MOST_PASSES:
                    board.barred[app] = _IN_VAIN
                else:
                    self._mend(app, allowed, refused, decision)
            if passes >= _MOST_PASSES:
                board.barred = dict.fromkeys(self._particular - sound, _IN_VAIN) | board.barred
        return decision

    def _faults(self, decision: Decision) -> tuple[dict[str, tuple[list[Seat], list[Seat]]], set[str]]:
        """Try the held room as it will be once the victims are gone.

        Return the allowed and the refused seats of each app that has any of the latter, and the other apps.
        """
        board, held = self._board, defaultdict[str, list[Seat]](list)
        for hold in decision.holds:
            key = hold.app or "", hold.request or ""
            if key[0] in self._particular and key[0] not in board.barred and key in board.waiting:
                held[key[0]] += [Seat(*key, hold.node)] * hold.count
        if not held:
            return {}, set()
        neighbours, faults = board.mapping.fit.neighbours, {}
        victims = {victim.container.id for victim in decision.victims}
        leaving = [
            each
            for name, each in neighbours.placed.items()
            if name in victims or each.pod.stopping is not None
        ]
        for pod, _ in leaving:
            neighbours.remove(pod)
        with Seating(board) as seating:
            # Any other pod may start first and upset a spread, so those with one are tried last.
            for app, seats in sorted(held.items(), key=lambda item: self._has_spread(item[1])):
                allowed = seating.check(seats)
                if len(allowed) < len(seats):
                    faults[app] = allowed, list(Counter(seats) - Counter(allowed))
        for pod, node in leaving:
            neighbours.add(pod, node.name)
        return faults, held.keys() - faults.keys()

    def _has_spread(self, seats: Iterable[Seat]) -> bool:
        return any(self._board.pod_of((seat.app, seat.request)).rules.spread for seat in seats)

    def _mend(self, app: str, allowed: Sequence[Seat], refused: Iterable[Seat], decision: Decision) -> None:
        """Change what the engine is shown, so that it may find better victims for an app."""
        board = self._board
        pods = [board.pod_of((app, seat.request)) for seat in refused]
        own = (board.mapping.pods[each.container.id] for each in decision.victims if each.claimant == app)
        if needed := _wanted_by(pods, own) - board.spared:
            board.spared |= needed
        elif len(allowed) >= board.missing(app):
            # It claims for the rest in a later round, which knows where these pods are.
            for request in board.apps[app].requests:
                board.most[app, request.id] = sum(seat.request == request.id for seat in allowed)
        else:
            board.avoided[app].update(seat.node for seat in refused)


def _wanted_by(pods: Sequence[Pod], victims: Iterable[Pod]) -> set[str]:
    return {victim.id for victim in victims if any(is_wanted_by(pod, victim) for pod in pods)}
