"""The lines that bring what is known in step with a cluster."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from giveway import Cluster, Engine, State
from giveway_controller._journal.known import Known
from giveway_controller._journal.lines import Line, plain

_NO_USAGE: Line = {"used": {}, "asked": {}, "guarantee": {}}


@attrs.define
class Changes:
    """Compares each round's cluster with what is known, which must take in each line before the next."""

    known: Known
    # The last round's values. Most are the same now, and need not be turned into plain data to see that.
    _last: dict[str, Mapping[str, object]] = attrs.field(factory=dict)
    _engine: Engine | None = None
    _policy: Line = attrs.field(factory=dict)

    def lines(
        self, now: float, cluster: Cluster, engine: Engine, state: State | None, *, is_first: bool
    ) -> Iterator[Line]:
        """Yield a round's changes. What the first round finds has neither arrived nor started just now."""
        known = self.known
        if engine is not self._engine:
            self._policy, self._engine = engine.to_plain(), engine
        policy = {"policy": self._policy, "shared_partitions": sorted(cluster.shared_partitions)}
        if policy != known.policy:
            yield {"event": "policy", **policy}
        for node in self._changed("nodes", cluster.nodes, known.nodes):
            yield {"event": "node", "node": node}
        for app in self._changed("apps", cluster.apps, known.apps):
            yield {"event": "app" if is_first or app["id"] in known.apps else "arrive", "app": app}
        yield from self._containers(now, cluster, is_first=is_first)
        for name in _gone(known.apps, cluster.apps):
            yield {"event": "leave", "id": name}
        for name in _gone(known.nodes, cluster.nodes):
            yield {"event": "node-gone", "id": name}
        yield from self._usage(now, cluster, engine, state)

    def _changed(self, kind: str, values: Mapping[str, Any], known: Mapping[str, Line]) -> Iterator[Line]:
        last = self._last.pop(kind, {}).get
        for value in [new for name, new in values.items() if (old := last(name)) is not new and old != new]:
            if (written := plain(value)) != known.get(value.id):
                yield written
        self._last[kind] = dict(values.items())

    def _containers(self, now: float, cluster: Cluster, *, is_first: bool) -> Iterator[Line]:
        known = self.known
        for name in _gone(known.containers, cluster.containers):
            yield self._end(name)
        for container in self._changed("containers", cluster.containers, known.containers):
            name = container["id"]
            if name in known.containers and _stay(known.containers[name]) != _stay(container):
                yield self._end(name)
            if is_first or name in known.containers or container.get("reserved"):
                yield {"event": "container", "container": container}
                continue
            app = cluster.apps[container["app"]]
            line: Line = {"event": "start", "container": container, "queue": app.queue}
            if app.id not in known.ran:
                first = min(each.started for each in cluster.containers_of(app.id) if not each.reserved)
                line["wait"] = round(max(min(first, now) - app.submitted, 0), 3)
            yield line

    def _end(self, name: str) -> Line:
        known = self.known
        container = known.containers[name]
        if container.get("reserved"):
            outcome = "released"
        elif _is_real(known.kills.get(name)):
            outcome = "killed"
        else:
            outcome = "left" if _is_real(known.warnings.get(name)) else "ended"
        queue = known.apps.get(container["app"], {}).get("queue", "")
        return {"event": "end", "id": name, "app": container["app"], "queue": queue, "outcome": outcome}

    def _usage(self, now: float, cluster: Cluster, engine: Engine, state: State | None) -> Iterator[Line]:
        tree, current = engine.queues(cluster, now, state), {}
        for queue in tree.leaves:
            for partition in cluster.partitions:
                usage, quota = cluster.queue_usage(queue, partition), tree.quota(queue, partition)
                amounts = {"used": usage.used, "asked": usage.asked, "guarantee": quota.guarantee}
                current[queue, partition] = {name: plain(amount) for name, amount in amounts.items()}
        for queue, partition in sorted(current.keys() | self.known.usage.keys()):
            new = current.get((queue, partition), _NO_USAGE)
            if not new.items() <= self.known.usage.get((queue, partition), _NO_USAGE).items():
                yield {"event": "usage", "queue": queue, "partition": partition, **new}


def _gone(known: Mapping[str, Line], present: Mapping[str, object]) -> list[str]:
    return sorted(known.keys() - present.keys())


def _stay(container: Line) -> tuple[object, ...]:
    """Return what tells a container from a later one with the same id."""
    return container["app"], container.get("started", 0), container.get("reserved", False)


def _is_real(line: Line | None) -> bool:
    return line is not None and not line.get("observed")
