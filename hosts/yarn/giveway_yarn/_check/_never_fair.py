"""Settings under which the Fair Scheduler can never preempt."""

from collections.abc import Iterator

from giveway import Cluster, Engine
from giveway_yarn._check._reading import Obstacle, fair_option
from giveway_yarn._conf import Conf
from giveway_yarn._fair import _keys as keys
from giveway_yarn._fair._values import ELEMENTS


def fair_obstacles(conf: Conf) -> Iterator[Obstacle]:
    settings = conf.policy["plugins"]["fair"]
    if not settings["preemption"]:
        yield Obstacle(keys.PREEMPTION, "preemption is off", "set it to true in yarn-site.xml")
        return
    if settings["utilisation_gate"] >= 1:
        yield Obstacle(
            keys.GATE, "the cluster would have to be more than full", "set it below 1, such as 0.8"
        )

    tree = Engine.from_plain(conf.policy).queues(Cluster(), 0)
    if not tree["root"].preemptable:
        yield Obstacle(
            ELEMENTS["preemptable"].own,
            "it is false for root, and no queue below can switch it back",
            "move it to the queues that need protection",
        )

    # Parents count too: a leaf that an app creates inherits from them.
    lineages = [tree.lineage(path) for path in conf.policy["queues"] if not path.endswith("*")]
    by_fair_share = [lineage for lineage in lineages if fair_option(conf, lineage, "fair_timeout") >= 0]
    by_minimum = [lineage[0] for lineage in lineages if fair_option(conf, lineage, "min_timeout") >= 0]
    if any(fair_option(conf, lineage, "threshold") for lineage in by_fair_share):
        return
    guarantees = (
        conf.policy["queues"][path].get("guarantee", {}) for path in set(by_minimum) & {*tree.leaves}
    )
    if any(any(guarantee.values()) for guarantee in guarantees):
        return
    timeout = ELEMENTS["fair_timeout"].default
    if by_fair_share:
        yield Obstacle(
            ELEMENTS["threshold"].default,
            "the threshold is 0 wherever there is a timeout, so no app is ever starved",
            "set it above 0, here and in the queues that override it",
        )
    elif by_minimum:
        yield Obstacle(
            timeout,
            "only minimum shares have a timeout, and no leaf with one has minResources",
            "set it, in seconds, or give those leaves minResources",
        )
    else:
        yield Obstacle(
            timeout,
            "no queue has a preemption timeout, so no app is ever starved",
            f"add <{timeout}>60</{timeout}> under <allocations>",
        )
