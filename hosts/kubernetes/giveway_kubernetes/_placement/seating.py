"""Goes through proposed starts pod by pod, as kube-scheduler will, and finds better nodes where it can."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from giveway import Decision, Resource
from giveway_kubernetes._mapping.levels import LEVELS
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.pod_rules import NO_PREFERENCES
from giveway_kubernetes._objects.pods import Pod
from giveway_kubernetes._placement.board import Board, Key, Seat
from giveway_kubernetes._placement.preferences import minded_taints, scores

ANY_POOL = ""
"""In place of a proposed node: the pod is a rider, and may take any node."""


class Seating:
    """A trial of seats on idle room. Use it in a `with` block, at the end of which they are all given up."""

    def __init__(self, board: Board, trial: Decision | None = None) -> None:
        self._board = board
        self._fit, self._kube_nodes = board.mapping.fit, board.mapping.kube_nodes
        self._used = defaultdict[str, Resource](Resource)
        self._seated = Counter[Key]()
        self._taken: list[tuple[Seat, Pod]] = []
        for hold in trial.holds if trial else ():
            self._used[hold.node] += hold.size * hold.count

    def __enter__(self) -> "Seating":
        return self

    def __exit__(self, *_: object) -> None:
        self.give_up(len(self._taken))

    def take(self, seat: Seat) -> None:
        key = seat.app, seat.request
        pod = self._board.waiting[key][self._seated[key]]
        self._seated[key] += 1
        self._used[seat.node] += self._board.requests[key].size
        self._fit.neighbours.add(pod, seat.node)
        self._taken.append((seat, pod))

    def give_up(self, count: int) -> None:
        """Give up the latest seats."""
        for _ in range(count):
            seat, pod = self._taken.pop()
            self._seated[seat.app, seat.request] -= 1
            self._used[seat.node] -= self._board.requests[seat.app, seat.request].size
            self._fit.neighbours.remove(pod)

    def check(self, proposed: Sequence[Seat]) -> list[Seat]:
        """Take those of some seats that the rules allow, and return them."""
        return self._in_any_order(proposed, None)

    def improve(self, proposed: Sequence[Seat], shunned: Collection[str]) -> list[Seat]:
        """Take the best seat for each pod that has any, on any nodes but some. Return them."""
        return self._in_any_order(proposed, shunned)

    def _in_any_order(self, proposed: Sequence[Seat], shunned: Collection[str] | None) -> list[Seat]:
        """Seat pod after pod. One that fails is tried again after the others, which it may need."""
        seats: list[Seat] = []
        while proposed:
            failed = []
            for seat in proposed:
                node = self._allowed(seat) if shunned is None else self._best(seat, shunned)
                if node is None:
                    failed.append(seat)
                else:
                    seats.append(seat._replace(node=node))
                    self.take(seats[-1])
            if len(failed) == len(proposed):
                break
            proposed = failed
        return seats

    def _allowed(self, seat: Seat) -> str | None:
        test = self._fit.test_for(self._board.pod_of((seat.app, seat.request)))
        return None if test(self._kube_nodes[seat.node]) else seat.node

    def _best(self, seat: Seat, shunned: Collection[str]) -> str | None:
        key = seat.app, seat.request
        pod, size = self._board.pod_of(key), self._board.requests[key].size
        test, proposed = self._fit.test_for(pod), self._kube_nodes.get(seat.node)
        if (
            proposed
            and not self._has_wishes(pod, proposed)
            and size.fits(self._room(proposed))
            and not test(proposed)
        ):
            return proposed.name
        nodes = [
            node
            for node in self._like(seat.app, proposed)
            if node.name not in shunned
            and not node.cordoned
            and size.fits(self._room(node))
            and not test(node)
        ]
        if not nodes:
            return None
        score, places = scores(pod, nodes, self._fit.neighbours), self._places_near(pod, size, nodes)

        def rank(node: KubeNode) -> tuple[int, float, bool, float, str]:
            fullness = size.dominant_share(self._room(node))
            return -places[node.name], -score[node.name], node is not proposed, -fullness, node.name

        return min(nodes, key=rank).name

    def _has_wishes(self, pod: Pod, node: KubeNode) -> bool:
        return bool(
            pod.preferences is not NO_PREFERENCES
            or pod.rules.affinity
            or minded_taints(pod, node)
            or any(self._fit.neighbours.preferring(pod))
        )

    def _room(self, node: KubeNode) -> Resource:
        free = self._board.cluster.free(node.name)
        return free - self._used[node.name] if node.name in self._used else free

    def _like(self, app: str, proposed: KubeNode | None) -> Iterable[KubeNode]:
        """Return the nodes in the pool of a proposed one, and in its domains if the app is confined."""
        if proposed is None:
            return self._kube_nodes.values()
        labels = self._board.apps[app].labels
        levels = [labels[name] for name in LEVELS if name in labels]
        return (
            node
            for node in self._kube_nodes.values()
            if node.partition == proposed.partition
            and all(node.labels.get(level) == proposed.labels.get(level) for level in levels)
        )

    def _places_near(self, pod: Pod, size: Resource, nodes: Sequence[KubeNode]) -> Counter[str]:
        """Count for each node how many of the pods that must follow this one would have room near it."""
        terms = pod.rules.affinity
        if not terms or self._fit.neighbours.matching(terms[0]):
            return Counter()
        board = self._board
        followers = sum(
            len(board.waiting[pod.app, request.id])
            for request in board.apps[pod.app].requests
            if board.pod_of((pod.app, request.id)).rules.affinity == terms
        )
        domains = {node.name: tuple(node.labels[term.key] for term in terms) for node in nodes}
        places = Counter[tuple[str, ...]]()
        for node in nodes:
            places[domains[node.name]] += size.times_in(self._room(node), followers)
        return Counter({name: min(places[domain], followers) for name, domain in domains.items()})
