"""What the operator is told. The jar copies it into the ResourceManager's log."""

import logging
from collections import defaultdict
from collections.abc import Iterable

from giveway import Victim

log = logging.getLogger("giveway_yarn")

# The jar takes lines slowly, and the journal has every victim.
MOST_LINES = 20


class Remarks:
    """Logs each remark once for as long as it stands."""

    def __init__(self) -> None:
        self._standing: dict[str, None] = {}

    def update(self, remarks: Iterable[str]) -> None:
        last, self._standing = self._standing, dict.fromkeys(remarks)
        for remark in self._standing:
            if remark not in last:
                log.warning("%s", remark)


def log_victims(verb: str, victims: Iterable[Victim]) -> None:
    """Log one line for each app and claimant, with the reason of its first victim."""
    groups = defaultdict[tuple[str, str | None], list[Victim]](list)
    for victim in victims:
        if not victim.container.reserved:
            groups[victim.container.app, victim.claimant].append(victim)
    for (app, claimant), group in list(groups.items())[:MOST_LINES]:
        count = "1 container" if len(group) == 1 else f"{len(group)} containers"
        log.info(
            "%s %s of %s%s: %s", verb, count, app, f" for {claimant}" if claimant else "", group[0].reason
        )
    if len(groups) > MOST_LINES:
        log.info("%s containers in %d more such cases", verb, len(groups) - MOST_LINES)
