"""Spares the victims of a confined app once another of its domains has come free.

Room that is held for an app keeps it in that domain, so placement does not offer it the others.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

from giveway._cluster.domains import Domains
from giveway._cluster.room import Booking, hold_for
from giveway._model.entities import Request
from giveway._model.proposals import Want
from giveway._round.seat import seat_anywhere
from giveway._round.state import RoundState
from giveway._steps.holds import is_limited, request_of
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions


def drop_warnings_for_free_domains(preemptions: Preemptions, domains: Domains) -> None:
    """Drop all the warnings of each confined app for which one domain now has enough idle room."""
    state, by_app = preemptions.state, defaultdict(list)
    for warning in preemptions.unrenewed:
        if warning.has_places and warning.claimant in state.ledger.asking:
            by_app[warning.claimant or ""].append(warning)
    confined = {app: warnings for app, warnings in by_app.items() if domains.of(app)}
    if not confined:
        return
    spared, set_aside = set[Preemption](), list[Booking]()
    with preemptions.counting_unrenewed():
        for app, warnings in confined.items():
            wants = _movable_wants(state, app, warnings)
            with domains.ignoring_holds(app):
                start = seat_anywhere(state, wants) if wants else None
            if start:
                spared.update(warnings)
                set_aside += state.room.book(holds=map(hold_for, start.places))
                state.wakeups.add(state.now + 1)  # for the round that starts it
    state.room.cancel((), set_aside)
    for warning in spared:
        preemptions.unrenewed.remove(warning)


def _movable_wants(state: RoundState, app: str, warnings: Sequence[Preemption]) -> list[Want]:
    """Return all that is held for an app, unless victims have died for some of it or must free a limit."""
    holds = [hold for warning in warnings for hold in warning.holds if hold.app == app]
    counts = Counter[Request]()
    for hold in holds:
        if request := request_of(state.cluster, hold):
            counts[request] += hold.count
    promised = sum(state.room.promised[app, request.id] for request in state.ledger.apps[app].requests)
    if not counts or counts.total() < promised or any(warning.claim.confined for warning in warnings):
        return []
    return (
        [] if is_limited(state, holds) else [Want(app, request, count) for request, count in counts.items()]
    )
