"""Reads an app's requests, which YARN lists once for each host, each rack and anywhere."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from giveway import Request
from giveway_yarn._rest.amounts import resource
from giveway_yarn._rest.reply import Reply

ANYWHERE = "*"

_PARTITION = re.compile(r"yarn_node_partition/=\[([^\]:]*)\]")
_ONLY_A_PARTITION = re.compile(rf"in,node,{_PARTITION.pattern}", re.IGNORECASE)
_COMPOSITE = re.compile(r"\w+\(")


def priority(of: Reply) -> int:
    """Return a request's or a container's priority, negated because YARN serves the lowest first."""
    return -of["priority"].unwrapped("priority").integer(0)


def has_constraints(app: Reply) -> bool:
    """Say whether an app waits with a placement constraint that says more than a partition."""
    return any(is_constraining(entry["placementConstraint"].text("")) for entry in _pending(app))


def is_constraining(constraint: str) -> bool:
    """Say whether the text of a placement constraint says more than a partition."""
    return bool(constraint) and not _ONLY_A_PARTITION.fullmatch(constraint)


def read_requests(
    app: Reply,
    nodes_of_host: Mapping[str, Sequence[str]],
    *,
    master: bool,
    partitions: bool,
    default_label: str,
) -> Iterator[Request]:
    """Yield one request for each priority and request id, with its hosts and racks.

    `default_label` is the queue's. Hadoop has already filled it in for a request that names a place.
    """
    groups: dict[tuple[int, int], dict[str, Reply]] = defaultdict(dict)
    for entry in _pending(app):
        key = -priority(entry), entry["allocationRequestId"].integer(0)
        groups[key][entry["resourceName"].text(ANYWHERE)] = entry

    for (number, request_id), places in sorted(groups.items()):
        whole = places.pop(ANYWHERE, None)
        if whole is None:  # served, and the app has yet to withdraw its other places
            continue
        hosts = sorted(place for place in places if not place.startswith("/"))
        # A rack that is not relaxed is listed only because one of the hosts is in it.
        racks = [
            place
            for place, entry in places.items()
            if place.startswith("/") and entry["relaxLocality"].flag(True)
        ]
        if whole["resourceName"]:
            label, strict = whole["nodeLabelExpression"].text(""), not whole["relaxLocality"].flag(True)
        else:  # a scheduling request, whose relaxLocality is always false and means nothing
            label, strict = _constrained_label(whole, default_label), False
        yield Request(
            resource(whole["capability"]),
            whole["numContainers"].count(),
            id=f"{number}/{request_id}",
            priority=-number,
            partition=label if partitions else "",
            master=master,
            nodes=[node for host in hosts for node in nodes_of_host.get(host, [host])],
            racks=sorted(racks),
            strict=strict,
        )


def _pending(app: Reply) -> Iterator[Reply]:
    for entry in app["resourceRequests"]:
        # Opportunistic containers queue on the nodes, and nothing is preempted for them.
        opportunistic = entry["executionTypeRequest"]["executionType"].text("") == "OPPORTUNISTIC"
        if entry["numContainers"].integer() > 0 and not opportunistic:
            yield entry


def _constrained_label(entry: Reply, default: str) -> str:
    """Return the partition of a scheduling request. Hadoop does not look for one inside `and` or `or`."""
    constraint = entry["placementConstraint"].text("")
    named = None if _COMPOSITE.match(constraint) else _PARTITION.search(constraint)
    return named[1] if named else default
