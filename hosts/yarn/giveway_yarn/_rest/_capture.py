"""One snapshot, from the first call to the last."""

import time
from collections.abc import Callable

from giveway import Cluster, InputError, Snapshot
from giveway_yarn._rest._active import API
from giveway_yarn._rest._client import Client, NotFound
from giveway_yarn._rest._gaps import ASK_AS_ADMIN, about, filtered_apps, unseen
from giveway_yarn._rest._ids import app_order
from giveway_yarn._rest._listing import LIVE, list_containers, read_at
from giveway_yarn._rest._scheduler import Scheduler
from giveway_yarn._rest._state import read_apps, read_containers, read_nodes, read_shared_partitions


def capture(
    client: Client, base: str, concurrency: int, progress: Callable[[int, int], None]
) -> tuple[Snapshot, tuple[str, ...]]:
    api = base + API
    reply = client.get(f"{api}/apps", states=",".join(LIVE))
    listed = sorted(
        (app for app in reply.required("apps")["app"] if app["state"].text() in LIVE), key=app_order
    )
    # An app that the caller may not view is listed all the same, but blank.
    visible = [app for app in listed if app["startedTime"].integer() > 0]
    now = max(filter(None, map(read_at, visible)), default=time.time() * 1000) / 1000
    listings = list_containers(client, api, visible, concurrency, progress)

    # These come last, so that they have every queue and node that came in time for an app.
    scheduler = Scheduler(client.get(f"{api}/scheduler"))
    nodes = list(read_nodes(client.get(f"{api}/nodes"), scheduler))
    shared = _shared_partitions(client, api) if any(node.partition for node in nodes) else []

    apps = {app.id: app for app in read_apps(listings, nodes, scheduler)}
    held = [each for listing in listings for each in read_containers(listing) if each.app in apps]
    node_ids = {node.id for node in nodes}
    placed = [container for container in held if container.node in node_ids]
    try:
        cluster = Cluster(nodes, apps.values(), placed, shared_partitions=shared)
    except InputError as error:
        raise InputError(f"the replies do not make a cluster: {error}", base) from error

    listed_ids, visible_ids = ({app["id"].text() for app in some} for some in (listed, visible))
    live_ids = {listing.app["id"].text() for listing in listings}
    warnings = (
        *about(
            "apps that ACLs hide are left out, so their room looks free",
            listed_ids - visible_ids,
            ASK_AS_ADMIN,
        ),
        *filtered_apps(client, base),
        *about("apps that ended during the snapshot are left out", visible_ids - live_ids),
        *about("apps whose queue is gone or ambiguous are left out", live_ids - apps.keys()),
        *about(
            "containers on nodes that no longer run are left out", {each.node for each in held} - node_ids
        ),
        *unseen(cluster, listings, scheduler),
    )
    return Snapshot(cluster, now), warnings


def _shared_partitions(client: Client, api: str) -> list[str]:
    try:
        return read_shared_partitions(client.get(f"{api}/get-node-labels"))
    except NotFound:
        return []
