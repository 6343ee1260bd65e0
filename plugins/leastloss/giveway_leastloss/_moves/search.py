"""Finds the node that is cheapest to clear, if its small containers may restart elsewhere."""

import math
from collections.abc import Sequence

from giveway.plugin import Round, Trial, Want
from giveway_leastloss._loss.costs import Costs
from giveway_leastloss._moves.cover import Option, cheap_cover
from giveway_leastloss._moves.destinations import Destinations
from giveway_leastloss._search.node_heap import NodeHeap
from giveway_leastloss._search.strategy import VictimSet

_MOST_NODES_TRIED = 16
_MOST_PLANS = 8  # on one node


class MoveSearch:
    """Looks for moves for the wants of one claim. None loses more than `within` seconds of work."""

    def __init__(self, round: Round, costs: Costs, within: float) -> None:
        self._round = round
        self._costs = costs
        self._within = within
        self._least: dict[str, dict[str, float]] = {}  # by partition and node: the loss of its cheapest
        self._to_clear: dict[object, NodeHeap] = {}
        self._to_fill: dict[object, NodeHeap] = {}

    def cheaper_than(self, trial: Trial, want: Want, limit: float) -> tuple[str, VictimSet] | None:
        """Return a node and a branch with moves that makes room there for less than `limit`, or None."""
        round, request = self._round, want.request
        # Bounds only rise while a claim is served, so wants that are alike can share them.
        key = round.cluster.apps[want.app].queue, request.partition, request.size
        destinations = Destinations(round, self._costs, trial, want, self._heap(self._to_fill, key, want))
        if trial.shortlist is None:
            heap = self._heap(self._to_clear, key, want)
        else:
            heap = NodeHeap.of(dict.fromkeys(sorted(trial.shortlist), 0), 0)
        options: dict[str, Sequence[Option]] = {}

        def estimate(node: str) -> float:
            options[node] = self._options(trial, want, node, destinations)
            return cheap_cover(_one_for_each(options[node]), request.size.beyond(trial.room(node)))[0]

        def may_use(node: str) -> bool:
            return round.refusal(want.app, request, node) is None

        best = None
        for estimated, node in heap.lowest(estimate, _MOST_NODES_TRIED, below=limit, only=may_use):
            if estimated >= limit:
                break
            branch = self._cleared(trial, want, node, options[node], destinations)
            has_moves = branch is not None and len(branch.moves) > len(trial.moves)
            if (
                branch
                and has_moves
                and self._costs.most_unsaved(branch.victims, branch.moves) <= self._within
            ):
                cost = self._costs.of_all(branch.victims[len(trial.victims) :], trial.taken)
                if cost < limit:
                    best, limit = (node, VictimSet(cost, branch)), cost
        return best

    def _heap(self, heaps: dict[object, NodeHeap], key: object, want: Want) -> NodeHeap:
        """Return the nodes of a want's partition, at first by the loss of their cheapest container."""
        cluster, partition = self._round.cluster, want.request.partition
        if partition not in self._least:
            self._least[partition] = {
                node.id: self._costs.least_of(cluster.containers_on(node.id))
                for node in cluster.nodes_in(partition)
            }
        if key not in heaps:
            heaps[key] = NodeHeap.of(self._least[partition], 0)
        return heaps[key]

    def _options(self, trial: Trial, want: Want, node: str, destinations: Destinations) -> list[Option]:
        """Return the ways to be rid of each container on a node. One that may be killed may also move."""
        costs = self._costs
        movers = (each for each in trial.movable(want, node) if costs.unsaved(each) <= self._within)
        moves = [Option(costs.of(each) + destinations.least_cost(each), each, moves=True) for each in movers]
        return [*destinations.victims_on(node), *(each for each in moves if each.cost < math.inf)]

    def _cleared(
        self, trial: Trial, want: Want, node: str, options: Sequence[Option], destinations: Destinations
    ) -> Trial | None:
        """Return a branch in which a want fits a node, or None. An option that is refused is left out."""
        lack = want.request.size.beyond(trial.room(node))
        for _ in range(_MOST_PLANS):
            _, plan = cheap_cover(_one_for_each(options), lack)
            if not plan:
                return None
            branch = trial.branch()
            # Kills go first, since a floor counts what moves as lost. Large containers then choose first.
            for option in sorted(
                plan, key=lambda each: (each.moves, -self._costs.share(each.container.size))
            ):
                if option.moves and (longer := destinations.with_move(branch, option.container)):
                    branch = longer
                elif option.moves or (option.container not in branch.taken and branch.add(option.container)):
                    options = [each for each in options if each is not option]
                    break
            else:
                return branch if branch.branch().place(want, node) else None
        return None


def _one_for_each(options: Sequence[Option]) -> list[Option]:
    """Return the first option of each container, which is its kill if it may be killed."""
    return list({each.container.id: each for each in reversed(options)}.values())[::-1]
