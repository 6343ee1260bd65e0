"""Putting off the picks that would lose too much."""

import math

from giveway import Reason, Setting
from giveway.plugin import Memory, Round, Waiting, Want


def setting_ref(name: str, worth_trying: float | None = None) -> Setting:
    """Return a reference to a setting of `leastloss`, for a reason to name."""
    return Setting(name, "leastloss", worth_trying=worth_trying)


class Deferrals:
    """Defers an app's picks while they lose more than `price`, until its `deadline` has passed.

    The time of an app's first deferral stays in the plugin's memory for as long as the app asks for anything.
    """

    def __init__(self, round: Round, memory: Memory, price: float | None, deadline: float) -> None:
        self.price = price
        self._deadline = deadline
        self._round = round
        self._memory = memory
        self.waiting: dict[str, Waiting] = {}
        for key in [key for key in memory if key not in round.cluster.asking]:
            del memory[key]

    def defers(self, want: Want, loss: float) -> bool:
        """Say whether a pick with this loss must wait, and if so record the reason."""
        price, now = self.price, self._round.now
        if price is None or loss <= price:
            return False
        since = self._memory[want.app] = min(now, self._memory.get(want.app, now))
        until = since + self._deadline
        if now >= until:
            return False
        self._round.wake_at(until)
        template = (
            "the cheapest room would lose {loss:.4g} s of the cluster, above {price}; it waits up to {left} s"
        )
        facts = {"loss": loss, "price": price, "left": until - now}
        settings = setting_ref("price", math.ceil(loss)), setting_ref("deadline", 0)
        self.waiting[want.app] = Waiting(want.app, Reason("deferred", template, facts, settings))
        return True
