"""Who starts on idle room, and where.

The engine says who starts. `Seating` then checks its nodes against the rules between pods, and may prefer
others. If it does, the engine is asked again with those nodes alone, so that its holds and domains
still bind.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from giveway import Decision, Reason, Resource, Start
from giveway_kubernetes._placement.board import Board, Seat, seats_of
from giveway_kubernetes._placement.pool_choice import Asker, PoolChoice
from giveway_kubernetes._placement.seating import ANY_POOL, Seating

MOST_PASSES = 8
_MOST_REFUSALS = 2  # of an app's better nodes, after which it takes those that the engine gives

_NO_SEATS = Reason("rules-between-pods", "the idle room is not where its pods' affinities and spread allow")
_NO_RIDE = Reason("other-pool-full", "some of its gang need another pool, which has no idle room for them")

_Seated = list[tuple[list[Seat], Reason | None]]


class Starting:
    """Adds the starts of a round to the board."""

    def __init__(self, board: Board, pools: PoolChoice) -> None:
        self._board = board
        self._pools = pools
        self._shunned = defaultdict[str, set[str]](set)  # by app: nodes that the engine would not give it
        self._refusals = Counter[str]()
        self._soft_taints = {
            taint for node in board.mapping.kube_nodes.values() for taint in node.soft_taints
        }
        self._particular = {key[0] for key in board.waiting if not self._is_plain(key)}

    def run(self) -> dict[str, Reason]:
        """Let each asker try its pools in turn. Return why some apps could not use the room that they had."""
        board, tried, reasons = self._board, set[tuple[Asker, str]](), dict[str, Reason]()
        while True:
            has_news = False
            for asker in list(self._pools.askers()):
                untried = [pool for pool in self._pools.with_idle_room(asker) if (asker, pool) not in tried]
                self._pools.assign(asker, untried[0] if untried else asker.home)
                if untried:
                    tried.add((asker, untried[0]))
                    has_news = True
            if not has_news:
                return reasons
            self.bar_gangs_without_a_ride()
            self._start_what_fits()
            reasons |= board.barred
            board.barred.clear()

    def bar_gangs_without_a_ride(self) -> None:
        for app in self._board.riders:
            with Seating(self._board) as seating:
                if self._seat_riders(app, seating) is None:
                    self._board.barred[app] = _NO_RIDE

    def _is_plain(self, key: tuple[str, str]) -> bool:
        pod = self._board.pod_of(key)
        return self._board.mapping.fit.is_plain(pod) and all(map(pod.needs.tolerates, self._soft_taints))

    def _start_what_fits(self) -> None:
        board = self._board
        for passes_left in reversed(range(MOST_PASSES)):
            trial, barred = board.place(), len(board.barred)
            seated = self._seat(trial, may_move=passes_left > 0)
            wanted = Counter(seat for seats, _ in seated for seat in seats)
            if not wanted <= _all_seats(trial.starts):
                trial = board.place(wanted.elements())
                if refused := wanted - _all_seats(trial.starts):
                    self._note_refusals(refused)
                    continue
            plain = [each for each in trial.starts if each.app not in self._particular and not each.reserve]
            started = self._commit([*seated, *((seats_of(each), each.reason) for each in plain)], trial)
            if started >= _all_seats(trial.starts).total() and len(board.barred) == barred:
                return

    def _seat(self, trial: Decision, *, may_move: bool) -> _Seated:
        """Return seats for the starts of particular apps, and bar each app that has a pod without one."""
        board, seated = self._board, []
        if self._particular.isdisjoint(start.app for start in trial.starts):
            return []
        lacking = {start.app: board.missing(start.app) for start in trial.starts}
        with Seating(board, trial) as seating:
            for start in trial.starts:
                app, proposed = start.app, seats_of(start)
                if start.reserve:
                    continue
                if app not in self._particular:
                    for seat in proposed:
                        seating.take(seat)
                    continue
                needed = min(lacking[app], len(proposed))
                seats = self._seat_start(proposed, needed, seating, may_move=may_move)
                if seats:
                    seated.append((seats, start.reason))
                    lacking[app] = 1
                if len(seats) < len(proposed):
                    board.barred[app] = _NO_SEATS
        return seated

    def _seat_start(
        self, proposed: Sequence[Seat], needed: int, seating: Seating, *, may_move: bool
    ) -> list[Seat]:
        """Return at least `needed` seats in place of the proposed ones, or none."""
        app = proposed[0].app
        is_held = any((app, seat.request) in self._board.held for seat in proposed)
        if may_move and not is_held and self._refusals[app] < _MOST_REFUSALS:
            seats = seating.improve(proposed, self._shunned[app])
            if len(seats) >= needed:
                return seats
            seating.give_up(len(seats))
        seats = seating.check(proposed)
        if len(seats) >= needed:
            return seats
        seating.give_up(len(seats))
        return []

    def _note_refusals(self, refused: Iterable[Seat]) -> None:
        self._refusals.update({seat.app for seat in refused})
        for seat in refused:
            self._shunned[seat.app].add(seat.node)

    def _commit(self, seated: _Seated, trial: Decision) -> int:
        """Start the pods of some seats, each gang with its riders or not at all. Return their number."""
        board, riders = self._board, dict[str, list[Seat]]()
        if carrying := [seats[0].app for seats, _ in seated if seats[0].app in board.riders]:
            with Seating(board, trial) as seating:
                for seat in (seat for seats, _ in seated for seat in seats):
                    seating.take(seat)
                for app in dict.fromkeys(carrying):
                    if (found := self._seat_riders(app, seating)) is None:
                        board.barred[app] = _NO_RIDE
                    else:
                        riders[app] = found
        stranded = set(carrying) - riders.keys()
        seated = [each for each in seated if each[0][0].app not in stranded]
        for seats, reason in seated:
            board.start([*riders.pop(seats[0].app, ()), *seats], reason)
        return sum(len(seats) for seats, _ in seated)

    def _seat_riders(self, app: str, seating: Seating) -> list[Seat] | None:
        """Take seats for all the riders of a gang within its queues' limits, or else none."""
        board = self._board
        proposed = [Seat(app, request, ANY_POOL) for request in board.riders[app].elements()]
        total = Resource.sum(board.requests[app, seat.request].size for seat in proposed)
        queue, nodes = board.apps[app].queue, board.cluster.nodes.values()
        closed = {
            pool for pool in board.cluster.partitions if not self._pools.is_within_limits(queue, pool, total)
        }
        seats = seating.improve(proposed, {node.id for node in nodes if node.partition in closed})
        if len(seats) == len(proposed):
            return seats
        seating.give_up(len(seats))
        return None


def _all_seats(starts: Iterable[Start]) -> Counter[Seat]:
    return Counter(seat for start in starts if not start.reserve for seat in seats_of(start))
