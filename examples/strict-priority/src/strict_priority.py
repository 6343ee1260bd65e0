"""Strict priority, as kube-scheduler and Slurm have it. The queues' guarantees play no part."""

from collections.abc import Iterator

import attrs

from giveway import Reason
from giveway.plugin import Claim, Round, Source, hookimpl


@attrs.frozen(eq=False)
class StrictPriority:
    """Lets an app take from any app of a lower priority."""

    @hookimpl
    def giveway_claims(self, round: Round) -> Iterator[Claim]:
        apps = sorted(round.cluster.apps.values(), key=lambda app: (-app.priority, app.submitted, app.id))
        for level in sorted({app.priority for app in round.cluster.asking.values()}, reverse=True):
            wants = [want for app in apps if app.priority == level for want in round.all_wants(app)]
            lower = [app.id for app in reversed(apps) if app.priority < level]
            if wants and lower:
                why = Reason("outranked", "its priority is below {level}", {"level": level})
                yield Claim(f"priority {level}", wants, [Source(lower, reason=why)])
