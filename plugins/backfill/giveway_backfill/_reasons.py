"""The sentences of `backfill`. Few are ever read, so their parts are put into words only then."""

import math
from collections.abc import Collection
from datetime import UTC, datetime
from typing import NamedTuple

from giveway import App, Reason, Setting

_UNIX_TIMES = (1e9, 1e10)  # from 2001 to 2286
_NAMED_NODES = 3
_AFTER = Setting("after", "backfill")


def held(app: App, nodes: Collection[str], free_at: float, now: float, after: float) -> Reason:
    """Explain the wait of an app for which room is held, and that of the apps that the hold keeps out."""
    waited = max(now - app.submitted, 0)
    template = "room on {nodes} is held for {app!r}, which was submitted {waited} ago"
    if free_at == math.inf:
        template += ", until the jobs there have ended"
    elif free_at > now:
        template += ", and should be free {when}"
    facts = {"nodes": _Nodes(nodes), "app": app.id, "waited": _Span(waited), "when": _Deadline(free_at, now)}
    longer = Setting("after", "backfill", worth_trying=math.ceil(2 * max(waited, after, 1)))
    return Reason("held-for-large-job", template, facts, (longer,))


def lent(holder: str, until: float, now: float) -> Reason:
    """Explain a start on room that is held for an app until other jobs have ended."""
    template = "it may run here, as it ends {when}, before {holder!r} can use the room that is held for it"
    return Reason("ends-in-time", template, {"when": _Deadline(until, now), "holder": holder}, (_AFTER,))


def lent_until_kill(holder: str) -> Reason:
    """Explain a start on room that is held for an app until its victims are killed."""
    template = "it may run here, as it ends by the time of the kill that makes room for {holder!r}"
    return Reason("ends-in-time", template, {"holder": holder})


def overstayed(app: str, duration: float, age: float) -> Reason:
    """Explain why a borrower goes first."""
    template = "{app!r} is the first to give way, as it was lent room for {duration} and has run for {age}"
    return Reason("overstayed", template, {"app": app, "duration": _Span(duration), "age": _Span(age)})


class _Span(NamedTuple):
    seconds: float

    def __str__(self) -> str:
        if self.seconds < 120:
            return f"{self.seconds:.0f} s"
        return f"{self.seconds / 60:.0f} min" if self.seconds < 7200 else f"{self.seconds / 3600:.1f} h"


class _Deadline(NamedTuple):
    """A time on the host's clock. It has a time of day only if that clock looks like Unix time."""

    time: float
    now: float

    def __str__(self) -> str:
        if not _UNIX_TIMES[0] <= self.now <= self.time < _UNIX_TIMES[1]:
            return f"within {_Span(self.time - self.now)}"
        then = datetime.fromtimestamp(math.ceil(self.time / 60) * 60, UTC)
        is_today = then.date() == datetime.fromtimestamp(self.now, UTC).date()
        return f"by {then:%H:%M} UTC" if is_today else f"by {then:%Y-%m-%d %H:%M} UTC"


class _Nodes(NamedTuple):
    ids: Collection[str]

    def __str__(self) -> str:
        named, more = ", ".join(sorted(self.ids)[:_NAMED_NODES]), len(self.ids) - _NAMED_NODES
        return f"{named} and {more} more" if more > 0 else named
