"""Goes through the sets of victims that meet a goal and that the rules allow.

Two facts keep this short. If a set is allowed, so is every part of it, so the search never extends a set that
was refused. And containers that are alike can stand in for each other, so once one has been left out, the
later ones are left out too.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence, Set
from itertools import chain

import attrs

from giveway._cluster.gangs import is_gang
from giveway._cluster.ledger import Ledger
from giveway._model.entities import Container
from giveway._model.resource import NOTHING, Resource
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal, Missing

Promising = Callable[[Sequence[Container], Resource, int], bool]
"""Says whether to go on with some victims, which lack an amount, by adding candidates from a position on."""

_MOST_REORDERED = 8
_FEW = 4  # so many victims are reordered in any case


class StepLimit:
    """A `Promising` that ends a search after some steps."""

    def __init__(self, steps: int) -> None:
        self.left = steps

    def __call__(self, victims: Sequence[Container], missing: Resource, position: int) -> bool:
        self.left -= 1
        return self.left >= 0


@attrs.define
class _Partial:
    """A set that does not meet the goal yet, and how far the search for its next victim has come."""

    draft: Draft
    victims: Sequence[Container]
    missing: Missing
    position: int
    left_out: frozenset[Hashable]


def if_enough(candidates: Iterator[Container], lack: Resource, ledger: Ledger) -> Iterator[Container] | None:
    """Return the same candidates, or None if all of them together free too little. It looks at few."""
    seen = []
    while lack:
        container = next(candidates, None)
        if container is None:
            return None
        seen.append(container)
        if container.master or is_gang(ledger.apps[container.app]):
            break  # it may take others along
        lack = lack.beyond(container.size)
    return chain(seen, candidates)


def first_set(
    base: Draft, goal: Goal, candidates: Iterator[Container], seen: list[Container]
) -> Draft | None:
    """Return a branch that takes each candidate that helps, or None if one is refused or they run out.

    The candidates that it has looked at are added to `seen`.
    """
    draft, missing = base.branch(), goal.missing(base)
    while missing.at_least:
        container = next(candidates, None)
        if container is None:
            return None
        seen.append(container)
        if goal.helps(container, missing) and container not in draft.taken:
            if goal.add(draft, container):
                return None
            missing = goal.missing(draft)
    return draft


def allowed_sets(
    base: Draft,
    goal: Goal,
    candidates: Sequence[Container],
    promising: Promising,
    kept: Sequence[Container] = (),
) -> Iterator[Draft]:
    """Yield branches of a draft that meet a goal with some of the candidates, after the victims to be `kept`.

    The search is depth first, so the first set is the one that takes each candidate in turn while it helps.
    """
    first = in_any_order(base, goal, kept) if kept else base
    if first is None:
        return
    known, missing = len(base.taken.own), goal.missing(first)
    if not missing.at_least:
        yield first.branch()
        return
    tied = _apps_that_die_together(base, goal, candidates)
    refused: Set[str] = frozenset()
    if len(candidates) > 2 and base.filter.has_refused:
        refused = _refused_alone(base, goal, candidates, missing.at_least, tied)
    at_most = _most_freed_from(base, goal, candidates, tied, refused)
    stack = [_Partial(first, first.taken.own[known:], missing, 0, frozenset())]
    while stack:
        partial = stack[-1]
        position, lack = partial.position, partial.missing.at_least
        if position == len(candidates) or not lack.fits(at_most[position]):
            stack.pop()
            continue
        container = candidates[position]
        partial.position += 1
        if container.id in refused or container in partial.draft.taken:
            continue
        if container.app not in tied and not goal.helps(container, partial.missing):
            continue
        kind, left_out = _kind_of(base, goal, container, tied), partial.left_out
        if kind in left_out:
            continue
        if not promising(partial.victims, lack, position):
            stack.pop()
            continue
        longer = partial.draft.branch()
        draft: Draft | None = longer
        if goal.add(longer, container):
            # Trying other orders takes as long as a step for each victim.
            may_reorder = _order_may_matter(base, goal, partial.draft, container) and all(
                promising(partial.victims, lack, position) for _ in partial.victims[_FEW:]
            )
            named = [*partial.draft.named[len(base.named) :], container]
            draft = in_any_order(base, goal, named) if may_reorder else None
        if draft is None:
            continue
        partial.left_out = left_out | {kind}
        victims, missing = draft.taken.own[known:], goal.missing(draft)
        if missing.at_least:
            stack.append(_Partial(draft, victims, missing, position + 1, left_out))
        elif promising(victims, NOTHING, position + 1):
            yield draft


def in_any_order(base: Draft, goal: Goal, victims: Sequence[Container]) -> Draft | None:
    """Return a branch with all these victims, in an order that the rules allow, or None if there is none.

    A floor lets its last victim overshoot, so the order matters. If a victim may go after all the others, the
    set is allowed exactly if those others are. So this finds a last victim, then the one before it, and so
    on.
    """
    rest, last_ones = list(victims), list[Container]()
    while (draft := _in_order(base, goal, rest)) is None:
        largest_first = sorted(rest, key=lambda victim: -sum(victim.size.values()))[:_MOST_REORDERED]
        last = next((victim for victim in largest_first if _may_go_last(base, goal, rest, victim)), None)
        if last is None or len(last_ones) == _MOST_REORDERED:
            return None
        rest.remove(last)
        last_ones.insert(0, last)
    return _in_order(draft, goal, last_ones) if last_ones else draft


def _in_order(base: Draft, goal: Goal, victims: Sequence[Container]) -> Draft | None:
    draft = base.branch()
    for victim in victims:
        if victim not in draft.taken and goal.add(draft, victim):
            return None
    return draft


def _may_go_last(base: Draft, goal: Goal, victims: Sequence[Container], last: Container) -> bool:
    draft = base.branch()
    for victim in victims:
        if victim is not last and victim not in draft.taken:
            draft.take(goal.dying_with(draft, victim))
    return last in draft.taken or goal.add(draft, last) is None


def _order_may_matter(base: Draft, goal: Goal, draft: Draft, refused: Container) -> bool:
    """Say whether a container that may not go after a draft's victims might go before some of them."""
    earlier = draft.named[len(base.named) :]
    if len(earlier) == len(draft.taken.own) - len(base.taken.own):  # each died alone
        kind = _kind_of(base, goal, refused, set())
        if all(_kind_of(base, goal, victim, set()) == kind for victim in earlier):
            return False
        # The last victim may overshoot a floor, so a larger one would have to take that place.
        is_largest = all(each.size.fits(refused.size) for each in earlier)
        if is_largest and len(earlier) > _FEW and refused.id in goal.at_floor:
            return False
    return goal.add(base.branch(), refused) is None


def _apps_that_die_together(base: Draft, goal: Goal, candidates: Sequence[Container]) -> set[str]:
    """Return the apps of which one candidate may take others along that help too."""
    ledger = base.taken.ledger
    tied = {each.app for each in candidates if each.master or is_gang(ledger.apps[each.app])}
    if not tied or goal.limits:
        return tied
    apps = Counter(
        each.app for node in goal.needs for each in ledger.containers_by_node.get(node, {}).values()
    )
    return {app for app in tied if apps[app] > 1}


def _refused_alone(
    base: Draft, goal: Goal, candidates: Sequence[Container], lack: Resource, tied: set[str]
) -> set[str]:
    """Return the ids of the candidates that may not go even alone. Stop once the others free too little."""
    refused, at_most = set[str](), _most_freed_from(base, goal, candidates, tied, ())[0]
    for container in reversed(candidates):
        if not lack.fits(at_most):
            return {each.id for each in candidates}
        if goal.add(base.branch(), container):
            refused.add(container.id)
            if container.app not in tied:
                at_most -= container.size
    return refused


def _most_freed_from(
    base: Draft, goal: Goal, candidates: Sequence[Container], tied: set[str], refused: Collection[str]
) -> list[Resource]:
    """Return, for each position, an amount that the candidates from there on cannot free more than."""
    by_app = base.taken.ledger.containers_by_app
    total, seen, totals = NOTHING, set[str](), []
    for container in reversed(candidates):
        may_go = container.id not in refused
        if may_go and container.app not in tied:
            total += container.size
        elif may_go and container.app not in seen:
            seen.add(container.app)
            members = by_app[container.app].values()
            total += Resource.sum(each.size for each in members if goal.limits or each.node in goal.needs)
        totals.append(total)
    return totals[::-1]


def _kind_of(base: Draft, goal: Goal, container: Container, tied: set[str]) -> Hashable:
    """Return a key that is the same for containers that can stand in for each other.

    Floors treat all of a leaf alike. Once a rule has refused something, only those of one app count as alike.
    """
    app = base.taken.ledger.apps[container.app]
    dies_alone = not (container.master or is_gang(app) or app.elastic) and app.id not in tied
    owner = app.queue if dies_alone and not goal.was_vetoed else app.id
    node = container.node if container.node in goal.needs else None
    return owner, node, container.size, container.master, app.priority, container.priority
