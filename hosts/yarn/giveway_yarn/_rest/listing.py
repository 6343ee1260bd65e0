"""Ask for the containers of each app, a few apps at a time."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

import attrs

from giveway import InputError
from giveway_yarn._rest.client import Client, NotFound
from giveway_yarn._rest.ids import container_order
from giveway_yarn._rest.reply import Reply

LIVE = ("ACCEPTED", "RUNNING")


@attrs.frozen
class AppListing:
    """An app with its containers in YARN's order, and the id of its master if it has one."""

    app: Reply
    containers: Sequence[Reply] = ()
    master: str = ""


def list_containers(
    client: Client, api: str, apps: Sequence[Reply], concurrency: int, progress: Callable[[int, int], None]
) -> list[AppListing]:
    """Return each app with its containers. Apps that end in the meantime are left out."""
    pool = ThreadPoolExecutor(concurrency)
    try:
        progress(0, len(apps))
        calls = [pool.submit(_listing, client, api, app) for app in apps]
        for done, call in enumerate(as_completed(calls), 1):
            call.result()  # the first failure ends the snapshot
            progress(done, len(apps))
    finally:
        pool.shutdown(cancel_futures=True)
    return [listing for call in calls if (listing := call.result())]


def read_at(app: Reply) -> int | None:
    """Return when the ResourceManager described an app, in milliseconds on its own clock."""
    elapsed = app["elapsedTime"].integer(0)
    return app["startedTime"].integer() + elapsed if elapsed > 0 else None


def _listing(client: Client, api: str, app: Reply) -> AppListing | None:
    """Return an app with the containers of its last attempt, or None if it has ended."""
    if app["runningContainers"].integer(1) <= 0:
        return AppListing(app)
    url = f"{api}/apps/{app['id'].text()}"
    try:
        attempts = client.get(f"{url}/appattempts").required("appAttempts")["appAttempt"]
        attempt = max(attempts, key=lambda each: each["id"].integer(), default=None)
        if attempt is None:
            return AppListing(app)
        # Hadoop 2 may not give the attempt's full id.
        name = f"{app['id'].text().replace('application', 'appattempt')}_{attempt['id'].integer():06}"
        reply = client.get(f"{url}/appattempts/{name}/containers")
    except NotFound as error:
        if _has_ended(client, url):
            return None
        cause = "the app runs, but this ResourceManager does not list its containers (HTTP 404)"
        raise InputError(cause, error.place) from error

    listed = reply.required("container") if reply else reply
    containers = [each for each in listed if each["containerState"].text("") != "COMPLETE"]
    if not containers and _has_ended(client, url):
        return None
    # The app's requests still count what it was granted since they were read. Without those containers,
    # all that are left ran at one moment, so none is counted twice and none takes the room of another.
    if moment := read_at(app):
        containers = [each for each in containers if each["startedTime"].integer() <= moment]
    return AppListing(app, sorted(containers, key=container_order), attempt["containerId"].text(""))


def _has_ended(client: Client, url: str) -> bool:
    try:
        return client.get(url)["app"]["state"].text() not in LIVE
    except NotFound:
        return True
