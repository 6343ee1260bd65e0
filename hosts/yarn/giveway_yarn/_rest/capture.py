"""Makes the calls for one snapshot, and puts their replies together."""

import time
from collections.abc import Callable

from giveway import Cluster, InputError, Snapshot
from giveway_yarn._rest.active import API
from giveway_yarn._rest.client import Client, NotFound
from giveway_yarn._rest.gaps import ASK_AS_ADMIN, api_gaps, filtered_apps, warning_for
from giveway_yarn._rest.ids import app_order
from giveway_yarn._rest.listing import LIVE, list_containers, read_at
from giveway_yarn._rest.scheduler import Scheduler
from giveway_yarn._rest.state import read_apps, read_containers, read_nodes, read_shared_partitions


def capture(
    client: Client, base: str, concurrency: int, progress: Callable[[int, int], None]
) -> tuple[Snapshot, tuple[str, ...]]:
    """Return a snapshot of the cluster, and warnings about what it lacks."""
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
    containers = [each for listing in listings for each in read_containers(listing) if each.app in apps]
    node_ids = {node.id for node in nodes}
    placed = [container for container in containers if container.node in node_ids]
    try:
        cluster = Cluster(nodes, apps.values(), placed, shared_partitions=shared)
    except InputError as error:
        raise InputError(f"the replies do not make a cluster: {error}", base) from error

    listed_ids, visible_ids = ({app["id"].text() for app in group} for group in (listed, visible))
    live_ids = {listing.app["id"].text() for listing in listings}
    warnings = (
        *warning_for(
            "apps that ACLs hide are left out, so their room looks free",
            listed_ids - visible_ids,
            ASK_AS_ADMIN,
        ),
        *filtered_apps(client, base),
        *warning_for("apps that ended during the snapshot are left out", visible_ids - live_ids),
        *warning_for("apps whose queue is gone or ambiguous are left out", live_ids - apps.keys()),
        *warning_for(
            "containers on nodes that no longer run are left out",
            {each.node for each in containers} - node_ids,
        ),
        *api_gaps(cluster, listings, scheduler),
    )
    return Snapshot(cluster, now), warnings


def _shared_partitions(client: Client, api: str) -> list[str]:
    try:
        return read_shared_partitions(client.get(f"{api}/get-node-labels"))
    except NotFound:
        return []
