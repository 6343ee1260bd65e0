"""The settings of `backfill`, and its hooks."""

import math
from collections.abc import Iterator

import attrs

from giveway.plugin import Loan, Memory, Priority, Round, SoftHold, hookimpl, setting
from giveway_backfill import _borrowers, _reasons
from giveway_backfill._keeper import Keeper, has_room_coming


@attrs.frozen(eq=False, kw_only=True)
class Backfill:
    """Holds room for a large job as it comes free, and lends it to jobs that end in time."""

    after: float = setting(
        3600, "Room is held for an app once this many seconds have passed since its submission.", least=0
    )
    at_once: int = setting(4, "Room is held for at most so many apps at a time in each partition.", least=1)
    give_up: float = setting(
        604_800,
        "A hold ends after this many seconds if no declared duration says when its room will be free.",
        least=0,
    )

    @hookimpl
    def giveway_adjust(self, round: Round, memory: Memory) -> list[Priority]:
        """Make the apps that have overstayed on lent room the least important."""
        return _borrowers.demote_late(round, memory) if memory or round.marks else []

    @hookimpl
    def giveway_holds(self, round: Round, memory: Memory) -> Iterator[SoftHold | Loan]:
        """Hold room for the first blocked apps. Lend it, and the room that is held for a later kill."""
        asking = round.cluster.asking
        if not asking and not memory:
            return
        yield from Keeper(round, memory, self.after, self.at_once, self.give_up).holds_and_loans()
        for app in sorted(round.holders):
            if app in asking and has_room_coming(round, asking[app]):
                yield Loan(app, math.inf, _reasons.lent_until_kill(app))  # the engine ends it at the kill
