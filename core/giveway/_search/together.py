"""Improves a draft whose places were found one by one."""

import functools

from giveway._search.aim import Aim
from giveway._search.search import Search
from giveway._search.target import Target
from giveway._victims.draft import Draft
from giveway._victims.goal import Goal
from giveway._victims.reprieve import reprieve_by_moving
from giveway._victims.sharing import Claimant


def improved_together(search: Search, claimant: Claimant | None, draft: Draft) -> Draft:
    """Apply laws 5 and 6 to the places of a draft together."""
    empty = draft.emptied()
    draft = reprieve_by_moving(empty, claimant, draft, search.rank, search.fit)
    if not any(map(search.priorities.may_have_lesser, draft.named)):
        return draft
    goal = Goal(empty, claimant, draft.places)
    first = draft.places[0]
    # What the search knows of floors holds on top of the draft, and not for the empty one.
    aim = Aim(Target(search, draft, claimant, first.app, first.request))
    aim.target.look_below_limits(goal, empty)
    candidates = functools.cache(lambda: aim.target.of_any_priority(goal, goal.needs, empty))
    better = search.priorities.swap(empty, goal, draft, candidates)
    if better is None:
        return draft
    better = aim.improved(empty, goal, better)
    for place in draft.places:
        better.place(place)
    return reprieve_by_moving(empty, claimant, better, search.rank, search.fit)
