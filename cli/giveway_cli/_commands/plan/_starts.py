"""The starts of `giveway plan --place`, as JSON."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from giveway import Start
from giveway_cli._inputs.policy import Policy
from giveway_cli._output.reason import plain_reason


def plain_starts(policy: Policy, starts: Iterable[Start]) -> list[dict[str, Any]]:
    """Return a row for the containers of one app that are alike and start on one node."""
    counts = Counter[Any]()
    for start in starts:
        for place in start.places:
            counts[start.app, place.node, place.request.size, start.reserve, start.reason] += place.count
    return [
        {
            "app": app,
            "node": node,
            "size": dict(sorted(size.items())),
            "count": count,
            "reserved": reserved,
            **plain_reason(policy, reason),
        }
        for (app, node, size, reserved, reason), count in counts.items()
    ]
