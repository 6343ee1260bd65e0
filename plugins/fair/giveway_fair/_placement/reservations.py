"""Whether an app may reserve a node on which its request does not fit yet."""

from giveway import App, Node, Request, Resource
from giveway.plugin import Memory
from giveway_fair._shares.partition import Shares
from giveway_fair._starvation.timers import was_below_minimum


def may_reserve(
    shares: Shares, memory: Memory, app: App, request: Request, node: Node, locality: str
) -> bool:
    """Say whether an app may reserve a node: it is starved, and its request is large.

    Unless the request names this node, the app must also be within `reservable_nodes`.
    """
    if not shares.settings.reservable_nodes or app.gang > 1 or shares.round.held(node.id, app.id):
        return False
    is_short = shares.is_below(app.queue, shares.app_used(app), shares.of_app(app))
    return (
        (is_short or was_below_minimum(memory, app.id))
        and _is_large(shares, app.queue, request.size)
        and (
            locality == "node"
            or _is_within_reservation_limit(shares, app, node.rack if locality == "rack" else None)
        )
    )


def _is_large(shares: Shares, leaf: str, size: Resource) -> bool:
    """Say whether a size is at least `reserve_from`, comparing the dominant dimensions first."""

    def parts(amount: Resource) -> list[float]:
        counted = shares.total.only(shares.policy_dimensions(leaf))
        return sorted((amount[name] / whole for name, whole in counted.items()), reverse=True)

    return parts(size) >= parts(shares.settings.reserve_from)


def _is_within_reservation_limit(shares: Shares, app: App, rack: str | None) -> bool:
    """Say whether an app may reserve one more node in a rack, or else in the cluster."""
    nodes = shares.cluster.nodes
    reserved = [nodes[each.node] for each in shares.cluster.containers_of(app.id) if each.reserved]
    node_count = len(nodes) if rack is None else sum(node.rack == rack for node in nodes.values())
    most = shares.rounding.part_of(node_count, shares.settings.reservable_nodes)
    return sum(rack is None or node.rack == rack for node in reserved) < most
