"""Goes through a claim's wants for a selector that looks at nodes. `Round.make_room` describes it."""

import functools
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, cast

import attrs

from giveway._cluster import gangs
from giveway._cluster.domains import Domains
from giveway._model.additions import Domain
from giveway._model.entities import App, Container
from giveway._model.proposals import Want
from giveway._model.resource import NOTHING, Resource
from giveway._round.domain_choice import DomainChoice
from giveway._round.moves import fewest_of
from giveway._round.shortlists import Shortlists
from giveway._round.state import RoundState
from giveway._round.trial import Trial, draft_of
from giveway._round.wants import how_many
from giveway._search.aim import Aim
from giveway._search.gang_search import (
    SMALL_GANG,
    Cost,
    at_least_cost,
    breaks_law_as_whole,
    on_less_important,
    room_for_whole_gang,
)
from giveway._search.priorities import Scope
from giveway._search.search import Search
from giveway._search.target import Target
from giveway._search.together import improved_together
from giveway._victims.draft import Draft
from giveway._victims.reprieve import Rank, kills_only_to_be_owed, without_followers
from giveway._victims.sets import StepLimit
from giveway._victims.sharing import Claimant, dimensions_beyond

Find = Callable[[Trial, Want], Trial | None]

# In one round, for the searches of whole gangs in domains. A gang may need one in each of its domains.
_STEPS_IN_DOMAINS = 3000
_STEPS_OF_A_RETRY = 100  # for each ten nodes of the domain


@attrs.define(eq=False)
class _Batch:
    """The containers of one app that are being gathered for one pick."""

    draft: Draft
    claimant: Claimant | None
    latest: Want  # the last want that it serves
    count: int = 0


class RoomMaker:
    """Calls a selector's `find` for one container after another, and yields the trials that are ready."""

    def __init__(
        self, state: RoundState, find: Find, together: int, rank: Rank | None, scope: Scope, cost: Cost | None
    ) -> None:
        self._state = state
        self._find = find
        self._together = together
        self._rank = rank
        self._served = state.current_claim()
        self._shares = self._served.shares
        self._scope = scope
        self._cost = cost or self._highest_ranks
        self._domain: frozenset[str] | None = None  # the nodes to which the app being served is confined
        self._shortlists = Shortlists(state)
        self._due_left: dict[tuple[str, str], Mapping[str, int]] = {}  # by leaf and partition, as last seen

    @functools.cached_property
    def _search(self) -> Search | None:
        """The search, which is made only if needed, since renewed warnings often leave nothing to do."""
        if not self._rank and not self._shares:
            return None
        return Search(self._state.draft(), self._shares, self._state.fit, self._rank, self._scope)

    @functools.cached_property
    def _domain_choice(self) -> DomainChoice:
        priorities = self._search.priorities if self._search and self._rank else None
        return DomainChoice(self._state, self._rank, self._cost, priorities)

    @property
    def _domains(self) -> Domains:
        return cast("Domains", self._state.fit.domains)

    def trials(self, wants: Iterable[Want]) -> Iterator[tuple[Want, Trial]]:
        """Yield each trial to be picked, with the last want that it serves."""

        def key(want: Want) -> tuple[str, str]:
            return want.app, want.request.partition if self._shares else ""

        for (name, partition), of_app in groupby(wants, key=key):
            has_nodes = not self._shares or partition in self._state.cluster.partitions
            app, own = self._state.ledger.apps[name], list(of_app)
            if not has_nodes or name in self._served.backing_off or self._is_beyond_due(app, partition, own):
                continue
            if self._is_ending(app):
                continue
            domains = self._state.fit.domains_of(name)
            if domains is None:
                yield from self._serve(app, partition, own)
            elif self._may_be_owed(app, partition, own):
                yield from self._serve_confined(domains, app, partition, own)

    def _may_be_owed(self, app: App, partition: str, wants: Sequence[Want]) -> bool:
        """Say quickly whether an app's leaf is due enough for it to be worth trying in any domain."""
        claimant, lacked = self._claimant(app, partition), self._state.missing_places(app)
        if claimant is None or claimant.within_leaf:
            return True
        if lacked > 1:
            return dimensions_beyond(gangs.smallest_bundle(wants, lacked), claimant.due_left) is not None
        return not self._is_beyond_due(app, partition, wants)

    def _serve_confined(
        self, domains: Sequence[Domain], app: App, partition: str, wants: list[Want]
    ) -> Iterator[tuple[Want, Trial]]:
        """Yield the trials of an app within the best of its domains."""
        self._served.tried.setdefault((app.id, wants[0].request.id), wants[0])
        attempt = functools.partial(self._first_draft, app, partition, wants)
        before, is_served = self._domains.steps, False
        for domain in self._domain_choice.in_order(domains, wants, self._claimant(app, partition), attempt):
            spent = self._domains.steps - before
            self._domains.steps = before  # a domain that has been tried gets as many steps again
            for each in self._serve_in(domain, app, partition, wants):
                is_served = True
                yield each
            self._domains.steps += spent
            if is_served:
                self._domain_choice.note_served(domain)
                return

    def _first_draft(self, app: App, partition: str, wants: list[Want], domain: Domain) -> Draft | None:
        """Return what would be picked first for an app in a domain, and leave it unpicked."""
        with closing(self._serve_in(domain, app, partition, wants)) as trials:
            draft = next((draft_of(trial) for _, trial in trials), None)
        if draft and self._search and not draft.named:  # nodes that it filled are open again
            self._search.note_change((), draft.places, self._state.taken)
        return draft

    def _serve_in(
        self, domain: Domain, app: App, partition: str, wants: list[Want]
    ) -> Generator[tuple[Want, Trial], None, None]:
        """Yield the trials of an app within one of its domains."""
        self._domain = domain.nodes if len(domain.nodes) < len(self._state.ledger.nodes) else None
        try:
            with self._domains.only(app.id, domain):
                yield from self._serve(app, partition, wants)
        finally:
            self._domain = None

    def _highest_ranks(self, victims: Sequence[Container]) -> list[Any]:
        return sorted(map(self._rank, victims), reverse=True) if self._rank else [len(victims)]

    def _is_beyond_due(self, app: App, partition: str, wants: Sequence[Want]) -> bool:
        """Say quickly whether earlier picks have used up what a leaf is due, as in a long backlog."""
        left = self._due_left.get((app.queue, partition))
        return left is not None and all(dimensions_beyond(want.request.size, left) is None for want in wants)

    def _is_ending(self, app: App) -> bool:
        """Say whether an app's master or gang has been picked, so that nobody need die for its requests."""
        if self._shares is None or not self._state.taken.own:
            return False
        members, dying = gangs.running_members(self._state.ledger, app.id), self._shares.dying
        picked = [each for each in members if each in self._state.taken and each not in dying]
        is_broken = gangs.is_gang(app) and 0 < len(picked) == len(members)
        return is_broken or any(each.master for each in picked)

    def _serve(self, app: App, partition: str, wants: list[Want]) -> Iterator[tuple[Want, Trial]]:
        """Yield the trials of one app. A gang's first has a place for every member that it lacks."""
        lacked, claimant = self._state.missing_places(app), self._claimant(app, partition)
        batch = _Batch(self._state.draft(), claimant, wants[0])
        if lacked <= 1:
            yield from self._in_batches(batch, wants)
            return
        wants = gangs.hardest_first(wants)
        rest = self._gather_gang(batch, wants, lacked)
        if batch.count >= lacked:
            rank = None if batch.draft.moves else self._rank
            if not (rank and breaks_law_as_whole(batch.draft, claimant, lacked, rank)):
                yield from self._in_batches(batch, rest)
                return
        elif not batch.count and not (claimant and lacked <= SMALL_GANG and len(self._state.dimensions) > 1):
            return  # only if more dimensions are scarce for all members than for one can those fare better
        yield from self._retry_gang(wants, lacked, batch.draft, claimant)

    def _gather_gang(self, batch: _Batch, wants: Sequence[Want], lacked: int) -> list[Want]:
        """Add a gang's missing members to a batch one by one, and return the wants that are left."""
        members = gangs.smallest_bundle(wants, lacked)
        for position, want in enumerate(wants):
            count = want.count
            while count > 0 and (placed := self._extend(batch, want, count, members)):
                count -= placed
                if batch.count >= lacked:
                    return [Want(want.app, want.request, max(count, 0)), *wants[position + 1 :]]
            if batch.claimant and want.request.master and count == want.count:
                break  # its workers cannot start without it
        return []

    def _in_batches(self, batch: _Batch, wants: Sequence[Want]) -> Iterator[tuple[Want, Trial]]:
        """Yield trials of about `together` containers each, of which the first goes on from a batch."""
        for want in wants:
            count = want.count
            while count > 0:
                if batch.count < max(self._together, 1) and not batch.draft.moves:
                    if placed := self._extend(batch, want, count, NOTHING):
                        count -= placed
                        continue
                    if batch.claimant is None or not batch.count:
                        break
                    # The container has failed on top of the batch, and may succeed by itself.
                    total = batch.draft.total + want.request.size
                    if self._search and dimensions_beyond(total, batch.claimant.due_left):
                        self._search.findings.forget_failures()
                yield from self._finish(batch.latest, batch.draft, batch.claimant)
                if self._state.missing_places(self._state.ledger.apps[want.app]) > 1:
                    return  # the batch was not picked, so the gang still lacks its members
                claimant = batch.claimant and self._claimant(batch.claimant.app, batch.claimant.partition)
                batch = _Batch(self._state.draft(), claimant, want)
            if batch.claimant and want.request.master and 0 < count == want.count:
                break
        if batch.count:
            yield from self._finish(batch.latest, batch.draft, batch.claimant)

    def _extend(self, batch: _Batch, want: Want, count: int, members: Resource) -> int:
        """Add up to `count` containers of a want to a batch, and return how many."""
        found = self._next(batch.draft, batch.claimant, Want(want.app, want.request, count), members)
        if found is None:
            return 0
        placed = max(1, sum([place.count for place in found.places[len(batch.draft.places) :]]))
        batch.draft, batch.latest = found, want
        batch.count += placed
        return placed

    def _claimant(self, app: App, partition: str) -> Claimant | None:
        claimant = Claimant(self._shares, app, partition) if self._shares else None
        if claimant and not claimant.within_leaf:
            self._due_left[app.queue, partition] = claimant.due_left
        return claimant

    def _next(self, draft: Draft, claimant: Claimant | None, want: Want, members: Resource) -> Draft | None:
        """Return a branch with a place for at least one more container. A gang lacks at least `members`."""
        search = self._search
        if search is None:
            found = self._find(Trial(self._state, draft), want)
            return draft_of(found) if found else None
        shortlist = None
        if claimant:
            placed = draft.total
            left = {name: amount - placed[name] for name, amount in claimant.cap.items()}
            want = Want(want.app, want.request, how_many(want.request.size, left, want.count))
            if not claimant.within_leaf:
                shortlist = self._shortlists.where_owed(
                    draft, claimant, want, members | (placed + want.request.size), is_gang=bool(members)
                )
            elif (nodes := claimant.shares.sharing.nodes) is not None:
                shortlist = self._shortlists.with_coming_room(nodes, want)
            if not want.count:
                return None
        if self._domain is not None:
            shortlist = self._domain if shortlist is None else shortlist & self._domain
        if shortlist is not None and not shortlist:
            return None
        self._served.tried.setdefault((want.app, want.request.id), want)
        branch = self._ask(search, draft, claimant, want, shortlist)
        if branch is None and search.findings.forget_old():
            branch = self._ask(search, draft, claimant, want, shortlist)
        return branch

    def _ask(
        self,
        search: Search,
        draft: Draft,
        claimant: Claimant | None,
        want: Want,
        shortlist: frozenset[str] | None,
    ) -> Draft | None:
        aim = Aim(Target(search, draft, claimant, want.app, want.request, shortlist))
        aim.prepare()
        found = self._find(Trial(self._state, draft.branch(), aim), want)
        if not found or (claimant and len(found.places) == len(draft.places)):
            return None
        branch = draft_of(found)
        if claimant and draft.named and kills_only_to_be_owed(branch, claimant, search.rank):
            return None
        search.note_change(
            branch.taken.own[len(draft.taken.own) :], branch.places[len(draft.places) :], branch.taken
        )
        return branch

    def _finish(self, want: Want, draft: Draft, claimant: Claimant | None) -> Iterator[tuple[Want, Trial]]:
        """Yield a draft without its needless victims, unless it only borrows idle room."""
        final = self._with_fewest_moves(draft) if draft.moves else self._final(want, draft, claimant)
        try:
            if final and final.moves:
                yield want, Trial(self._state, final)
            elif final and not (claimant and _only_borrows(claimant, final)):
                yield want, Trial(self._state, without_followers(claimant, final))
        finally:
            if self._search:
                self._note_end(self._search, draft, final or draft.emptied())

    def _with_fewest_moves(self, draft: Draft) -> Draft | None:
        return fewest_of(self._state, draft.victims, draft.moves, draft.places, self._rank)

    def _final(self, want: Want, draft: Draft, claimant: Claimant | None) -> Draft:
        """Return the best that the laws and the selector's costs make of a draft without moves."""
        search, final = self._search, draft
        if search and self._rank and (len(draft.places) > 1 or len(draft.gained) > 1):
            final = improved_together(search, claimant, draft)
            if final is not draft or gangs.is_gang(self._state.ledger.apps[want.app]):
                final = on_less_important(search, final, claimant)
        if search and self._rank and self._domain is not None:
            final = self._cheapest_in(self._domain, search, claimant, final)
        return final

    def _cheapest_in(
        self, domain: frozenset[str], search: Search, claimant: Claimant | None, draft: Draft
    ) -> Draft:
        steps = StepLimit(_STEPS_IN_DOMAINS - self._domains.steps)
        cheapest = at_least_cost(search, draft, claimant, domain, self._cost, steps)
        self._domains.steps = _STEPS_IN_DOMAINS - steps.left
        return draft if cheapest is draft else improved_together(search, claimant, cheapest)

    def _note_end(self, search: Search, draft: Draft, final: Draft) -> None:
        """Tell the search what has become of a draft, whose victims may have been spared or not picked."""
        taken = self._state.taken
        if final is not draft or any(victim not in taken for victim in draft.named):
            search.note_change([*draft.taken.own, *final.taken.own], [*draft.places, *final.places], taken)
            search.findings.forget_failures()
        elif draft.followers:
            search.note_change(draft.followers, (), taken)

    def _retry_gang(
        self, wants: Sequence[Want], missing: int, failed: Draft, claimant: Claimant | None
    ) -> Iterator[tuple[Want, Trial]]:
        """After a gang's members were not all found lawful room one by one, search for all at once."""
        search = self._search
        if search is None:
            return
        self._note_end(search, failed, failed.emptied())
        if self._domain is not None:
            if self._domains.steps >= _STEPS_IN_DOMAINS:
                return
            self._domains.steps += _STEPS_OF_A_RETRY * max(len(self._domain) // 10, 1)
        if self._rank and (draft := room_for_whole_gang(search, failed.emptied(), claimant, wants, missing)):
            yield from self._finish(wants[0], draft, claimant)


def _only_borrows(claimant: Claimant, draft: Draft) -> bool:
    """Say whether a draft only puts a gang in idle room that it is not owed. It needs no hold for that."""
    if draft.named or claimant.within_leaf or not gangs.is_gang(claimant.app):
        return False
    return not claimant.is_owed(draft.total, (), NOTHING)
