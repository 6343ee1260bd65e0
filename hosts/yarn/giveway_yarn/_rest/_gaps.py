"""Say where a snapshot falls short of the cluster."""

from collections.abc import Collection, Iterator, Sequence

from giveway import Cluster, InputError
from giveway_yarn._common.text import some
from giveway_yarn._rest._client import Client
from giveway_yarn._rest._listing import Listing
from giveway_yarn._rest._scheduler import Scheduler
from giveway_yarn._rest._state import awaits_master

ASK_AS_ADMIN = "take the snapshot as a user in yarn.admin.acl"
_FILTER = "yarn.webapp.filter-entity-list-by-user"


def about(what: str, ids: Collection[str], remedy: str = "") -> Iterator[str]:
    """One warning for all of them, or none."""
    if ids:
        yield f"{what}: {some(sorted(ids))}{remedy and '; '}{remedy}"


def filtered_apps(client: Client, base: str) -> Iterator[str]:
    try:
        reply = client.get_once(f"{base}/conf", name=_FILTER)
        settings = reply["property"] or reply["properties"]  # older releases give them all
        filtered = any(each["key"].text() == _FILTER and each["value"].flag(False) for each in settings)
    except InputError:  # the key is not set, or the page is for administrators only
        return
    if filtered:
        yield f"{_FILTER} is on, so apps that the caller may not view are missing; to be sure, {ASK_AS_ADMIN}"


def unseen(cluster: Cluster, listings: Sequence[Listing], scheduler: Scheduler) -> Iterator[str]:
    """What this cluster has, and the API cannot show."""
    yield from about(
        "the API does not say where reservations are, so those of these apps are left out",
        [each.app["id"].text() for each in listings if each.app["reservedMB"].integer(0) > 0],
    )
    occupied = {cluster.nodes[container.node].partition for container in cluster.containers.values()}
    yield from about(
        "the API does not say which containers borrow a shared partition, so all count as asking for theirs",
        occupied.intersection(cluster.shared_partitions),
    )
    shows_requests = any(each.app["resourceRequests"] for each in listings)
    if not shows_requests and (scheduler.has_demand() or any(map(awaits_master, listings))):
        yield "apps are waiting, but the ResourceManager shows no requests, so a plan will preempt nothing"
