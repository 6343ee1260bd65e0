"""Least attained service: within each queue, the apps that have run the least so far go first."""

import math
from collections.abc import Iterator

import attrs

from giveway import Reason
from giveway.plugin import Memory, Priority, Round, hookimpl, setting


@attrs.frozen(eq=False)
class LeastAttained:
    """Lowers an app's priority each time that its service doubles. The queues keep their guarantees."""

    quantum: float = setting(3600, "An app first drops after this many seconds of one whole node.", least=1)

    @hookimpl
    def giveway_adjust(self, round: Round, memory: Memory) -> Iterator[Priority]:
        cluster, before, last = round.cluster, dict(memory), memory.get("time", -math.inf)
        memory.clear()  # so that the apps that have left are forgotten
        now = memory["time"] = max(round.now, last)  # the clock may step back
        for app in sorted(cluster.apps):
            runs = [c for c in cluster.containers_of(app) if not c.reserved and c.started <= now]
            uses = [(c.size.dominant_share(cluster.nodes[c.node].capacity), c.started) for c in runs]
            gained = math.fsum(nodes * (now - max(started, last)) for nodes, started in uses)
            service = memory[f"app {app}"] = before.get(f"app {app}", 0) + gained
            level = int(service // self.quantum).bit_length()
            if rate := math.fsum(nodes for nodes, _ in uses):
                round.wake_at(math.ceil(now + (self.quantum * 2**level - service) / rate))
            if level:
                why = Reason("has-run", "it has had {service:.0f} s of a node", {"service": service})
                yield Priority(app, cluster.apps[app].priority - level, why)
