"""The life of a victim: warned, then killed or spared."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import attrs

from giveway._model.decision import Event, Victim
from giveway._model.entities import Container
from giveway._model.proposals import Terms
from giveway._model.state import Mark, Phase
from giveway._round.round import Round

Trigger = Literal["picked", "due", "due lazily", "needed"]

# A mark that nothing keeps (see `_carry` and `_docket`) is dropped: that is to be spared.
NEXT_PHASE: Mapping[tuple[Phase | None, Trigger], Phase] = {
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
    now, apps = round.now, round.cluster._ledger.apps
    kill_at = -math.inf if not_before is None else not_before
    for victim in victims:
        if (due := _due(round._warning_of(victim), terms, now)) > kill_at:
            kill_at = due
    marks = []
    for victim in victims:
        warning, due = round._warning_of(victim), now if victim.reserved else kill_at
        event: Trigger = (
            "picked" if now < due else "due lazily" if terms.lazy and not victim.reserved else "due"
        )
        phase = NEXT_PHASE[warning.phase if warning else None, event]
        mark = Mark(
            container=victim.id,
            started=victim.started,
            app=victim.app,
            queue=apps[victim.app].queue,
            size=victim.size,
            reserved=victim.reserved,
            phase=phase,
            warned=warning.warned if warning else now,
            kill_at=due,
            killed=now if phase == "kill" else None,
        )
        marks.append(mark)
    return tuple(marks)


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


def events(round: Round, victims: Mapping[str, Victim]) -> tuple[Event, ...]:
    """Compare the victims of this round with the saved marks, and return what has changed."""
    changes, containers = [], round.cluster.containers
    before = {name: mark for name, mark in round.marks.items() if mark.is_of(containers.get(name))}
    for name, mark in before.items():
        victim = victims.get(name)
        is_withdrawn = victim is None or (mark.phase == "kill" and victim.phase != "kill")
        if is_withdrawn and containers[name].stopping is None:
            changes.append(Event("spared", containers[name]))
    for name, victim in victims.items():
        old = before.get(name)
        if victim.phase == "kill":
            if old is None or old.phase != "kill":
                changes.append(Event("kill", victim.container, victim))
        elif old is None or old.phase == "kill" or old.kill_at != victim.kill_at:
            changes.append(Event("warned", victim.container, victim))
    return tuple(changes)
