"""The life of a victim: warned, then killed or spared."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from giveway._claims import Terms
from giveway._round import Round
from giveway._state import Mark, Phase
from giveway._values import Container

Event = Literal["picked", "due", "due lazily", "needed"]

# A mark that nothing keeps (see `_carry` and `_docket`) is dropped: that is to be spared.
NEXT_PHASE: Mapping[tuple[Phase | None, Event], Phase] = {
    (None, "picked"): "warned",
    (None, "due"): "kill",
    (None, "due lazily"): "killable",
    ("warned", "picked"): "warned",
    ("warned", "due"): "kill",
    ("warned", "due lazily"): "killable",
    ("killable", "needed"): "kill",
}


@attrs.frozen(kw_only=True)
class Timing:
    grace: float
    hold: float
    patience: float


def marks_for(
    victims: Sequence[Container], round: Round, terms: Terms, not_before: float | None
) -> tuple[Mark, ...]:
    """Mark the victims of one pick. They die together, when the last is due; a reservation goes at once."""
    now = round.now
    warnings = [round.marks[victim.id] if round.is_warned(victim) else None for victim in victims]
    kill_at = max(_due(warning, terms, now) for warning in warnings)
    kill_at = kill_at if not_before is None else max(kill_at, not_before)
    return tuple(
        _advance(victim, warning, now if victim.reserved else kill_at, terms, round)
        for victim, warning in zip(victims, warnings, strict=True)
    )


def needed(mark: Mark, now: float) -> Mark:
    """Kill a killable container, whose room is needed now."""
    if mark.phase != "killable":
        return mark  # it was already leaving
    return attrs.evolve(mark, phase=NEXT_PHASE[mark.phase, "needed"], killed=now)


def overdue_at(mark: Mark | None, container: Container, timing: Timing) -> float:
    """Return when the engine stops waiting for a container that should have gone."""
    promised = [time for time in (mark.killed if mark else None, container.stopping) if time is not None]
    return max(promised, default=math.inf) + timing.patience


def _due(warning: Mark | None, terms: Terms, now: float) -> float:
    wait = terms.wait or 0
    if warning is None:
        return now + wait
    due = warning.warned + wait
    if terms.firm and due < warning.kill_at:
        # A more urgent claim brings an announced time forward, but not at shorter notice than its own.
        return min(warning.kill_at, max(now, warning.warned) + wait)
    return due


def _advance(victim: Container, warning: Mark | None, kill_at: float, terms: Terms, round: Round) -> Mark:
    now = round.now
    due: Event = "due lazily" if terms.lazy and not victim.reserved else "due"
    phase = NEXT_PHASE[warning.phase if warning else None, due if kill_at <= now else "picked"]
    return Mark(
        container=victim.id,
        started=victim.started,
        app=victim.app,
        queue=round.cluster.app_of(victim).queue,
        size=victim.size,
        reserved=victim.reserved,
        phase=phase,
        warned=warning.warned if warning else now,
        kill_at=kill_at,
        killed=now if phase == "kill" else None,
    )
