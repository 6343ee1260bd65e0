"""The result of converting either scheduler's configuration. `Conf` is its public view."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs

from giveway import Cluster, Setting
from giveway.plugin import QueueTree
from giveway_yarn._common.diagnostics import Place, Remark
from giveway_yarn._common.format_value import Override, Value
from giveway_yarn._files.monitors import COMMAND, bars_to_enforcing
from giveway_yarn._files.properties import Properties

MAX_DEPTH = 30  # the engine takes 32 levels, which must hold root and an auto-created leaf too


class Obstacle(NamedTuple):
    """A property or an element that keeps preemption from acting, with the problem and its remedy.

    Only an element needs a `place`, because a property's place can be looked up by its key.
    """

    key: str
    problem: str
    remedy: str
    place: Place | None = None


def giveway_obstacles(properties: Properties, *, is_fair: bool) -> Iterator[Obstacle]:
    """Yield what keeps giveway's jar from doing as its command says."""
    if COMMAND not in properties:
        yield Obstacle(COMMAND, "giveway's jar has no command to run", "set it to PATH/giveway yarn serve")
    elif "--enforce" in properties.text(COMMAND).split():
        for key, problem, remedy in bars_to_enforcing(properties, is_fair=is_fair):
            yield Obstacle(key, f"giveway refuses to enforce, as {problem}", remedy)


@attrs.frozen(kw_only=True)
class Conversion:
    """A policy, the remarks on its source, and the functions that answer questions about that source."""

    policy: dict[str, Any]
    remarks: Sequence[Remark]
    properties: Properties
    keys_for: Callable[[Setting], Sequence[str]]
    override_for: Callable[[Setting, Value], Override | None]
    caveats: Callable[[Cluster, QueueTree], Iterable[str]]
    obstacles: Callable[[Cluster | None], Iterable[Obstacle]]
