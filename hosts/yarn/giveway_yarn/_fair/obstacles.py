"""Settings under which the Fair Scheduler can never preempt."""

from collections.abc import Iterator, Mapping
from typing import Any

from giveway import Cluster, Engine
from giveway_yarn._common.diagnostics import Place
from giveway_yarn._conversion import Obstacle, giveway_obstacles
from giveway_yarn._fair import keys
from giveway_yarn._fair.options import inherited
from giveway_yarn._fair.tree import Allocations
from giveway_yarn._fair.values import AT_THE_TOP, ELEMENTS, IN_A_QUEUE
from giveway_yarn._files.keys import PREEMPTION
from giveway_yarn._files.monitors import runs_giveway
from giveway_yarn._files.properties import Properties


def fair_obstacles(
    policy: Mapping[str, Any], site: Properties, allocations: Allocations
) -> Iterator[Obstacle]:
    """Yield what keeps preemption from acting."""
    settings = policy["plugins"]["fair"]
    if runs_giveway(site):
        yield from giveway_obstacles(site, is_fair=True)
    elif not settings["preemption"]:
        yield Obstacle(PREEMPTION, "preemption is off", "set it to true in yarn-site.xml")
        return
    if settings["utilisation_gate"] >= 1:
        yield Obstacle(
            keys.GATE, "the cluster would have to be more than full", "set it below 1, such as 0.8"
        )

    tree = Engine.from_plain(policy).queues(Cluster(), 0)
    if not tree["root"].preemptable:
        yield _of_element(
            allocations,
            ELEMENTS["preemptable"].own,
            "it is false for root, and no queue below can switch it back",
            "move it to the queues that need protection",
        )

    # Parents count too: a leaf that an app creates inherits from them.
    lineages = [tree.lineage(path) for path in policy["queues"] if not path.endswith("*")]
    by_fair_share = [lineage for lineage in lineages if inherited(policy, lineage, "fair_timeout") >= 0]
    by_minimum = [lineage[0] for lineage in lineages if inherited(policy, lineage, "min_timeout") >= 0]
    if any(inherited(policy, lineage, "threshold") for lineage in by_fair_share):
        return
    guarantees = (policy["queues"][path].get("guarantee", {}) for path in set(by_minimum) & {*tree.leaves})
    if any(any(guarantee.values()) for guarantee in guarantees):
        return
    timeout = ELEMENTS["fair_timeout"].default
    if by_fair_share:
        yield _of_element(
            allocations,
            ELEMENTS["threshold"].default,
            "the threshold is 0 wherever there is a timeout, so no app is ever starved",
            "set it above 0, here and in the queues that override it",
        )
    elif by_minimum:
        yield _of_element(
            allocations,
            timeout,
            "only minimum shares have a timeout, and no leaf with one has minResources",
            "set it, in seconds, or give those leaves minResources",
        )
    else:
        yield _of_element(
            allocations,
            timeout,
            "no queue has a preemption timeout, so no app is ever starved",
            f"add <{timeout}>60</{timeout}> under <allocations>",
        )


def _of_element(allocations: Allocations, tag: str, problem: str, remedy: str) -> Obstacle:
    """Return an obstacle at root's element or the top-level one, or else at the file as a whole."""
    root = allocations.queues["root"]
    written = root.written.get(IN_A_QUEUE.get(tag, "")) or allocations.defaults.get(AT_THE_TOP.get(tag, ""))
    place = written.element.place if written else Place(root.element.place.file, key=tag)
    return Obstacle(tag, problem, remedy, place)
