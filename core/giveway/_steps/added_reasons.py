"""Adds to the reason for a wait what domains, soft holds, weights and priorities have to do with it."""

from giveway._model.proposals import Waiting
from giveway._model.reason import Reason, followed_by
from giveway._round.seat import seat_anywhere
from giveway._round.soft_holds import SoftHolds
from giveway._round.state import RoundState
from giveway._round.wants import bundles

# These say that the entitlement would let the app start, so whatever else stops it is the whole cause.
_OF_ROOM = ("room-is-free", "room-is-scattered")
_FINAL = ("room-is-held", "fits-no-node", "no-nodes", "gang-incomplete")


def with_additions(state: RoundState, soft_holds: SoftHolds | None, row: Waiting) -> Reason:
    """Return the reason of a waiting app, with what the plugins that add to the policy have said."""
    reason = row.reason
    if reason.code in _FINAL:
        return reason
    causes = _causes(state, soft_holds, row.app)
    if causes and reason.code in _OF_ROOM:
        reason = causes.pop(0)
    for cause in causes:
        reason = followed_by(reason, cause)
    return state.with_notes(reason, row.app) if state.notes else reason


def _causes(state: RoundState, soft_holds: SoftHolds | None, app: str) -> list[Reason]:
    """Return the reasons of the soft holds and the domains that keep an app's next start from idle room."""
    domains, requests = state.fit.domains_of(app), state.ledger.apps[app].requests
    own = soft_holds.holds.get(app) if soft_holds is not None else None
    if soft_holds is not None and not any(soft_holds.has_idle_room_for(each.size) for each in requests):
        soft_holds = None  # they cannot be what keeps it out
    if domains is None and own is None and soft_holds is None:
        return []
    bundle = next(bundles(state, state.ledger.apps[app]), None)
    if bundle is None:
        return []
    start = seat_anywhere(state, bundle)
    if start is None:
        return [each.reason for each in (own, domains and domains[0]) if each]
    if soft_holds is None:
        return []
    with soft_holds.applied():
        is_kept_out = seat_anywhere(state, bundle) is None
    hold = soft_holds.in_the_way_of(start) if is_kept_out else None
    return [hold.reason] if hold else []
