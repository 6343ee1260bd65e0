"""The rules for gangs. A gang is an app that makes progress only with at least `App.gang` containers.

A gang starts whole: it is owed, given places for and started with all the members that it lacks, or none.
A gang dies whole: it may shrink to its minimum, and the next victim takes all the other members with it.
Every step of a round asks this module what that means for it.
"""

import functools
import operator
from collections.abc import Iterable, Iterator, Mapping, Sequence

from giveway._cluster.ledger import Ledger
from giveway._cluster.taken import Taken, TakenSet
from giveway._model.entities import App, Container, Request, running
from giveway._model.proposals import Want
from giveway._model.reason import Reason
from giveway._model.resource import Resource
from giveway._model.state import Mark


def is_gang(app: App) -> bool:
    """Say whether an app needs more than one container to make progress."""
    return app.gang > 1


def running_members(ledger: Ledger, app: str) -> list[Container]:
    """Return the containers that count towards a gang's minimum."""
    return running(ledger.containers_by_app.get(app, {}).values())


# A gang starts whole.


def missing_members(ledger: Ledger, app: App) -> int:
    """Count the containers that an app needs before it can make progress."""
    if not app.gang:
        return 0
    return max(0, app.gang - len(running_members(ledger, app.id)))


def missing_places(ledger: Ledger, app: App, promised: Mapping[tuple[str, str | None], int]) -> int:
    """Count the missing members for which no room is held yet. A pick must find places for all of them."""
    missing = missing_members(ledger, app)
    if not missing:
        return 0
    return missing - sum(promised.get((app.id, request.id), 0) for request in app.requests)


def hardest_first(members: Iterable[Want]) -> list[Want]:
    """Sort a gang's members with the strict and the large first, so that easy ones do not take their room."""
    wants = list(members)
    largest = functools.reduce(operator.or_, (want.request.size for want in wants))

    def ease(want: Want) -> tuple[bool, float, int]:
        request = want.request
        return not request.strict, -request.size.dominant_share(largest), -len(request.size)

    return sorted(wants, key=ease)


def whole_bundle(app: App, requests: Sequence[Request], missing: int) -> list[Want] | None:
    """Take the missing members from `requests` in order, or return None if those ask for too few."""
    members = []
    for request in requests:
        if missing:
            members.append(Want(app.id, request, min(missing, request.count)))
            missing -= members[-1].count
    return None if missing else hardest_first(members)


def smallest_bundle(wants: Sequence[Want], missing: int) -> Resource:
    """Return an amount that any `missing` members out of some wants hold at least."""
    least = {}
    for name in {name for want in wants for name in want.request.size}:
        left, least[name] = missing, 0
        for amount, count in sorted((want.request.size[name], want.count) for want in wants):
            least[name] += amount * min(count, left)
            left -= min(count, left)
    return Resource(dict(sorted(least.items())))


def all_or_nothing(wants: list[Want], missing: int, due: Mapping[str, int]) -> list[Want]:
    """Return an app's wants, or none if they would leave its gang incomplete or ask for nothing `due`."""
    if missing > 1 and not any(name in due for want in wants for name in want.request.size):
        return []
    return wants if sum(want.count for want in wants) >= missing else []


def common_limit(app: App, limits: Iterable[str | None]) -> str | None:
    """Return the deepest of the queues whose limits stop a gang's members. All are served under that one."""
    if not is_gang(app):
        return None
    return max(filter(None, limits), key=len, default=None)


def incomplete(missing: int) -> Reason:
    """Explain why a gang waits that asks for fewer members than it lacks."""
    template = "its gang lacks {lacking} members, and it asks for fewer that could start together"
    return Reason("gang-incomplete", template, {"lacking": missing})


# A gang dies whole.


def with_its_gang(victim: Container, taken: TakenSet) -> list[Container]:
    """Return a victim, and then the members that could make no progress without it."""
    app = taken.ledger.apps[victim.app]
    if app.gang < 2 or victim.reserved:
        return [victim]
    ledger = taken.ledger
    not_staying = len(ledger.reservations) + len(ledger.stopping) + len(Taken(taken).of_app(app.id))
    if len(ledger.containers_by_app[app.id]) - not_staying > app.gang:
        return [victim]  # it surely has a member to spare, so its members need not be counted
    members = running_members(ledger, app.id)
    others = [member for member in members if member.id != victim.id and member not in taken]
    if len(others) >= app.gang:
        return [victim]
    return [victim, *sorted(others, key=lambda member: member.id)]


def with_all_members(ledger: Ledger, victims: Iterable[Container]) -> Iterator[Container]:
    """Yield each victim, or all the containers of its app if that is a gang."""
    for victim in victims:
        if is_gang(ledger.apps[victim.app]):
            yield from ledger.containers_by_app[victim.app].values()
        else:
            yield victim


def is_kill_irreversible(ledger: Ledger, marks: Iterable[Mark]) -> bool:
    """Say whether a gang's kill has been ordered. Some members may be dead, so the others must follow."""
    return any(mark.killed is not None and is_gang(ledger.apps[mark.app]) for mark in marks)


class Deadlines:
    """The latest `kill_at` of the warned members of each gang, in one round.

    A later pick of that gang is not killed any sooner. It may count on those members being gone, and they
    might yet be spared.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._latest: dict[str, float] = {}

    def note(self, marks: Iterable[Mark]) -> None:
        """Take in the marks of an accepted pick."""
        apps = self._ledger.apps
        for mark in marks:
            if mark.phase == "warned" and apps[mark.app].gang > 1:
                self._latest[mark.app] = max(mark.kill_at, self._latest.get(mark.app, mark.kill_at))

    def earliest_kill(self, victims: Iterable[Container], not_before: float | None) -> float | None:
        """Return `not_before`, or a later time if the gangs of these victims need one."""
        if not self._latest:
            return not_before
        times = [not_before, *(self._latest.get(victim.app) for victim in victims)]
        return max((time for time in times if time is not None), default=None)
