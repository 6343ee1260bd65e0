"""Act as the host for a series of heartbeats: ask the engine, and enter its answer in the cluster."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from giveway import Cluster, Container, Engine, Reason, Resource
from giveway_cli._inputs.policy import Policy
from giveway_cli._output.reason import plain_reason


class Placed(NamedTuple):
    """One container that was started or reserved."""

    app: str
    node: str
    size: Resource
    locality: str
    reserved: bool
    reason: Reason | None
    """Why it may use room that is held for another app."""

    def to_plain(self, policy: Policy) -> dict[str, Any]:
        row = {**self._asdict(), "size": dict(sorted(self.size.items()))}
        del row["reason"]
        return row | plain_reason(policy, self.reason)


class Offer(NamedTuple):
    """What happened when one node was offered."""

    node: str
    free: Resource
    """Before the offer."""
    placed: Sequence[Placed]
    unreserved: Sequence[Container]


def offer_in_turn(engine: Engine, cluster: Cluster, now: float, nodes: Iterable[str]) -> list[Offer]:
    """Offer each node to the engine, and enter what it starts and releases in `cluster`."""
    offers, state = [], None
    for node in nodes:
        decision = engine.place(cluster, now, state, nodes=[node])
        state, free = decision.state, cluster.free(node)
        unreserved = [victim.container for victim in decision.victims if victim.container.reserved]
        cluster.remove(*unreserved)
        placed = []
        for start in decision.starts:
            for place in start.places:
                locality = cluster.locality(place.request, place.node)
                one = Placed(start.app, place.node, place.request.size, locality, start.reserve, start.reason)
                placed += [one] * place.count
            cluster.start(start, now)
        offers.append(Offer(node, free, placed, unreserved))
    return offers
