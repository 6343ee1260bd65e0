"""The life of a victim, from its warning to its kill, unless it is spared or exits first.

`TRANSITIONS` is the whole lifecycle. Below it is the test for each trigger, which the steps of a round call.
A warning becomes a kill in `mark_victims`, when a pick names the container again after its wait. That pick
may be a selector's, or the engine's own renewal of an earlier one.
"""

import math
from collections.abc import Mapping, Sequence, Set
from typing import Literal, cast

import attrs

from giveway._cluster import gangs
from giveway._model.decision import Event, Victim
from giveway._model.entities import Container
from giveway._model.proposals import Terms
from giveway._model.reason import Setting
from giveway._model.state import Mark, Phase
from giveway._round.state import RoundState

Trigger = Literal["picked", "due", "due lazily", "needed", "dropped", "exited"]

# A running container without a mark is in the state None. One that is spared or gone loses its mark.
TRANSITIONS: Mapping[tuple[Phase | None, Trigger], Phase | Literal["spared", "gone"]] = {
    (None, "picked"): "warned",
    (None, "due"): "kill",
    (None, "due lazily"): "killable",
    ("warned", "picked"): "warned",
    ("warned", "due"): "kill",
    ("warned", "due lazily"): "killable",
    ("warned", "dropped"): "spared",
    ("warned", "exited"): "gone",
    ("killable", "needed"): "kill",
    ("killable", "dropped"): "spared",
    ("killable", "exited"): "gone",
    ("kill", "dropped"): "spared",  # only until the host reports it as stopping
    ("kill", "exited"): "gone",
}


@attrs.frozen(kw_only=True)
class Timing:
    """The engine's waits, in seconds. `Engine` describes them."""

    grace: float
    hold: float
    patience: float
    backoff: float


# "picked", "due" and "due lazily"


def mark_victims(
    state: RoundState, victims: Sequence[Container], terms: Terms, not_before: float | None, ready: Set[str]
) -> tuple[Mark, ...]:
    """Mark the victims of one pick. They die together, when the last is due.

    A reservation goes at once, and so do the victims that are `ready`, by id.
    """
    now, apps = state.now, state.ledger.apps
    last_due, warned = -math.inf if not_before is None else not_before, []
    for victim in victims:
        warning = state.warning_of(victim)
        warned.append((victim, warning))
        if victim.id not in ready:
            grace = state.queues[apps[victim.app].queue].grace
            due = _due_at(warning, (terms.wait or 0) if grace is None else grace, now, is_firm=terms.firm)
            if due > last_due:
                last_due = due
    marks = []
    for victim, warning in warned:
        if victim.id in ready and (ordered := state.kill_of(victim)):
            marks.append(ordered)
            continue
        kill_at = now if victim.reserved or victim.id in ready else last_due
        queue = apps[victim.app].queue
        if (
            warning
            and now < kill_at == warning.kill_at
            and (warning.queue, warning.size) == (queue, victim.size)
        ):
            marks.append(warning)  # as in most rounds of a grace period
            continue
        trigger: Trigger = "due"
        if now < kill_at:
            trigger = "picked"
        elif terms.lazy and not victim.reserved:
            trigger = "due lazily"
        phase = cast("Phase", TRANSITIONS[warning.phase if warning else None, trigger])
        mark = Mark(
            container=victim.id,
            started=victim.started,
            app=victim.app,
            queue=queue,
            size=victim.size,
            reserved=victim.reserved,
            phase=phase,
            warned=warning.warned if warning else now,
            kill_at=kill_at,
            killed=now if phase == "kill" else None,
        )
        marks.append(mark)
    return tuple(marks)


def ready_to_go(state: RoundState, victims: Sequence[Container], moves: Mapping[str, str]) -> set[str]:
    """Return the ids of the victims that need not be waited for.

    One that would take the rest of its app along waits until all of those are ready too. One that
    `moves` waits for the victims on its destination.
    """
    ready: set[str] = set()
    for name in {victim.app for victim in victims if victim.ready}:
        own = [victim for victim in victims if victim.app == name]
        leaving = {victim.id for victim in own}
        members = gangs.running_members(state.ledger, name)
        staying = sum(each.id not in leaving and each not in state.taken for each in members)
        app = state.ledger.apps[name]
        ends_app = any(victim.master for victim in own) or (gangs.is_gang(app) and staying < app.gang)
        if not ends_app or all(member.ready for member in members):
            ready.update(victim.id for victim in own if victim.ready)
    if ready and moves:
        not_free = {victim.node for victim in victims if victim.id not in ready or victim.id in moves}
        ready -= {name for name, node in moves.items() if node in not_free}
    return ready


def setting_of_wait(state: RoundState, victims: Sequence[Container], terms: Terms) -> Setting:
    """Return the setting that gives the longest wait of some victims: a queue's `grace`, or the claim's."""
    queues, apps = state.queues, state.ledger.apps
    leaves = {apps[victim.app].queue for victim in victims}
    own = [(grace, leaf) for leaf in leaves if (grace := queues[leaf].grace) is not None]
    if not own or (len(own) < len(leaves) and max(own)[0] <= (terms.wait or 0)):
        return terms.setting
    grace, queue = max(own)
    while queues[queue].parent and queues[queues[queue].parent].grace == grace:
        queue = queues[queue].parent
    return Setting("grace", queue=queue)


def _due_at(warning: Mark | None, wait: float, now: float, *, is_firm: bool) -> float:
    if warning is None:
        return now + wait
    due = warning.warned + wait
    if is_firm and due < warning.kill_at:
        # A more urgent claim brings an announced time forward, but not at shorter notice than its own.
        return min(warning.kill_at, max(now, warning.warned) + wait)
    return due


# "needed"


def mark_needed(mark: Mark, now: float) -> Mark:
    """Order the kill of a killable container, whose room a start needs now."""
    if mark.phase != "killable":
        return mark  # it was already leaving
    return attrs.evolve(mark, phase=cast("Phase", TRANSITIONS[mark.phase, "needed"]), killed=now)


# "dropped"


def warning_lapses_at(terms: Terms, picked: float, now: float) -> float:
    """Return when a warning is dropped that this round has not made again. A firm one is dropped at once."""
    return now if terms.firm else min(picked, now) + terms.lapse


def is_kill_dropped(
    state: RoundState, marks: Sequence[Mark], running: Sequence[Container], *, is_wanted: bool
) -> bool:
    """Say whether to withdraw the kill of victims that are due, of which some may still be `running`.

    Until the host reports them as stopping, the kill stands only while it is wanted and nothing vetoes it.
    """
    if not running:
        return False
    if not is_wanted and not gangs.is_kill_irreversible(state.ledger, marks):
        return True
    return state.vetoes.refusal(running, state.taken) is not None


# "exited"


def without_exited(marks: Sequence[Mark], containers: Mapping[str, Container]) -> tuple[Mark, ...]:
    """Return the marks whose containers are still in the cluster."""
    return tuple([mark for mark in marks if mark.is_of(containers.get(mark.container))])


def overdue_at(mark: Mark | None, container: Container, timing: Timing) -> float:
    """Return when the engine stops waiting for a container that should have exited."""
    killed = mark.killed if mark and mark.is_of(container) else None
    promised = [time for time in (killed, container.stopping) if time is not None]
    return max(promised, default=math.inf) + timing.patience


# What the host is told


def events(state: RoundState, victims: Mapping[str, Victim]) -> tuple[Event, ...]:
    """Compare the victims of this round with the saved marks, and return what has changed."""
    changes: list[Event] = []
    standing: dict[str, Mark] = {}
    for name, mark in state.marks.items():
        container, victim = state.ledger.containers.get(name), victims.get(name)
        if container is None or not mark.is_of(container) or container.stopping is not None:
            trigger: Trigger = "exited"
        elif victim is None or (mark.phase == "kill" and victim.phase != "kill"):
            trigger = "dropped"
        else:
            standing[name] = mark
            continue
        if container and TRANSITIONS[mark.phase, trigger] == "spared":
            changes.append(Event("spared", container))
    for name, victim in victims.items():
        before = standing.get(name)
        if victim.phase == "kill":
            if before is None or before.phase != "kill":
                changes.append(Event("kill", victim.container, victim))
        elif before is None or before.kill_at != victim.kill_at:
            changes.append(Event("warned", victim.container, victim))
    return tuple(changes)
