"""How the cluster that the engine was shown in a round differed from the real one."""

from collections.abc import Mapping
from typing import Any

from giveway import Cluster
from giveway_controller._journal.known import Known
from giveway_controller._journal.lines import Line, plain

_KINDS = "nodes", "apps", "containers"


def differences(real: Cluster, shown: Cluster) -> Line:
    """Return the fields `shown` and `hidden` of a round's line, each only if it has anything."""
    fields: dict[str, Line] = {"shown": {}, "hidden": {}}
    for kind in _KINDS:
        before: Mapping[str, Any] = getattr(real, kind)
        after: Mapping[str, Any] = getattr(shown, kind)
        if changed := [plain(value) for name, value in after.items() if value != before.get(name)]:
            fields["shown"][kind] = changed
        if hidden := sorted(before.keys() - after.keys()):
            fields["hidden"][kind] = hidden
    return {name: value for name, value in fields.items() if value}


def as_shown(known: Known, line: Line) -> dict[str, list[Line]]:
    """Return the nodes, apps and containers that the engine got in a round."""
    found = {}
    for kind in _KINDS:
        values = getattr(known, kind) | {each["id"]: each for each in line.get("shown", {}).get(kind, ())}
        hidden = set(line.get("hidden", {}).get(kind, ()))
        found[kind] = [value for name, value in values.items() if name not in hidden]
    return found
