"""What the lines of one file add up to. The writer and its readers come to it in the same way."""

from collections.abc import Iterator

import attrs

from giveway_controller._journal.lines import VERSION, Line


@attrs.define
class Known:
    """The cluster as the journal last had it, and what has been said of its containers."""

    rounds: int = 0
    policy: Line = attrs.field(factory=dict)
    nodes: dict[str, Line] = attrs.field(factory=dict)
    apps: dict[str, Line] = attrs.field(factory=dict)
    containers: dict[str, Line] = attrs.field(factory=dict)
    usage: dict[tuple[str, str], Line] = attrs.field(factory=dict)
    ran: set[str] = attrs.field(factory=set)  # the apps that have had a running container
    # The latest line of each kind, by container. An order stays only until its outcome is known.
    warnings: dict[str, Line] = attrs.field(factory=dict)
    orders: dict[str, Line] = attrs.field(factory=dict)
    kills: dict[str, Line] = attrs.field(factory=dict)

    def take(self, line: Line) -> None:
        """Take in the next line."""
        match line["event"]:
            case "start" | "container":
                container = line["container"]
                self.containers[container["id"]] = container
                if not container.get("reserved"):
                    self.ran.add(container["app"])
            case "end":
                for table in self.containers, self.warnings, self.orders, self.kills:
                    table.pop(line["id"], None)
            case "arrive" | "app":
                self.apps[line["app"]["id"]] = line["app"]
                if line.get("ran"):
                    self.ran.add(line["app"]["id"])
            case "leave":
                self.apps.pop(line["id"], None)
                self.ran.discard(line["id"])
            case "usage" if line["used"] or line["asked"] or line["guarantee"]:
                self.usage[line["queue"], line["partition"]] = line
            case "usage":
                self.usage.pop((line["queue"], line["partition"]), None)
            case "node":
                self.nodes[line["node"]["id"]] = line["node"]
            case "node-gone":
                self.nodes.pop(line["id"], None)
            case "policy":
                self.policy = {name: line[name] for name in ("policy", "shared_partitions")}
            case "journal":
                self.rounds = line["rounds"]
            case "round":
                self.rounds = line["round"]
            case _:
                self._take_fate(line)

    def _take_fate(self, line: Line) -> None:
        match line["event"]:
            case "warn":
                self.warnings[line["id"]] = line
            case "spare":
                self.warnings.pop(line["id"], None)
            case "order":
                self.orders[line["id"]] = line
            case "not-killed":
                self.orders.pop(line["id"], None)
            case "kill":
                self.orders.pop(line["id"], None)
                if line["id"] in self.containers:
                    self.kills[line["id"]] = line
                else:
                    self.warnings.pop(line["id"], None)
            case "carried":
                for kind, table in self._fates().items():
                    if kind in line:
                        table[line["id"]] = line[kind]

    def _fates(self) -> dict[str, dict[str, Line]]:
        return {"warn": self.warnings, "order": self.orders, "kill": self.kills}

    def opening(self, now: float) -> Iterator[Line]:
        """Yield the lines with which a file begins, so that it can be read without those before it."""
        yield {"event": "journal", "time": now, "version": VERSION, "rounds": self.rounds}
        if self.policy:
            yield {"event": "policy", "time": now, **self.policy}
        for node in self.nodes.values():
            yield {"event": "node", "time": now, "node": node}
        for name, app in self.apps.items():
            yield {"event": "app", "time": now, "app": app, "ran": name in self.ran}
        for container in self.containers.values():
            yield {"event": "container", "time": now, "container": container}
        for usage in self.usage.values():
            yield {**usage, "time": now}
        for kind, table in self._fates().items():
            for name, line in table.items():
                yield {"event": "carried", "time": now, "id": name, kind: line}
