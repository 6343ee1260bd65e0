"""`take_snapshot` and its result. The HTTP library is loaded only when a snapshot is taken."""

from collections.abc import Callable, Sequence

import attrs

from giveway import Snapshot
from giveway_yarn._rest.access import Access


@attrs.frozen(kw_only=True)
class Capture:
    """What a ResourceManager showed.

    Attributes:
        snapshot: The cluster with YARN's own ids, and the time on the ResourceManager's clock.
        address: The one that was active.
        warnings: Sentences for the operator about what the snapshot lacks.
    """

    snapshot: Snapshot
    address: str
    warnings: tuple[str, ...]


def take_snapshot(
    addresses: str | Sequence[str],
    access: Access | None = None,
    *,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Capture:
    """Read the cluster from whichever of these ResourceManagers is active. Nothing on it is changed.

    `progress` is told how many of the apps have been read.

    Raises:
        InputError: With the URL, the place in its reply and the cause.
    """
    from giveway_yarn._rest.active import find_active
    from giveway_yarn._rest.capture import capture
    from giveway_yarn._rest.client import connect

    access = access or Access()
    with connect(access) as client:
        address = find_active(client, [addresses] if isinstance(addresses, str) else addresses)
        snapshot, warnings = capture(client, address, access.concurrency, progress)
    return Capture(snapshot=snapshot, address=address, warnings=warnings)
