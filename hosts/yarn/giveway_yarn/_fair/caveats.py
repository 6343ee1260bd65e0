"""Where the Fair Scheduler may act differently from giveway on a cluster. See docs/differences.md."""

from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from giveway import App, Cluster, Request, Resource
from giveway.plugin import QueueTree
from giveway_yarn._common.text import abbreviated
from giveway_yarn._fair.options import inherited


@attrs.frozen
class FairCaveats:
    """Finds the known differences that could matter on one cluster."""

    policy: Mapping[str, Any]
    cluster: Cluster
    tree: QueueTree

    def sentences(self) -> Iterator[str]:
        if not self.policy["plugins"]["fair"]["preemption"] or not self._busy_enough():
            return
        leaves = [leaf for leaf in sorted(self.cluster.asking_by_leaf) if max(self._timeouts(leaf)) >= 0]
        apps = [app for leaf in leaves for app in self.cluster.asking_by_leaf[leaf]]
        asks = [(app, request) for app in apps for request in app.requests if request.count]
        short = list(filter(self._short_of_its_minimum, leaves))
        roomy = set(filter(self._has_room, {request.size for _, request in asks}))
        concerned = {
            "Hadoop miscounts what a minimum share owes {}, so it may preempt more or less "
            "(Fair defect D1).": short,
            "After a quiet spell Hadoop may preempt for {} at once, before the timeout (Fair defect D2).": [
                leaf for leaf in leaves if max(self._timeouts(leaf)) > 0
            ],
            "A node has room for {}, where Hadoop may kill in vain or count it twice (Fair defect D3).": [
                app.id for app, request in asks if request.size in roomy
            ],
            "Hadoop may kill for {}, though a maximum, maxAMShare or a strict place may bar the start "
            "(Fair defect D4).": [app.id for app, request in asks if self._may_not_start(app, request)],
            "Hadoop miscounts types other than memory and vcores, so it may kill too many for {} "
            "(Fair defects D6 and D7).": [
                app.id for app, request in asks if set(request.size) - {"memory", "vcores"}
            ],
            "Hadoop may kill containers of {} for that same app (Fair defect D8).": [
                app.id for leaf in short for app in self._asking_apps_with_containers(leaf)
            ],
            "For {}, Hadoop may search only the places named, and kill on each (Fair defect D9).": [
                app.id for app, request in asks if len(request.nodes + request.racks) > request.strict
            ],
        }
        for sentence, names in concerned.items():
            if names:
                yield sentence.format(abbreviated(list(dict.fromkeys(names))))

    def _busy_enough(self) -> bool:
        total = Resource.sum(self.cluster.partitions.values()).only(("memory", "vcores"))
        gate: float = self.policy["plugins"]["fair"]["utilisation_gate"]
        return self._used("root").dominant_share(total) > gate

    def _timeouts(self, leaf: str) -> list[float]:
        return [
            inherited(self.policy, self.tree.lineage(leaf), name) for name in ("fair_timeout", "min_timeout")
        ]

    def _used(self, queue: str) -> Resource:
        return Resource.sum(self.cluster.queue_usage(queue, label).used for label in self.cluster.partitions)

    def _short_of_its_minimum(self, leaf: str) -> bool:
        _, timeout = self._timeouts(leaf)
        return timeout >= 0 and not Resource(self.tree.quota(leaf).guarantee).fits(self._used(leaf))

    def _has_room(self, size: Resource) -> bool:
        return any(self.cluster.nodes_with_room(size, label) for label in self.cluster.partitions)

    def _may_not_start(self, app: App, request: Request) -> bool:
        """Say whether a limit or a strict place might stop a request even if room were made."""
        if request.master or request.strict:
            return True
        return any(
            self._used(queue)[name] + request.size[name] > most
            for queue in self.tree.lineage(app.queue)
            if self.tree[queue].limit is not None
            for name, most in self.tree.quota(queue).limit.items()
        )

    def _asking_apps_with_containers(self, leaf: str) -> list[App]:
        """Return a leaf's apps that both ask and run, if it has several apps.

        An app that is alone cannot be above its share while its leaf is short.
        """
        if len(self.cluster.apps_in(leaf)) < 2:
            return []
        return [app for app in self.cluster.asking_by_leaf[leaf] if self.cluster.containers_of(app.id)]
