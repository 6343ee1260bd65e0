"""Serves one claim: verifies each pick of its selector, and commits those that break no rule."""

import functools
import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence

from giveway._base.errors import PluginError, describe
from giveway._base.frozen import EMPTY
from giveway._cluster.room import hold_for
from giveway._model.entities import Container, Request
from giveway._model.proposals import Pick, Want
from giveway._model.reason import Reason, Setting
from giveway._model.resource import NOTHING, Resource
from giveway._model.start import Place
from giveway._model.state import ClaimKey, Hold, Mark
from giveway._round.moves import draft_with_moves
from giveway._round.round import Claim
from giveway._round.state import RoundState, ServedClaim
from giveway._steps.lifecycle import mark_victims, ready_to_go, setting_of_wait
from giveway._steps.preemption import Preemption
from giveway._steps.preemptions import Preemptions
from giveway._victims.draft import FilteredVictims
from giveway._victims.goal import Goal
from giveway._victims.sets import in_any_order
from giveway._victims.sharing import Claimant


class ClaimHandler:
    """Turns the picks for one claim into preemptions."""

    def __init__(self, claim: Claim, served: ServedClaim, preemptions: Preemptions) -> None:
        self.claim = claim
        self.served = served
        self.filter = served.filter
        self.preemptions = preemptions
        self.state = preemptions.state
        claimants = tuple(dict.fromkeys(want.app for want in claim.wants))
        self.key = ClaimKey(
            claim.kind, claim.terms, claimants, bool(claim.confined), claim.sharing is not None
        )
        self.partitions_served: set[str] = set()  # where victims were picked for no claimant in particular
        self._wanted = _counts(claim.wants)
        if claim.sharing:
            self._wanted |= _counts(claim.sharing.wants)
        self.apps = {app for app, _ in self._wanted}
        self._latest_on_node = preemptions.latest_on_node if claim.sharing else {}
        self._waits: dict[str, Setting] = {}  # by app: what sets the wait of its victims
        self._latest_reason: Reason | None = None
        # That one, by the identity of a source's reason and by the queue that sets the wait.
        self._joined: dict[tuple[int, str | None], Reason] = {}

    def still_wanted(self, app: str, request: Request) -> int:
        """Count the containers of a request that the claim wants, and for which no room is held yet."""
        return self._wanted[app, request.id] - self.state.room.promised[app, request.id]

    def open_wants(self, all_wants: Sequence[Want]) -> list[Want]:
        """Return some of the claim's wants, less the containers for which room is already held."""
        promised, counted = self.state.room.promised, dict[tuple[str, str], int]()
        wants = []
        for want in all_wants:
            key = want.app, want.request.id
            covered = min(want.count, promised.get(key, 0) - counted.get(key, 0))
            counted[key] = counted.get(key, 0) + covered
            if covered < want.count:
                wants.append(Want(want.app, want.request, want.count - covered) if covered else want)
        return wants

    def accept(self, plugin: str, pick: Pick) -> None:
        """Commit a plugin's pick, or raise a `PluginError` if it breaks a rule."""
        check_reason(plugin, pick)
        if self.served.backing_off and names_any(pick, self.served.backing_off):
            return  # a selector need not know of the back-off, so this breaks no rule
        if self.state.fit.domains and splits_an_app(self.state, pick.places):
            return  # nor need it know of domains
        if violation := self.violation(pick.victims, pick.places, pick.moves):
            raise PluginError(plugin, f"made a pick that it may not: {violation}")
        if pick.claimant is not None and pick.claimant not in self.state.ledger.apps:
            claimant = describe(pick.claimant)
            raise PluginError(plugin, f"made a pick for {claimant}, which is no app of the cluster")
        if pick.victims:
            self.commit(plugin, pick, *self._reasons_of(pick))
        else:
            self.hold_without_victims(pick.places)

    def violation(
        self, victims: Sequence[Container], places: Sequence[Place], moves: Mapping[str, str] = EMPTY
    ) -> str | None:
        """Say which rule a pick would break, or return None."""
        state = self.state
        for victim in victims:
            known = state.ledger.containers.get(victim.id) if isinstance(victim, Container) else None
            if known is not victim and known != victim:
                return f"{describe(victim)} is not a container of the cluster"
        if moves:
            of_places = violation_in_places(state, places, victims, self.still_wanted)
            found = of_places or draft_with_moves(state, victims, moves, places)
            return found if isinstance(found, str) else None
        has_passed = type(victims) is FilteredVictims and victims.passed == (
            self.filter,
            len(state.taken.own),
        )
        of_victims = None if has_passed else self._violation_in_victims(victims)
        if of_victims and not (places and self.served.shares):
            return of_victims
        if places and (of_places := violation_in_places(state, places, victims, self.still_wanted)):
            return of_victims or of_places
        return None if not of_victims or self._is_allowed_by_sharing(victims, places) else of_victims

    def goal_for(self, places: Sequence[Place]) -> Goal:
        """Return the goal of a pick's places, under the claim's `Sharing` if it has one."""
        app, partition = self.state.ledger.apps[places[0].app], places[0].request.partition
        claimant = Claimant(self.served.shares, app, partition) if self.served.shares else None
        return Goal(self.state.draft(), claimant, places)

    def commit(
        self,
        plugin: str,
        pick: Pick,
        reason: Reason,
        other_reasons: Mapping[str, Reason],
        stopping: tuple[Mark, ...] = (),
    ) -> None:
        """Mark a verified pick's victims and hold its room.

        A pick that renews an earlier one brings the marks of the victims that are already `stopping`.
        """
        state, victims = self.state, pick.victims
        claimant: str | None
        if pick.places:
            holds, claimant = tuple(map(hold_for, pick.places)), pick.places[0].app
        else:
            holds, claimant = self._holds_for_any(victims), pick.claimant
        not_before = self.preemptions.gang_deadlines.earliest_kill(victims, pick.not_before)
        ready = ready_to_go(state, victims, pick.moves)
        if pick.places and (others_due := self.preemptions.due_of_room_counted_on(pick)) is not None:
            # Victims that went any sooner would only restart in their own room.
            not_before, ready = others_due if not_before is None else max(others_due, not_before), set()
        marks = mark_victims(state, victims, self.claim.terms, not_before, ready) + stopping
        preemption = Preemption(
            self.key, plugin, reason, state.now, marks, holds, claimant, pick.not_before, other_reasons
        )
        if pick.moves:
            movers = (victim for victim in victims if victim.id in pick.moves)
            preemption.moves = {
                each.id: Hold(pick.moves[each.id], each.size, app=each.app) for each in movers
            }
        self.preemptions.add(preemption, victims)
        for victim in victims:
            if pick.places:
                self._latest_on_node[victim.node] = preemption
                if self.claim.sharing:
                    self._adopt_loose_holds(preemption, victim.node)
            elif claimant is None:
                self.partitions_served.add(state.ledger.nodes[victim.node].partition)

    def hold_without_victims(self, places: Sequence[Place]) -> None:
        """Hold places that need no victim. One on the node of an earlier pick is kept with that pick."""
        for place in places:
            hold = hold_for(place)
            if earlier := self._latest_on_node.get(place.node):
                earlier.holds += (hold,)
            (booking,) = self.state.room.book(holds=[hold])
            booking.is_loose = earlier is None

    def _adopt_loose_holds(self, preemption: Preemption, node: str) -> None:
        """Keep with a pick the idle room that its claimant already counts on, on the node of a victim."""
        for booking in self.state.room.bookings.get(node, ()):
            if booking.is_loose and booking.hold.app == preemption.claimant:
                preemption.holds += (booking.hold,)
                booking.is_loose = False

    def _violation_in_victims(self, victims: Sequence[Container]) -> str | None:
        """Add the victims to a new trial one by one, as the selector should have."""
        draft, listed = self.state.draft(), set()
        for victim in victims:
            came_with_its_gang = victim.id in draft.taken.ids and victim.id not in listed
            if not came_with_its_gang and (refusal := draft.add(victim, self.claim.rule)):
                return f"{victim.id!r} may not go, as {refusal}"
            listed.add(victim.id)
        if left := [member for member in draft.victims if member.id not in listed]:
            return f"it would leave {left[0].id!r} of a gang that can make no progress"
        return None

    def _is_allowed_by_sharing(self, victims: Sequence[Container], places: Sequence[Place]) -> bool:
        goal = self.goal_for(places)
        draft = in_any_order(self.state.draft(), goal, victims)
        listed = {victim.id for victim in victims}
        if draft is None or len(listed) < len(victims) or not listed <= draft.taken.ids:
            return False
        return draft.taken.ids <= listed.union(each.id for each in draft.followers) and goal.is_owed(draft)

    def _reasons_of(self, pick: Pick) -> tuple[Reason, Mapping[str, Reason]]:
        """Return the reason of a pick's first victim, and by app, those of the victims of other sources."""
        source_of = self.filter.source_of
        if len(pick.victims) == 1 and not pick.moves:
            app = pick.victims[0].app
            if app not in self._waits:
                self._waits[app] = setting_of_wait(self.state, pick.victims, self.claim.terms)
            return self._reason_with(pick.reason, source_of[app].reason, self._waits[app]), EMPTY
        wait = setting_of_wait(self.state, pick.victims, self.claim.terms)
        # What moves does not give way for its queue, so no source's reason applies to it.
        whys = dict.fromkeys(victim.app for victim in pick.victims)
        whys.update(
            (each.app, source_of[each.app].reason) for each in pick.victims if each.id not in pick.moves
        )
        first = whys[pick.victims[0].app]
        others = {
            app: self._reason_with(pick.reason, why, wait) for app, why in whys.items() if why is not first
        }
        return self._reason_with(pick.reason, first, wait), others

    def _reason_with(self, reason: Reason, why: Reason | None, wait: Setting) -> Reason:
        """Join a reason to a source's. The result is reused while the reason repeats."""
        if reason is not self._latest_reason:
            self._latest_reason, self._joined = reason, {}
        key = id(why), wait.queue
        if key not in self._joined:
            self._joined[key] = _joined(reason, why, wait)
        return self._joined[key]

    def _holds_for_any(self, victims: Sequence[Container]) -> tuple[Hold, ...]:
        """Hold the room of victims for any of the claim's apps.

        The idle room beside a victim is held too, or the victim's replacement would start there.
        """
        if not self.preemptions.timing.hold or not self.key.claimants:
            return ()
        holds: dict[str, Resource] = {}
        for victim in victims:
            if victim.reserved:
                continue
            if victim.node not in holds:
                idle = NOTHING if self.claim.confined else self.state.room.now(victim.node).positive()
                holds[victim.node] = idle & self._largest_want
            holds[victim.node] += victim.size
        return tuple(Hold(node, size) for node, size in holds.items())

    @functools.cached_property
    def _largest_want(self) -> Resource:
        return functools.reduce(operator.or_, (want.request.size for want in self.claim.wants), NOTHING)


def _counts(wants: Sequence[Want]) -> Counter[tuple[str, str | None]]:
    counts = Counter[tuple[str, str | None]]()
    for want in wants:
        counts[want.app, want.request.id] += want.count
    return counts


def names_any(pick: Pick, apps: Collection[str]) -> bool:
    """Say whether a pick is for any of some apps."""
    return pick.claimant in apps or any(place.app in apps for place in pick.places)


def splits_an_app(state: RoundState, places: Sequence[Place]) -> bool:
    """Say whether some places would put an app in more than one of its domains."""
    nodes = defaultdict(set)
    for place in places:
        if place.app in state.ledger.apps:
            nodes[place.app].add(place.node)
    return any(state.fit.refusal_together(app, own) for app, own in nodes.items())


def check_reason(plugin: str, pick: Pick) -> None:
    """Raise a `PluginError` unless a pick has a `Reason`."""
    if not isinstance(pick.reason, Reason):
        raise PluginError(plugin, f"gave {describe(pick.reason)} as the reason of a pick, not a Reason")


def violation_in_places(
    state: RoundState,
    places: Sequence[Place],
    victims: Sequence[Container],
    wanted: Callable[[str, Request], int],
) -> str | None:
    """Say which rule the places of a pick break. `wanted` counts what a request may still be given."""
    by_request: dict[tuple[str, str], int] = {}
    by_app: dict[str, int] = {}
    ledger = state.ledger
    for place in places:
        app, request = place.app, place.request
        count = by_request[app, request.id] = by_request.get((app, request.id), 0) + place.count
        by_app[app] = by_app.get(app, 0) + place.count
        if place.count < 1 or count > wanted(app, request):
            return f"{app!r} is not owed {count} more of request {request.id!r}"
        if request not in ledger.apps[app].requests:
            return f"request {request.id!r} is not as {app!r} made it"
        if place.node not in ledger.nodes:
            return f"there is no node {place.node!r}"
        if refusal := state.fit.refusal(app, request, ledger.nodes[place.node]):
            return f"{app!r} cannot run on {place.node!r}: {refusal}"
    for app, count in by_app.items():
        if count < (missing := state.missing_places(ledger.apps[app])):
            return f"the gang {app!r} needs places for {missing} members at once"
    if state.fit.domains and splits_an_app(state, places):
        return "its places are not within one domain"
    if node := state.room.overfull_node(places, victims):
        return f"its places do not fit on {node!r}"
    return None


def _joined(reason: Reason, why: Reason | None, wait: Setting) -> Reason:
    """Put the entitlement's reason before the selector's, and the wait's setting before their settings."""
    if why is None:
        return Reason(reason.code, reason.template, reason.facts, (wait, *reason.settings))
    settings = wait, *why.settings, *reason.settings
    return Reason(reason.code, "{why}; {how}", {"why": why, "how": reason}, settings)
