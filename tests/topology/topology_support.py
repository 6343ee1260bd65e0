"""Small clusters with racks."""

from itertools import chain

from giveway import Cluster, Node

REQUIRED = {"topology": "rack"}
PREFERRED = {"topology-preferred": "rack"}


def racked(*jobs, racks=(2, 2), slots=1, racks_in_block=2):
    """Return the nodes n1, n2 and so on, in racks r1, r2 of these sizes, and in blocks b1, b2."""
    in_rack = [rack for rack, size in enumerate(racks) for _ in range(size)]
    cluster = Cluster(
        Node(
            f"n{number}",
            {"slots": slots},
            rack=f"r{rack + 1}",
            labels={"block": f"b{rack // racks_in_block + 1}"},
        )
        for number, rack in enumerate(in_rack, 1)
    )
    cluster.put(*chain(*jobs))
    return cluster


def nodes_started(decision, app="gang"):
    return sorted(place.node for start in decision.starts for place in start.places if place.app == app)


def reason_of(decision, app="gang"):
    return next(row.reason for row in decision.waiting if row.app == app)
