"""What a snapshot needs of the queue tree: which scheduler it is, and the full names of its leaves."""

from collections import defaultdict

from giveway_yarn._rest.reply import Reply


class Scheduler:
    """The reply of `/scheduler`."""

    def __init__(self, reply: Reply) -> None:
        info = reply.required("scheduler")["schedulerInfo"]
        kind = info["type"].text()
        if kind not in ("capacityScheduler", "fairScheduler"):
            raise info["type"].error(f"{kind[:40]!r} is neither the Capacity nor the Fair Scheduler")
        self.is_fair = kind == "fairScheduler"
        self._leaves = _fair_leaves(info["rootQueue"]) if self.is_fair else _capacity_leaves(info)
        self._by_last_name = defaultdict(list)
        for path in self._leaves:
            self._by_last_name[path.rpartition(".")[2]].append(path)

    def full_name(self, queue: str) -> str | None:
        """Return a queue's path, or None if the name is unknown or ambiguous.

        Older Capacity Schedulers give only the last name of an app's queue.
        """
        if queue.startswith("root."):
            return queue
        if self.is_fair:
            return f"root.{queue}"
        paths = self._by_last_name.get(queue, [])
        return paths[0] if len(paths) == 1 else None

    def default_label(self, queue: str) -> str:
        """Return the partition that a leaf's requests ask for if they name none."""
        label = self._leaves[queue]["defaultNodeLabelExpression"].text("") if queue in self._leaves else ""
        return "" if label == "<DEFAULT_PARTITION>" else label.strip()

    def has_demand(self) -> bool:
        """Say whether any leaf reports that something is waiting."""
        return any(
            leaf["pendingContainers"].integer(0) > 0
            or leaf["demandResources"]["memory"].integer(0) > leaf["usedResources"]["memory"].integer(0)
            for leaf in self._leaves.values()
        )


def _capacity_leaves(root: Reply) -> dict[str, Reply]:
    leaves, to_visit = {}, [("root", root)]
    while to_visit:
        path, queue = to_visit.pop()
        children = list(queue["queues"]["queue"])
        if not children:
            leaves[path] = queue
        for child in children:
            to_visit.append((child["queuePath"].text(f"{path}.{child['queueName'].text()}"), child))
    return leaves


def _fair_leaves(root: Reply) -> dict[str, Reply]:
    leaves, to_visit = {}, [root]
    while to_visit:
        queue = to_visit.pop()
        children = list(queue["childQueues"].unwrapped("queue"))
        if not children:
            leaves[queue["queueName"].text()] = queue
        to_visit += children
    return leaves
