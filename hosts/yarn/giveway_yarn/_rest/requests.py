"""Reads an app's requests, which YARN lists once for each host, each rack and anywhere."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from giveway import Request
from giveway_yarn._rest.amounts import resource
from giveway_yarn._rest.reply import Reply

ANYWHERE = "*"


def priority(of: Reply) -> int:
    """Return a request's or a container's priority, negated because YARN serves the lowest first."""
    return -of["priority"].unwrapped("priority").integer(0)


def read_requests(
    app: Reply, nodes_of_host: Mapping[str, Sequence[str]], *, master: bool, partitions: bool
) -> Iterator[Request]:
    """Yield one request for each priority and request id, with its hosts and racks."""
    groups: dict[tuple[int, int], dict[str, Reply]] = defaultdict(dict)
    for entry in app["resourceRequests"]:
        # Opportunistic containers queue on the nodes, and nothing is preempted for them.
        opportunistic = entry["executionTypeRequest"]["executionType"].text("") == "OPPORTUNISTIC"
        if entry["numContainers"].integer() > 0 and not opportunistic:
            key = -priority(entry), entry["allocationRequestId"].integer(0)
            groups[key][entry["resourceName"].text()] = entry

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
        yield Request(
            resource(whole["capability"]),
            whole["numContainers"].count(),
            id=f"{number}/{request_id}",
            priority=-number,
            partition=whole["nodeLabelExpression"].text("") if partitions else "",
            master=master,
            nodes=[node for host in hosts for node in nodes_of_host.get(host, [host])],
            racks=sorted(racks),
            strict=not whole["relaxLocality"].flag(True),
        )
