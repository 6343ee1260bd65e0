"""Warnings about what a snapshot lacks."""

from collections.abc import Collection, Iterator, Sequence

from giveway import Cluster, InputError
from giveway_yarn._common.text import abbreviated
from giveway_yarn._rest.client import Client
from giveway_yarn._rest.listing import AppListing
from giveway_yarn._rest.requests import has_constraints
from giveway_yarn._rest.scheduler import Scheduler
from giveway_yarn._rest.state import awaits_master

ASK_AS_ADMIN = "take the snapshot as a user in yarn.admin.acl"
_FILTER = "yarn.webapp.filter-entity-list-by-user"


def warning_for(what: str, ids: Collection[str], remedy: str = "") -> Iterator[str]:
    """Yield one warning for all these ids, or nothing if there are none."""
    if ids:
        yield f"{what}: {abbreviated(sorted(ids))}{remedy and '; '}{remedy}"


def filtered_apps(client: Client, base: str) -> Iterator[str]:
    """Yield a warning if the ResourceManager lists only the apps that the caller may view."""
    try:
        reply = client.get_once(f"{base}/conf", name=_FILTER)
        settings = reply["property"] or reply["properties"]  # older releases give them all
        filtered = any(each["key"].text() == _FILTER and each["value"].flag(False) for each in settings)
    except InputError:  # the key is not set, or the page is for administrators only
        return
    if filtered:
        yield f"{_FILTER} is on, so apps that the caller may not view are missing; to be sure, {ASK_AS_ADMIN}"


def api_gaps(cluster: Cluster, listings: Sequence[AppListing], scheduler: Scheduler) -> Iterator[str]:
    """Yield warnings about what this cluster has and the API cannot show."""
    yield from warning_for(
        "the API does not say where reservations are, so those of these apps are left out",
        [each.app["id"].text() for each in listings if each.app["reservedMB"].integer(0) > 0],
    )
    yield from warning_for(
        "placement constraints are left out, so these apps may take any node of their partition",
        [each.app["id"].text() for each in listings if has_constraints(each.app)],
    )
    occupied = {cluster.nodes[container.node].partition for container in cluster.containers.values()}
    yield from warning_for(
        "the API does not say which containers borrow a shared partition, so all count as asking for theirs",
        occupied.intersection(cluster.shared_partitions),
    )
    shows_requests = any(each.app["resourceRequests"] for each in listings)
    if not shows_requests and (scheduler.has_demand() or any(map(awaits_master, listings))):
        yield "apps are waiting, but the ResourceManager shows no requests, so a plan will preempt nothing"
