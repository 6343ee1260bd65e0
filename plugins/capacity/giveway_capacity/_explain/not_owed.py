"""Why an app is owed nothing."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from giveway import App, Reason, Request, Resource, Setting
from giveway.plugin import Waiting
from giveway_capacity._context import Context
from giveway_capacity._demand.leaf import Demand, total_of
from giveway_capacity._settings import named
from giveway_capacity._shares.imbalance import Outlook


class _Finding(NamedTuple):
    """What stands between a leaf and one more start, whoever its user is."""

    reason: Reason
    user_limit_rank: int | None  # where a user's limit comes among its settings, if at all
    yields_to_user_limit: bool = False


class NotOwed:
    """The reasons of one leaf. Apps that are alike share one."""

    def __init__(self, context: Context, demand: Demand, outlooks: Mapping[str, Outlook]) -> None:
        self._context = context
        self._demand = demand
        self._leaf = demand.leaf
        self._outlooks = outlooks
        self._findings: dict[tuple[str, Resource], _Finding] = {}

    def reasons(self) -> Iterator[Waiting]:
        known: dict[tuple[str, bool, str, Resource], Reason] = {}
        humblest = self._lowest_running_priority()
        for app in self._demand.apps:
            if request := self._first_request(app):
                size = self._next_start(app, request)
                outranks = humblest is not None and app.priority > humblest
                if (reason := known.get(key := (app.user, outranks, request.partition, size))) is None:
                    reason = self._reason(app.user, request, size)
                    reason = known[key] = self._despite_priority(reason) if outranks else reason
                yield Waiting(app.id, reason)

    def _lowest_running_priority(self) -> int | None:
        """Only those below the first in line can matter."""
        cluster = self._context.cluster
        highest = cluster.asking_by_leaf[self._leaf][0].priority
        lower = [app for app in cluster.apps_in(self._leaf) if app.priority < highest]
        return min([app.priority for app in lower if cluster.containers_of(app.id)], default=None)

    def _first_request(self, app: App) -> Request | None:
        first = None
        for request in app.requests:
            is_open = request.count and request.partition in self._outlooks
            if is_open and (not first or (request.master, request.priority) > (first.master, first.priority)):
                first = request
        return first

    def _next_start(self, app: App, request: Request) -> Resource:
        """Return the size of one container, or of all that a gang lacks."""
        round = self._context.round
        members = next(iter(round.bundles(app)), ()) if app.gang and round.lacks(app) > 1 else ()
        return total_of(members) if members else request.size

    def _reason(self, user: str, request: Request, size: Resource) -> Reason:
        if (finding := self._findings.get((request.partition, size))) is None:
            finding = self._findings[request.partition, size] = self._find(request.partition, size)
        reason = finding.reason
        rank = finding.user_limit_rank
        room = self._demand.user_room(user, request.partition)
        if not _exceeds(request.size, room, request.size):
            return reason
        if finding.yields_to_user_limit:
            return self._at_user_limit(user, request)
        if rank is None:
            return reason
        also = self._user_limit_settings(user, request.partition)[0]
        settings = (*reason.settings[:rank], also, *reason.settings[rank:])
        return Reason(reason.code, reason.template, reason.facts, settings)

    def _find(self, partition: str, size: Resource) -> _Finding:
        context, outlook = self._context, self._outlooks[partition]
        leaf = outlook.partition.leaves[self._leaf]
        due, then = outlook.due(leaf), leaf.used + size
        facts = {"queue": leaf.name, "used": leaf.used, "size": size, "due": due.only(leaf.named)}
        guarantee = Setting("guarantee", queue=leaf.name, partition=partition)

        limit = context.queues.quota(leaf.name, partition).limit
        if _exceeds(then, limit, size) and Resource(limit) != context.totals[partition]:
            template = "{queue} uses {used}, and a start of {size} would take it past its limit of {limit}"
            setting = Setting("limit", queue=leaf.name, partition=partition, worth_trying="100%")
            facts["limit"] = Resource(limit)
            return _Finding(Reason("at-limit", template, facts, (setting, guarantee)), None)
        if not size.only(leaf.named):
            template = "its request ({size}) is in no dimension that {queue} is guaranteed"
            return _Finding(Reason("not-guaranteed", template, facts, (guarantee,)), None)

        balance = () if context.settings.balance else (named("balance", worth_trying=True),)
        if not leaf.is_above(due, then):
            template = (
                "{queue} uses {used} and may claim up to {due}; the rest goes to apps that are ahead of it"
            )
            settings = guarantee, named("order", leaf.name), *balance
            return _Finding(
                Reason("behind-others", template, facts, settings), None, yields_to_user_limit=True
            )
        if context.settings.balance:
            template = (
                "{queue} uses {used}, and a start of {size} would take it past its balanced share of {due}"
            )
            return _Finding(Reason("at-share", template, facts, (guarantee,)), 0)
        template = "{queue} uses {used}, and a start of {size} would take it past its guarantee of {due}"
        return _Finding(Reason("at-guarantee", template, facts, (*balance, guarantee)), 2)

    def _at_user_limit(self, user: str, request: Request) -> Reason:
        demand, partition = self._demand, request.partition
        template = "its user {user!r} holds {used} of a limit of {limit} in {queue}: too much to add {size}"
        facts = {
            "user": user,
            "queue": self._leaf,
            "used": demand.users[partition].used[user],
            "size": request.size,
            "limit": Resource(demand.user_limits[partition][user]),
        }
        return Reason("user-limit", template, facts, self._user_limit_settings(user, partition))

    def _user_limit_settings(self, user: str, partition: str) -> tuple[Setting, Setting]:
        factor = named("user_limit_factor", self._leaf, worth_trying=-1)
        percent = named("min_user_percent", self._leaf, worth_trying=100)
        is_capped = self._demand.user_limits[partition][user] == self._demand.users[partition].cap_of(user)
        return (factor, percent) if is_capped else (percent, factor)

    def _despite_priority(self, reason: Reason) -> Reason:
        """Add why an app does not take from the less important ones in its own leaf."""
        if not self._context.options(self._leaf).intra_queue:
            why = "preemption within the queue is off"
            setting = named("intra_queue", self._leaf, worth_trying=True)
        elif self._context.settings.intra_queue_order == "user_limit":
            why, setting = "user limits come first", named("intra_queue_order", worth_trying="priority")
        else:
            return reason
        template = "{reason}; apps of a lower priority run there, but {why}"
        settings = (*reason.settings[:1], setting, *reason.settings[1:])
        return Reason(reason.code, template, {"reason": reason, "why": why}, settings)


def _exceeds(amount: Resource, most: Mapping[str, int], asked: Resource) -> bool:
    for name, bound in most.items():  # noqa: SIM110 - twice as fast as any()
        if amount[name] > bound and name in asked:
            return True
    return False
