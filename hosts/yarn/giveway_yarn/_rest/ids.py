"""Keeps YARN's order of apps and containers. YARN sorts by the numbers in ids, and giveway by times."""

import re
from collections.abc import Iterable, Iterator

from giveway_yarn._rest.reply import Reply

_NUMBER = "([0-9]{1,19})"
_APP = re.compile(f"application_{_NUMBER}_{_NUMBER}")
_CONTAINER = re.compile(f"container_(?:e{_NUMBER}_)?{_NUMBER}_{_NUMBER}_{_NUMBER}_{_NUMBER}")


def app_order(app: Reply) -> tuple[int, ...]:
    """Return the key by which YARN sorts apps."""
    return _numbers(_APP, app["id"], "an application")


def container_order(container: Reply) -> tuple[int, ...]:
    """Return the key by which YARN sorts one app's containers. The epoch counts restarts."""
    epoch, _, _, attempt, number = _numbers(_CONTAINER, container["containerId"], "a container")
    return attempt, epoch, number


def rising_seconds(milliseconds: Iterable[int]) -> Iterator[float]:
    """Yield each time in seconds, but at least a microsecond after the one before it."""
    last = -1
    for time in milliseconds:
        last = max(time * 1000, last + 1)
        yield last / 1_000_000


def _numbers(pattern: re.Pattern[str], id_: Reply, kind: str) -> tuple[int, ...]:
    if not (match := pattern.fullmatch(id_.text())):
        raise id_.error(f"expected the id of {kind}")
    return tuple(map(int, match.groups("0")))
