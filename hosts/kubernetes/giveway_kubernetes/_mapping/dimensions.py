"""Which of the nodes' resources are shared out, and which a policy names in vain."""

import json
from collections.abc import Iterable, Iterator, Mapping

from giveway import Engine
from giveway_kubernetes._objects.nodes import Machine

_ONLY_TO_FIT = ("pods", "ephemeral-storage", "attachable-volumes-")


def offered_by(machines: Iterable[Machine]) -> list[str]:
    return sorted({name for machine in machines for name in machine.allocatable})


def shared_by_default(offered: Iterable[str]) -> list[str]:
    return [name for name in offered if not name.startswith(_ONLY_TO_FIT)]


def named_by(engine: Engine) -> set[str]:
    queues = engine.to_plain()["queues"].values()
    amounts = (queue.get(setting) for queue in queues for setting in ("guarantee", "limit"))
    return {
        *(engine.dimensions or ()),
        *(name for each in amounts if isinstance(each, Mapping) for name in each),
    }


def remarks_on_missing(named: set[str], offered: list[str]) -> Iterator[str]:
    """This is no fault, as such nodes may yet come. But with `gpu` for `nvidia.com/gpu` nobody gives way."""
    if offered and (missing := sorted(named.difference(offered))):
        yield f"the policy names {', '.join(missing)}, which no node has; they have {', '.join(offered)}"


def remarks_on_a_plan(engine: Engine, offered: list[str]) -> Iterator[str]:
    """Only the controller knows what is not to be shared out."""
    yield from remarks_on_missing(named_by(engine), offered)
    if engine.dimensions is None and (shared := shared_by_default(offered)) not in ([], offered):
        line = f"dimensions = {json.dumps(shared)}"
        yield f"for a plan to share out what the controller does, give the policy {line}"
