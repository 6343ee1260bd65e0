"""What a leaf's apps ask for, as far as their master and user limits let it count."""

from collections.abc import Iterator, Mapping, Sequence

from giveway import App, Resource
from giveway.plugin import ClusterView, Round, Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._choices import Choices
from giveway_capacity._demand.app_order import sorted_apps
from giveway_capacity._demand.master_limits import inactive_apps
from giveway_capacity._demand.user_limits import UserLimits
from giveway_capacity._quotas import Quotas
from giveway_capacity._settings import Settings, has_user_limits


class Demand:
    """What the apps of one leaf ask for. It is made only for a leaf in which some app asks.

    `apps` are the active ones, in the order in which they are served. `inactive` has the others, each with
    the master limit that stops it. `users` and `user_limits` are by partition, and are empty if the leaf has
    no user limits.
    """

    def __init__(self, round: Round, settings: Settings, quotas: Quotas, choices: Choices, leaf: str) -> None:
        self._round = round
        self._cluster = round.cluster
        self._queues = round.queues
        self._quotas = quotas
        self._arithmetic = quotas.arithmetic
        self._choices = choices
        self.leaf = leaf
        options = round.queues.options(settings, leaf)
        asking = round.cluster.asking_by_leaf[leaf]
        self.apps = asking
        self.inactive = inactive_apps(round, quotas, choices, options, leaf, asking)
        if self.inactive or options.order != "fifo":
            active_apps = [app for app in asking if app.id not in self.inactive]
            self.apps = sorted_apps(round.cluster, quotas, options.order, active_apps)
        self.partitions = [name for name in quotas.totals if round.cluster.queue_usage(leaf, name).asked]

        self.users: dict[str, UserLimits] = {}
        self.user_limits: dict[str, Mapping[str, Mapping[str, int]]] = {}
        self._active_users: set[str] = set()
        self._final_limits: dict[str, Mapping[str, Mapping[str, int]]] = {}
        self._rooms: dict[tuple[str, str], Mapping[str, int]] = {}
        self._has_cap = options.user_limit_factor >= 0
        self._is_unlimited = True
        if has_user_limits(options):
            active = {app.user for app in asking}
            if self.inactive:
                active &= {app.user for app in round.cluster.apps_in(leaf) if app.id not in self.inactive}
            self._active_users = active
            # `min_user_percent` is a floor, so it stops nobody while no other user asks.
            self._is_unlimited = not (self._has_cap or choices.user_may_pass_cap or len(active) > 1)
            for partition in self.partitions:
                users = self.users[partition] = UserLimits(round, quotas, options, leaf, partition)
                self.user_limits[partition] = users.among_active(active)
                for user, limit in self.user_limits[partition].items():
                    if self._is_unlimited:
                        self._rooms[user, partition] = {}
                        continue
                    used = users.used[user]
                    self._rooms[user, partition] = {
                        name: max(most - used[name], 0) for name, most in limit.items()
                    }

    def user_room(self, user: str, partition: str) -> Mapping[str, int]:
        """Return how much more a user may hold, in the dimensions that have a limit."""
        return self._rooms[user, partition] if partition in self.users else {}

    def user_may_claim(
        self, app: App, partition: str, promised: Resource, *, within_leaf: bool = False
    ) -> Mapping[str, int]:
        """Return how much may be preempted for an app, beyond what is `promised` to its user.

        The share among users rises as they start, so a claim counts on what it will be. As in placement, the
        last container may pass it, but not at the cost of the leaf's other users, who would take that back.
        Only what `user_limit_factor` sets is a cap.
        """
        if partition not in self.users or self._is_unlimited:
            return {}
        if self._choices.user_may_pass_cap:
            return _less(self.user_room(app.user, partition), promised)
        users = self.users[partition]
        held = users.used[app.user] + promised
        room = _less(users.cap_of(app.user), held)
        if len(self._active_users) < 2:
            return room
        if partition not in self._final_limits:
            self._final_limits[partition] = users.when_leaf_is_full(self._active_users)
        now, final = self.user_limits[partition][app.user], self._final_limits[partition][app.user]
        bundle = NOTHING if within_leaf else total_of(next(iter(self._round.bundles(app)), ()))
        for name in room:
            share = max(now[name], final[name]) - held[name]
            room[name] = min(room[name], share + max(bundle[name] - 1, 0) if share > 0 else 0)
        return room

    def possible_wants(self, partition: str, due: Mapping[str, int], held: Resource) -> Iterator[Want]:
        """Yield the requests, in order, that could be owed on some node if no others were served."""
        room = _less(due, held)
        viable = viable_sizes(self._cluster, self.leaf, room) if partition in self.partitions else {}
        holding = self._cluster.holding
        for app in self.apps if viable else ():
            if len(app.requests) == 1:
                most = viable.get(app.requests[0].size)
                if not most or (app.gang > most and app.id not in holding):
                    continue
            yield from self._round.possible_wants(app, partition, room)

    def promised_to(self, user: str, partition: str) -> Resource:
        """Return the room that is held for a user's apps."""
        round = self._round
        apps = (app for app in self.apps if app.user == user and app.id in round.holders)
        requests = ((app.id, each) for app in apps for each in app.requests if each.partition == partition)
        return Resource.sum(request.size * round.promised(app, request) for app, request in requests)

    def user_may_add(self, user: str, partition: str, size: Resource) -> bool:
        """Say whether a user's limit lets them start something of this size.

        The last container may pass the share among users, since that grows step by step.
        """
        room = self.user_room(user, partition)
        if not all(room.get(name, 1) for name in size):
            return False
        if not room or self._choices.user_may_pass_cap:
            return True
        users = self.users[partition]
        return all(users.used[user][name] + size[name] <= most for name, most in users.cap_of(user).items())

    def pending(self, partition: str) -> tuple[Resource, Resource]:
        """Return what is asked for: all of it, and without what is already reserved for it."""
        overall = self._cluster.queue_usage(self.leaf, partition)
        if not (self.users or self.inactive or overall.reserved):
            return self._quotas.shared(overall.asked), self._quotas.shared(overall.asked)
        if partition not in self.partitions:
            return NOTHING, NOTHING
        cluster = self._cluster
        gross: dict[str, Resource] = {}
        net: dict[str, Resource] = {}
        if not (self.inactive or overall.reserved):
            for user in self.user_limits[partition]:
                gross[user] = cluster.user_usage(self.leaf, user, partition).asked
            asked = self._within_user_limits(gross, partition)
            return asked, asked
        for app in self.apps:
            usage = cluster.app_usage(app.id, partition)
            gross[app.user] = gross.get(app.user, NOTHING) + usage.asked
            net[app.user] = net.get(app.user, NOTHING) + (usage.asked - usage.reserved).positive()
        return self._within_user_limits(gross, partition), self._within_user_limits(net, partition)

    def wants(self, partition: str, due: Mapping[str, int], held: Resource) -> Sequence[Want]:
        """Return the requests, in order, that leave the leaf within `due` even once they are granted."""
        room = _less(due, held)
        if partition not in self.partitions or min(room.values(), default=-1) < 0:
            return ()
        wants: list[Want] = []
        given: dict[str, Resource] = {}  # by user
        sizes = self._cluster.sizes_asked_in(self.leaf)
        viable = [size for size in sizes if is_within(size, room)]
        headroom = _less(self._queues.quota(self.leaf, partition).limit, held) if viable else {}
        for app in self.apps:
            if not viable:
                break
            if len(app.requests) == 1 and not is_within(app.requests[0].size, room):
                continue
            user_room = self.user_may_claim(app, partition, given.get(app.user, NOTHING))
            cap = {
                **headroom,
                **{name: min(most, headroom.get(name, most)) for name, most in user_room.items()},
            }
            if granted := self._round.wants(app, partition, room, cap):
                wants += granted
                size = total_of(granted)
                room = _less(room, size)
                headroom = _less(headroom, size)
                given[app.user] = given.get(app.user, NOTHING) + size
                while viable and not is_within(viable[-1], room):
                    viable.pop()
        return wants

    def first_partial_want(self, partition: str) -> Sequence[Want]:
        """Return the first request whose user has any room, with a count of 0: it is owed in part."""
        for app in self.apps:
            room = self.user_room(app.user, partition)
            for request in app.requests:
                if request.count and request.partition == partition and (not room or any(room.values())):
                    return [Want(app.id, request, 0)]
        return ()

    def _within_user_limits(self, by_user: Mapping[str, Resource], partition: str) -> Resource:
        """Add up what users ask for, counting each only up to their limit."""
        total = dict.fromkeys(self._arithmetic.dimensions, 0)
        for user, asked in by_user.items():
            room = self.user_room(user, partition)
            for name in total:
                total[name] += min(asked[name], room[name]) if name in room else asked[name]
        return Resource(total)


def demands(round: Round, settings: Settings, quotas: Quotas, choices: Choices) -> dict[str, Demand]:
    """Return the demand of each leaf that has any, in the order of the tree."""
    return {
        leaf: Demand(round, settings, quotas, choices, leaf) for leaf in sorted(round.cluster.asking_by_leaf)
    }


def viable_sizes(cluster: ClusterView, leaf: str, room: Mapping[str, int]) -> dict[Resource, int]:
    """Return the sizes that a leaf asks for and that fit some dimension of `room`, and how often at most."""
    viable = {}
    for size in cluster.sizes_asked_in(leaf):
        most = 0
        for name, amount in size.items():
            most = max(most, room.get(name, 0) // amount)
        if most:
            viable[size] = most
    return viable


def total_of(wants: Sequence[Want]) -> Resource:
    """Return the size of all the containers of some wants."""
    if len(wants) == 1:
        return wants[0].request.size * wants[0].count
    return Resource.sum(want.request.size * want.count for want in wants)


def is_within(size: Resource, due: Mapping[str, int]) -> bool:
    """Say whether a size asks for some dimension that `due` names, and fits in all that it names."""
    for name, room in due.items():
        if size[name] > room:
            return False
    return not due.keys().isdisjoint(size)


def _less(room: Mapping[str, int], amount: Resource) -> dict[str, int]:
    """Subtract an amount in the dimensions of `room`, keeping those that come to 0 or less."""
    return {name: value - amount[name] for name, value in room.items()}
