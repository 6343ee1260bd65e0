"""What the reader of either scheduler gives. `Conf` is its public face."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import attrs

from giveway import Cluster, Setting
from giveway.plugin import QueueTree
from giveway_yarn._common.diagnostics import Place, Remark
from giveway_yarn._common.format_value import Override, Value
from giveway_yarn._files._properties import Properties

MAX_DEPTH = 30  # the engine takes 32 levels, which must hold root and a made leaf too


class Obstacle(NamedTuple):
    """What keeps preemption from acting: a property or an element, how, and what to do.

    Only an element needs a `place`; the properties know their own.
    """

    key: str
    problem: str
    remedy: str
    place: Place | None = None


@attrs.frozen(kw_only=True)
class Reading:
    policy: dict[str, Any]
    remarks: Sequence[Remark]
    properties: Properties
    keys_for: Callable[[Setting], Sequence[str]]
    override_for: Callable[[Setting, Value], Override | None]
    caveats: Callable[[Cluster, QueueTree], Iterable[str]]
    obstacles: Callable[[Cluster | None], Iterable[Obstacle]]
