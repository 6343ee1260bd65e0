"""The plugin's settings and hooks."""

import math
from collections.abc import Iterator, Sequence

import attrs

from giveway import Reason, Setting
from giveway.plugin import Claim, Memory, Round, Waiting, Weight, hookimpl, setting
from giveway_decay._history import History
from giveway_decay._shares import shares_by_weight
from giveway_decay._standings import Factors, Standings, standings_in
from giveway_decay._turns import Turn, Turns

_TINY = 1e-9
_WAKES = 32  # in a half-life, at most, for the factors of any number of queues
_USED = (
    "{queue} has used {times:.1f} times its share lately and its siblings {others:.1f} times theirs, "
    "so its weight counts {factor:.2g} times"
)
_WAITS = "it is too large for the share of {queue}, and its turn comes in {wait} s"
_IS_DUE = "it is too large for the share of {queue}, and its turn comes as soon as enough may give way"


@attrs.frozen(eq=False, kw_only=True)
class Decay:
    """Gives more of the room beyond the guarantees to the queues that have used less lately."""

    half_life: float = setting(86400, "Usage counts half as much after this many seconds.", least=1)
    turns: bool = setting(
        True,
        "If true, under fair, apps that are too large for their queue's share preempt each other in turn.",
        scope="subtree",
    )

    @hookimpl
    def giveway_adjust(self, round: Round, memory: Memory) -> list[Weight]:
        """Charge the queues for their usage, and return the factors for their weights."""
        history = History(round, memory, self.half_life)
        standings = [standings_in(round, history, partition) for partition in history.parts]
        factors = Factors(round, memory, self.half_life, standings)
        if factors.next_change < math.inf:
            tick = self.half_life / _WAKES
            round.wake_at(math.floor((round.now + factors.next_change) / tick + 1) * tick)

        answers = []
        settings = (Setting("half_life", "decay"),)
        for queue, factor, own, together in factors:
            others = (together.average - own.average) / max(together.share - own.share, _TINY)
            facts = {"queue": queue, "times": own.load - 1, "others": max(others, 0), "factor": factor}
            is_notable = not 0.95 < factor < 1.05  # partitions may nearly cancel out
            answers.append(
                Weight(queue, factor, Reason("used-lately", _USED, facts, settings) if is_notable else None)
            )
        return answers

    @hookimpl
    def giveway_more_claims(self, round: Round, memory: Memory) -> Iterator[Claim | Waiting]:
        """Charge for this round's starts from now on, and yield a claim for each app whose turn has come."""
        history = History(round, memory, self.half_life)
        if not round.cluster.asking:
            return
        by_weight = [partition for partition in history.parts if shares_by_weight(round, partition)]
        for turns in self._turns(round, [standings_in(round, history, partition) for partition in by_weight]):
            for turn in turns.waiting():
                for rival in turn.rivals:
                    if rival.wait:
                        round.wake_at(math.floor(round.now + rival.wait) + 1)
                if round.explains:
                    yield Waiting(turn.app.id, self._reason_to_wait(turn))
                if claim := turns.claim(turn):
                    yield claim

    def _turns(self, round: Round, standings: Sequence[Standings]) -> Iterator[Turns]:
        """Yield the turns of each partition that is shared out by weight."""
        for each in standings:
            if round.cluster.asking and shares_by_weight(round, each.partition):
                yield Turns(round, each, self.half_life, lambda leaf: round.queues.options(self, leaf).turns)

    def _reason_to_wait(self, turn: Turn) -> Reason:
        wait = math.ceil(min(rival.wait for rival in turn.rivals))
        shorter = max(self.half_life / 10, 1) if wait else None
        facts = {"queue": turn.app.queue, "wait": wait}
        return Reason(
            "awaits-turn",
            _WAITS if wait else _IS_DUE,
            facts,
            (Setting("half_life", "decay", worth_trying=shorter),),
        )
