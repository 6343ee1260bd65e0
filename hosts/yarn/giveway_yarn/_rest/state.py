"""Turn the replies into nodes, apps and containers."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from giveway import App, Container, Node
from giveway_yarn._rest.amounts import container_size, node_capacity
from giveway_yarn._rest.ids import app_order, rising_seconds
from giveway_yarn._rest.listing import AppListing
from giveway_yarn._rest.reply import Reply
from giveway_yarn._rest.requests import priority, read_requests
from giveway_yarn._rest.scheduler import Scheduler


def read_nodes(reply: Reply, scheduler: Scheduler) -> Iterator[Node]:
    """Yield the nodes that are running or being decommissioned."""
    for node in reply.required("nodes")["node"]:
        if (state := node["state"].text()) in ("RUNNING", "DECOMMISSIONING"):
            labels = [] if scheduler.is_fair else [label.text() for label in node["nodeLabels"]]
            yield Node(
                node["id"].text(),
                node_capacity(node),
                rack=node["rack"].text(""),
                partition=labels[0] if labels else "",
                schedulable=state == "RUNNING",
            )


def read_shared_partitions(reply: Reply) -> list[str]:
    return [label["name"].text() for label in reply["nodeLabelInfo"] if not label["exclusivity"].flag(True)]


def read_apps(listings: Sequence[AppListing], nodes: Sequence[Node], scheduler: Scheduler) -> Iterator[App]:
    """Yield the apps whose queue is known, in the scheduler's order."""
    nodes_of_host = defaultdict(list)
    for node in nodes:
        nodes_of_host[node.id.rpartition(":")[0]].append(node.id)

    # The Capacity Scheduler takes apps in the order of their ids; the Fair one only when their times tie.
    ordered = sorted(listings, key=lambda listing: app_order(listing.app))
    if scheduler.is_fair:
        ordered.sort(key=_submitted)
    for listing, submitted in zip(ordered, rising_seconds(map(_submitted, ordered)), strict=True):
        app = listing.app
        if queue := scheduler.full_name(app["queue"].text()):
            requests = read_requests(
                app,
                nodes_of_host,
                master=awaits_master(listing),
                partitions=not scheduler.is_fair,
                default_label=scheduler.default_label(queue),
            )
            yield App(
                app["id"].text(),
                queue,
                tuple(requests),
                user=app["user"].text(""),
                priority=app["priority"].integer(0),
                submitted=submitted,
                labels={"name": app["name"].text("")},
            )


def read_containers(listing: AppListing) -> Iterator[Container]:
    starts = rising_seconds(container["startedTime"].integer() for container in listing.containers)
    for container, started in zip(listing.containers, starts, strict=True):
        name = container["containerId"].text()
        yield Container(
            name,
            listing.app["id"].text(),
            (container["nodeId"] or container["assignedNodeId"]).text(),
            container_size(container),
            started=started,
            priority=priority(container),
            master=name == listing.master,
        )


def awaits_master(listing: AppListing) -> bool:
    """Say whether an app's master has yet to start.

    The state alone does not tell, since an app stays ACCEPTED for a moment after that.
    """
    return (
        listing.app["state"].text() == "ACCEPTED"
        and not listing.app["unmanagedApplication"].flag(False)
        and not any(each["containerId"].text() == listing.master for each in listing.containers)
    )


def _submitted(listing: AppListing) -> int:
    return listing.app["startedTime"].integer()
