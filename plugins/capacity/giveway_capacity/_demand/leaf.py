"""What a leaf's apps ask for, as far as their master and user limits let it count."""

from collections.abc import Mapping, Sequence

from giveway import Resource
from giveway.plugin import Want
from giveway_capacity._arithmetic.exact import NOTHING
from giveway_capacity._context import Context
from giveway_capacity._demand.master_limits import held_back
from giveway_capacity._demand.user_limits import UserLimits


class Demand:
    """The demand of one leaf that has apps that ask."""

    def __init__(self, context: Context, leaf: str) -> None:
        self._context = context
        self.leaf = leaf
        asking = self.apps = context.cluster.asking_by_leaf[leaf]
        self.held_back = held_back(context, leaf, asking)
        if self.held_back or context.options(leaf).order != "fifo":
            self.apps = context.in_line(leaf, [app for app in asking if app.id not in self.held_back])
        self.partitions = [name for name in context.totals if context.cluster.queue_usage(leaf, name).asked]

        self.users: dict[str, UserLimits] = {}
        self.user_limits: dict[str, Mapping[str, Mapping[str, int]]] = {}
        self._rooms: dict[tuple[str, str], Mapping[str, int]] = {}
        if UserLimits.apply_in(context, leaf):
            active = {app.user for app in asking}
            if self.held_back:
                active &= {app.user for app in context.cluster.apps_in(leaf) if app.id not in self.held_back}
            for partition in self.partitions:
                users = self.users[partition] = UserLimits(context, leaf, partition)
                self.user_limits[partition] = users.among_active(active)
                for user, limit in self.user_limits[partition].items():
                    used = users.used[user]
                    self._rooms[user, partition] = {
                        name: max(most - used[name], 0) for name, most in limit.items()
                    }

    def user_room(self, user: str, partition: str) -> Mapping[str, int]:
        """Return how much more a user may hold, in the dimensions that have a limit."""
        return self._rooms[user, partition] if partition in self.users else {}

    def user_may_add(self, user: str, partition: str, size: Resource) -> bool:
        """The last container may pass a share among users, which grows step by step; in Hadoop, any limit."""
        room = self.user_room(user, partition)
        if not all(room.get(name, 1) for name in size):
            return False
        if not room or self._context.settings.hadoop_rounding:
            return True
        users = self.users[partition]
        return all(users.used[user][name] + size[name] <= most for name, most in users.cap_of(user).items())

    def pending(self, partition: str) -> tuple[Resource, Resource]:
        """Return what is asked for: all of it, and without what is already reserved for it."""
        overall = self._context.cluster.queue_usage(self.leaf, partition)
        if not (self.users or self.held_back or overall.reserved):
            return self._context.shared(overall.asked), self._context.shared(overall.asked)
        if partition not in self.partitions:
            return NOTHING, NOTHING
        cluster, plain, net = self._context.cluster, dict[str, Resource](), dict[str, Resource]()
        if not (self.held_back or overall.reserved):
            for user in self.user_limits[partition]:
                plain[user] = cluster.user_usage(self.leaf, user, partition).asked
            return (asked := self._within_user_limits(plain, partition)), asked
        for app in self.apps:
            usage = cluster.app_usage(app.id, partition)
            plain[app.user] = plain.get(app.user, NOTHING) + usage.asked
            net[app.user] = net.get(app.user, NOTHING) + (usage.asked - usage.reserved).positive()
        return self._within_user_limits(plain, partition), self._within_user_limits(net, partition)

    def wants(self, partition: str, due: Mapping[str, int], held: Resource) -> Sequence[Want]:
        """Return the requests, in line, that leave the leaf within `due` even once they are granted."""
        room = _less(due, held)
        if partition not in self.partitions or min(room.values(), default=-1) < 0:
            return ()
        wants: list[Want] = []
        user_rooms: dict[str, Mapping[str, int]] = {}
        sizes = self._context.cluster.sizes_asked_in(self.leaf)
        viable = {size for size in sizes if is_within(size, room)}
        headroom = _less(self._context.queues.quota(self.leaf, partition).limit, held) if viable else {}
        for app in self.apps:
            if not viable:
                break
            if len(app.requests) == 1 and app.requests[0].size not in viable:
                continue
            user_room = user_rooms.get(app.user) or self.user_room(app.user, partition)
            cap = {
                **headroom,
                **{name: min(most, headroom.get(name, most)) for name, most in user_room.items()},
            }
            if granted := self._context.round.wants(app, partition, room, cap):
                wants += granted
                size = total_of(granted)
                room, headroom, user_room = _less(room, size), _less(headroom, size), _less(user_room, size)
                viable = {size for size in viable if is_within(size, room)}
            user_rooms[app.user] = user_room
        return wants

    def first_in_part(self, partition: str) -> Sequence[Want]:
        """Return the first request whose user has any room, as owed in part."""
        for app in self.apps:
            room = self.user_room(app.user, partition)
            for request in app.requests:
                if request.count and request.partition == partition and (not room or any(room.values())):
                    return [Want(app.id, request, 0)]
        return ()

    def _within_user_limits(self, by_user: Mapping[str, Resource], partition: str) -> Resource:
        total = dict.fromkeys(self._context.round.dimensions, 0)
        for user, asked in by_user.items():
            room = self.user_room(user, partition)
            for name in total:
                total[name] += min(asked[name], room[name]) if name in room else asked[name]
        return Resource(total)


def demands(context: Context) -> dict[str, Demand]:
    """Return the demand of each leaf that has any, in the order of the tree."""
    return {leaf: Demand(context, leaf) for leaf in sorted(context.cluster.asking_by_leaf)}


def total_of(wants: Sequence[Want]) -> Resource:
    if len(wants) == 1:
        return wants[0].request.size * wants[0].count
    return Resource.sum(want.request.size * want.count for want in wants)


def is_within(size: Resource, due: Mapping[str, int]) -> bool:
    """A request is within a guarantee if it asks for a dimension that is named, and fits in all that are."""
    for name, room in due.items():
        if size[name] > room:
            return False
    return not due.keys().isdisjoint(size)


def _less(room: Mapping[str, int], amount: Resource) -> dict[str, int]:
    return {name: value - amount[name] for name, value in room.items()}
