"""Putting off the picks that would lose too much."""

import math

from giveway import Reason, Setting
from giveway.plugin import Memory, Round, Waiting, Want


def named(name: str, worth_trying: float | None = None) -> Setting:
    return Setting(name, "leastloss", worth_trying=worth_trying)


class Deferrals:
    """Remembers since when each app's picks have been too dear, for as long as it asks."""

    def __init__(self, round: Round, memory: Memory, price: float | None, deadline: float) -> None:
        self.price = price
        self._deadline = deadline
        self._round = round
        self._memory = memory
        self.waiting: dict[str, Waiting] = {}
        for key in [key for key in memory if key not in round.cluster.asking]:
            del memory[key]

    def defers(self, want: Want, loss: float) -> bool:
        price, now = self.price, self._round.now
        if price is None or loss <= price:
            return False
        since = self._memory[want.app] = min(now, self._memory.get(want.app, now))
        if now >= (until := since + self._deadline):
            return False
        self._round.wake_at(until)
        template = (
            "the cheapest room would lose {loss:.4g} s of the cluster, above {price}; it waits up to {left} s"
        )
        facts = {"loss": loss, "price": price, "left": until - now}
        settings = named("price", math.ceil(loss)), named("deadline", 0)
        self.waiting[want.app] = Waiting(want.app, Reason("deferred", template, facts, settings))
        return True
