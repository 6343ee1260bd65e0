"""Why an app is owed nothing."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from giveway import App, Reason, Request, Resource, Setting
from giveway.plugin import Round, Waiting
from giveway_capacity._demand.leaf import Demand, total_of
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, setting_ref
from giveway_capacity._shares.imbalance import Imbalance


class _Finding(NamedTuple):
    """What stands between a leaf and one more start, whoever its user is."""

    reason: Reason
    user_limit_position: int | None  # where a user's limit comes among its settings, if at all
    yields_to_user_limit: bool = False


class NotOwed:
    """Explains why the apps of one leaf are owed nothing. Apps that are alike share one reason."""

    def __init__(
        self,
        round: Round,
        settings: Settings,
        quotas: Quotas,
        demand: Demand,
        imbalances: Mapping[str, Imbalance],
    ) -> None:
        self._round = round
        self._cluster = round.cluster
        self._queues = round.queues
        self._settings = settings
        self._quotas = quotas
        self._demand = demand
        self._leaf = demand.leaf
        self._imbalances = imbalances
        self._findings: dict[tuple[str, Resource], _Finding] = {}

    def reasons(self) -> Iterator[Waiting]:
        """Yield a reason for each active app that asks for something."""
        known: dict[tuple[str, bool, str, Resource], Reason] = {}
        lowest_priority = self._lowest_running_priority()
        for app in self._demand.apps:
            if request := self._first_request(app):
                size = self._next_start(app, request)
                outranks = lowest_priority is not None and app.priority > lowest_priority
                key = (app.user, outranks, request.partition, size)
                reason = known.get(key)
                if reason is None:
                    reason = self._reason(app.user, request, size)
                    if outranks:
                        reason = self._despite_priority(reason)
                    known[key] = reason
                yield Waiting(app.id, reason)

    def _lowest_running_priority(self) -> int | None:
        """Return the lowest priority of a running app, if that is below the highest of those that ask."""
        cluster = self._cluster
        highest = cluster.asking_by_leaf[self._leaf][0].priority
        lower = [app for app in cluster.apps_in(self._leaf) if app.priority < highest]
        return min([app.priority for app in lower if cluster.containers_of(app.id)], default=None)

    def _first_request(self, app: App) -> Request | None:
        """Return the request that an app would start next: its master's, or that of the highest priority."""
        first = None
        for request in app.requests:
            is_open = request.count and request.partition in self._imbalances
            if is_open and (not first or (request.master, request.priority) > (first.master, first.priority)):
                first = request
        return first

    def _next_start(self, app: App, request: Request) -> Resource:
        """Return the size of one container, or of all that a gang lacks."""
        if app.gang and self._round.lacks(app) > 1:
            members = next(iter(self._round.bundles(app)), ())
            if members:
                return total_of(members)
        return request.size

    def _reason(self, user: str, request: Request, size: Resource) -> Reason:
        """Return the leaf's reason, or that of the user's limit if that is what stops the request."""
        finding = self._findings.get((request.partition, size))
        if finding is None:
            finding = self._findings[request.partition, size] = self._find(request.partition, size)
        reason = finding.reason
        position = finding.user_limit_position
        room = self._demand.user_room(user, request.partition)
        if not _exceeds(request.size, room, request.size):
            return reason
        if finding.yields_to_user_limit:
            return self._at_user_limit(user, request)
        if position is None:
            return reason
        also = self._user_limit_settings(user, request.partition)[0]
        settings = (*reason.settings[:position], also, *reason.settings[position:])
        return Reason(reason.code, reason.template, reason.facts, settings)

    def _find(self, partition: str, size: Resource) -> _Finding:
        """Return the first of the leaf's limit, guarantee and share that stops a start of some size."""
        imbalance = self._imbalances[partition]
        leaf = imbalance.partition.leaves[self._leaf]
        due = imbalance.due(leaf)
        then = leaf.used + size
        facts = {"queue": leaf.name, "used": leaf.used, "size": size, "due": due.only(leaf.guaranteed)}
        guarantee = Setting("guarantee", queue=leaf.name, partition=partition)

        limit = self._queues.quota(leaf.name, partition).limit
        if _exceeds(then, limit, size) and Resource(limit) != self._quotas.totals[partition]:
            template = "{queue} uses {used}, and a start of {size} would take it past its limit of {limit}"
            setting = Setting("limit", queue=leaf.name, partition=partition, worth_trying="100%")
            facts["limit"] = Resource(limit)
            return _Finding(Reason("at-limit", template, facts, (setting, guarantee)), None)

        balance = () if self._settings.balance else (setting_ref("balance", worth_trying=True),)
        if not size.only(leaf.guaranteed):
            template = "its request ({size}) is in no dimension that {queue} is guaranteed"
            return _Finding(Reason("not-guaranteed", template, facts, (guarantee, *balance)), None)
        if not leaf.is_above(due, then):
            template = (
                "{queue} uses {used} and may claim up to {due}; the rest goes to apps that are ahead of it"
            )
            settings = guarantee, setting_ref("order", leaf.name), *balance
            return _Finding(
                Reason("behind-others", template, facts, settings), None, yields_to_user_limit=True
            )
        if self._settings.balance:
            template = (
                "{queue} uses {used}, and a start of {size} would take it past its balanced share of {due}"
            )
            return _Finding(Reason("at-share", template, facts, (guarantee,)), 0)
        template = "{queue} uses {used}, and a start of {size} would take it past its guarantee of {due}"
        return _Finding(Reason("at-guarantee", template, facts, (*balance, guarantee)), 2)

    def _at_user_limit(self, user: str, request: Request) -> Reason:
        """Return the reason of a request that its user's limit stops."""
        demand = self._demand
        partition = request.partition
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
        """Return the two settings that make a user's limit, with the one that binds first."""
        factor = setting_ref("user_limit_factor", self._leaf, worth_trying=-1)
        percent = setting_ref("min_user_percent", self._leaf, worth_trying=100)
        is_capped = self._demand.user_limits[partition][user] == self._demand.users[partition].cap_of(user)
        return (factor, percent) if is_capped else (percent, factor)

    def _despite_priority(self, reason: Reason) -> Reason:
        """Add why an app does not take from the less important ones in its own leaf."""
        if not self._queues.options(self._settings, self._leaf).intra_queue:
            why = "preemption within the queue is off"
            setting = setting_ref("intra_queue", self._leaf, worth_trying=True)
        elif self._settings.intra_queue_order == "user_limit":
            why = "user limits come first"
            setting = setting_ref("intra_queue_order", worth_trying="priority")
        else:
            return reason
        template = "{reason}; apps of a lower priority run there, but {why}"
        settings = (*reason.settings[:1], setting, *reason.settings[1:])
        return Reason(reason.code, template, {"reason": reason, "why": why}, settings)


def _exceeds(amount: Resource, most: Mapping[str, int], asked: Resource) -> bool:
    """Say whether an amount is above `most` in any dimension that is `asked` for."""
    for name, bound in most.items():  # noqa: SIM110 - twice as fast as any()
        if amount[name] > bound and name in asked:
            return True
    return False
