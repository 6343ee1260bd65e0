"""Why nothing is preempted for an app."""

import math
from collections.abc import Iterator, Mapping

from giveway import App, Reason, Request, Resource, Setting
from giveway.plugin import Waiting
from giveway_capacity._branches import Branch
from giveway_capacity._context import Context
from giveway_capacity._demand import Demand, total_of
from giveway_capacity._outlook import Outlook
from giveway_capacity._settings import named


def explain(
    context: Context, demands: Mapping[str, Demand], outlooks: Mapping[str, Outlook]
) -> Iterator[Waiting]:
    """Give every app that asks a reason. The engine drops those of the apps that were served."""
    nobody_loses = {
        name: _nobody_loses(context, outlook) for name, outlook in outlooks.items() if outlook.wants
    }
    for partition, outlook in outlooks.items():
        for wants in outlook.wants.values():
            yield from (Waiting(want.app, nobody_loses[partition]) for want in wants)

    for name, demand in demands.items():
        for app, limit in demand.held_back.items():
            facts = {"queue": name, "limit": limit}
            template = (
                "masters in {queue} may hold {limit}, which leaves no room for its own, so it is not active"
            )
            yield Waiting(
                app, Reason("master-limit", template, facts, (named("master_limit", name, worth_trying=1.0),))
            )
        known: dict[tuple[str, bool, str, Resource], Reason] = {}
        running = (app for app in context.cluster.apps_in(name) if context.cluster.containers_of(app.id))
        humblest = min((app.priority for app in running), default=math.inf)
        for waiter in demand.apps:
            if request := _first_request(waiter, outlooks):
                size = _next_start(context, waiter, request)
                key = waiter.user, waiter.priority > humblest, request.partition, size
                if key not in known:
                    reason = _not_owed(context, demand, waiter, request, outlooks[request.partition])
                    known[key] = _despite_priority(context, name, reason) if key[1] else reason
                yield Waiting(waiter.id, known[key])


def _despite_priority(context: Context, leaf: str, reason: Reason) -> Reason:
    """Add why an app does not take from the less important ones in its own leaf."""
    if not context.options(leaf).intra_queue:
        why, setting = "preemption within the queue is off", named("intra_queue", leaf, worth_trying=True)
    elif context.settings.intra_queue_order == "user_limit":
        why, setting = "user limits come first", named("intra_queue_order", worth_trying="priority")
    else:
        return reason
    template = "{reason}; apps of a lower priority run there, but {why}"
    settings = (*reason.settings[:1], setting, *reason.settings[1:])
    return Reason(reason.code, template, {"reason": reason, "why": why}, settings)


def _first_request(app: App, outlooks: Mapping[str, Outlook]) -> Request | None:
    open_requests = [request for request in app.requests if request.count and request.partition in outlooks]
    return max(open_requests, key=lambda request: (request.master, request.priority), default=None)


def _next_start(context: Context, app: App, request: Request) -> Resource:
    """Return the size of one container, or of all that a gang lacks."""
    members = next(iter(context.round.bundles(app)), ()) if context.round.lacks(app) > 1 else ()
    return total_of(members) if members else request.size


def _not_owed(context: Context, demand: Demand, app: App, request: Request, outlook: Outlook) -> Reason:
    leaf, size = outlook.partition.leaves[app.queue], _next_start(context, app, request)
    facts = {"queue": leaf.name, "used": leaf.used, "size": size, "due": outlook.due(leaf).only(leaf.named)}
    guarantee = Setting("guarantee", queue=leaf.name, partition=leaf.partition)
    at_user_limit = _at_user_limit(context, demand, app, request)

    limit = context.queues.quota(leaf.name, leaf.partition).limit
    if _exceeds(leaf.used + size, limit, size) and Resource(limit) != context.totals[leaf.partition]:
        template = "{queue} uses {used}, and a start of {size} would take it past its limit of {limit}"
        setting = Setting("limit", queue=leaf.name, partition=leaf.partition, worth_trying="100%")
        return Reason("at-limit", template, {**facts, "limit": Resource(limit)}, (setting, guarantee))
    if not size.only(leaf.named):
        template = "its request ({size}) is in no dimension that {queue} is guaranteed"
        return Reason("not-guaranteed", template, facts, (guarantee,))
    if at_user_limit and not leaf.is_above(leaf.guarantee, leaf.used + size):
        return at_user_limit

    also = at_user_limit.settings[:1] if at_user_limit else ()
    balance = () if context.settings.balance else (named("balance", worth_trying=True),)
    if not leaf.is_above(outlook.due(leaf), leaf.used + size):
        template = "{queue} uses {used} and may claim up to {due}; the rest goes to apps that are ahead of it"
        return at_user_limit or Reason(
            "behind-others", template, facts, (guarantee, named("order", leaf.name), *balance)
        )
    if context.settings.balance:
        template = "{queue} uses {used}, and a start of {size} would take it past its balanced share of {due}"
        return Reason("at-share", template, facts, (*also, guarantee))
    template = "{queue} uses {used}, and a start of {size} would take it past its guarantee of {due}"
    return Reason("at-guarantee", template, facts, (*balance, guarantee, *also))


def _at_user_limit(context: Context, demand: Demand, app: App, request: Request) -> Reason | None:
    partition = request.partition
    if not _exceeds(request.size, demand.user_room(app.user, partition), request.size):
        return None
    users, limit = demand.users[partition], demand.user_limits[partition][app.user]
    factor = named("user_limit_factor", app.queue, worth_trying=-1)
    percent = named("min_user_percent", app.queue, worth_trying=100)
    template = "its user {user!r} holds {used} of a limit of {limit} in {queue}: too much to add {size}"
    facts = {"user": app.user, "queue": app.queue, "used": users.used[app.user], "size": request.size}
    settings = (factor, percent) if users.is_capped(limit, app.user) else (percent, factor)
    return Reason("user-limit", template, {**facts, "limit": Resource(limit)}, settings)


def _exceeds(amount: Resource, most: Mapping[str, int], asked: Resource) -> bool:
    return any(amount[name] > most[name] for name in asked if name in most)


def _nobody_loses(context: Context, outlook: Outlook) -> Reason:
    """Explain a want that is left unserved although no rule refused any victim."""
    if context.settings.observe_only:
        setting = named("observe_only", worth_trying=False)
        return Reason("observe-only", "it is owed room, but preemption only observes", settings=(setting,))
    above = [
        leaf for leaf in outlook.partition.leaves.values() if leaf.is_above(outlook.due(leaf), leaf.used)
    ]
    if not above:
        template = "it is owed room, but no queue is above its due in a dimension that it is guaranteed"
        return Reason("nobody-above", template)

    def excess(leaf: Branch) -> tuple[bool, float]:
        over = (leaf.used - outlook.due(leaf)).dominant_share(context.totals[leaf.partition])
        return bool(context.queues[leaf.name].preemptable), over

    return _spared(context, max(above, key=excess), outlook)


def _spared(context: Context, leaf: Branch, outlook: Outlook) -> Reason:
    facts = {"queue": leaf.name, "used": leaf.used, "guarantee": leaf.guarantee}
    holds = "{queue} uses {used} on a guarantee of {guarantee}, "
    if not context.queues[leaf.name].preemptable:
        setting = Setting("preemptable", queue=leaf.name, worth_trying=True)
        return Reason("not-preemptable", holds + "but is not preemptable", facts, (setting,))
    if leaf.name not in outlook.targets and context.settings.dead_zone:
        over = max(leaf.used.dominant_share(leaf.guarantee) - 1, 0)
        setting = named("dead_zone", worth_trying=math.floor(over * 50) / 100)
        template = holds + "which is within the dead zone of {zone:.3g}%"
        return Reason(
            "dead-zone", template, {**facts, "zone": context.settings.dead_zone * 100.0}, (setting,)
        )
    settings = context.settings
    throttles = [
        ("damping", settings.damping < 1),
        ("budget", settings.budget is not None and settings.budget < 1),
    ]
    if slowed := tuple(named(name, worth_trying=1.0) for name, is_set in throttles if is_set):
        return Reason(
            "throttled", holds + "but what one round may take of that comes to nothing", facts, slowed
        )
    setting = Setting("guarantee", queue=leaf.name, partition=leaf.partition)
    return Reason("no-victim", holds + "but none of its containers was picked", facts, (setting,))
