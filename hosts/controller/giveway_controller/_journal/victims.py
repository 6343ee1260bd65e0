"""The lines about victims: warnings, orders to kill, and what came of those."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import attrs

from giveway import Cluster, Container, Decision, Victim
from giveway_controller._journal.known import Known
from giveway_controller._journal.lines import Line, plain, plain_reason

WasKilled = Callable[[str, float], bool | None]

SETTLING = 10
"""The seconds within which a kill shows in a host's view of its cluster."""


def outcome(order: Line, *, killed: bool) -> Line:
    """Return the line that closes an order. A kill has the order's time."""
    return {**order, "event": "kill"} if killed else {"event": "not-killed", **_names(order)}


def late_outcomes(known: Known, now: float, cluster: Cluster, was_killed: WasKilled | None) -> Iterator[Line]:
    """Close the orders that the host never confirmed, by its word now or by how the containers are."""
    for name, order in list(known.orders.items()):
        container = cluster.containers.get(name)
        is_there = container and (container.app, container.started) == (order["app"], order.get("started"))
        if container is None or not is_there or container.stopping is not None:
            word = was_killed(name, order.get("started", 0)) if was_killed else None
            yield outcome(order, killed=word is not False) | ({"inferred": True} if word is None else {})
        elif abs(now - order["time"]) >= SETTLING:
            yield outcome(order, killed=False)


@attrs.frozen
class Fates:
    """Says what is new about the victims of one round. Cancelling a reservation is no kill."""

    known: Known
    now: float
    cluster: Cluster
    enforcing: bool

    def has_picked(self, decision: Decision) -> bool:
        """Say whether the engine has named a new victim, or a new time for one."""
        return any(event.victim and self._is_open(event.container) for event in decision.events)

    def warnings(self, decision: Decision) -> Iterator[Line]:
        """Yield the warnings that are new, or that have a new time."""
        for victim in decision.victims:
            if victim.phase == "kill" or not self._is_open(victim.container):
                continue
            last = self.known.warnings.get(victim.container.id)
            if last is None or last.get("observed", False) == self.enforcing:
                yield {"event": "warn", **self._described(victim), "kill_at": victim.kill_at}
            elif last["kill_at"] != victim.kill_at:
                yield {"event": "warn", **self._described(victim), "kill_at": victim.kill_at, "again": True}

    def spared(self, decision: Decision) -> Iterator[Line]:
        """Yield the warnings that are withdrawn."""
        standing = {victim.container.id for victim in decision.victims}
        for name in sorted(self.known.warnings.keys() - standing - self.known.orders.keys()):
            warning, container = self.known.warnings[name], self.cluster.containers.get(name)
            # A container that is not there would have run only if the host had enforced.
            if container is None or (container.stopping is None and self._is_open(container)):
                observed = {"observed": True} if warning.get("observed") else {}
                yield {"event": "spare", **_names(warning), **observed}

    def orders(self, killing: Sequence[Victim]) -> Iterator[Line]:
        """Yield the orders to kill or, for a host that observes, the kills that it would have made."""
        victims = {each.container.id: each for each in killing if self._is_open(each.container)}
        losses = lost_seconds([victim.container for victim in victims.values()], self.cluster, self.now)
        for name, victim in victims.items():
            lost = losses[name]
            line = {"event": "order" if self.enforcing else "kill", **self._described(victim), "lost": lost}
            if name in self.known.warnings:
                line["warned_in"] = self.known.warnings[name]["round"]
            yield line

    def _is_open(self, container: Container) -> bool:
        """Say whether a container has yet to be killed. One that was only observed to be is still there."""
        kill = self.known.kills.get(container.id)
        return not container.reserved and (kill is None or (self.enforcing and "observed" in kill))

    def _described(self, victim: Victim) -> Line:
        container, apps = victim.container, self.cluster.apps
        optional = {
            "user": apps[container.app].user or None,
            "for": victim.claimant,
            "for_queue": apps[victim.claimant].queue if victim.claimant in apps and victim.claimant else None,
            "moves_to": victim.moves_to,
            "observed": not self.enforcing or None,
        }
        return {
            "id": container.id,
            "app": container.app,
            "queue": apps[container.app].queue,
            "node": container.node,
            "size": plain(container.size),
            "started": container.started,
            **{name: value for name, value in optional.items() if value is not None},
            "plugin": victim.plugin,
            **plain_reason(victim.reason),
            "round": self.known.rounds + 1,
        }


def lost_seconds(dying: Sequence[Container], cluster: Cluster, now: float) -> dict[str, float]:
    """Return the seconds of work that some containers lose if they are killed together, by their ids."""
    ended, lost = _apps_ended(dying, cluster), {}
    for container in dying:
        saved = container.started if container.checkpointed is None else container.checkpointed
        unsaved = max(now - saved, 0) if container.app in ended and not container.ready else 0
        lost[container.id] = round(unsaved + cluster.apps[container.app].restart, 3)
    return lost


def _apps_ended(dying: Sequence[Container], cluster: Cluster) -> set[str]:
    """Return the apps that lose their unsaved work: all but elastic ones that keep master and gang."""
    ended = {each.app for each in dying if each.master or not cluster.apps[each.app].elastic}
    for app, count in Counter(each.app for each in dying if each.app not in ended).items():
        running = sum(not each.reserved and each.stopping is None for each in cluster.containers_of(app))
        if running - count < cluster.apps[app].gang:
            ended.add(app)
    return ended


def listed_victims(decision: Decision) -> list[Line]:
    """Return a decision's victims as a round's line has them."""
    return [
        {"id": victim.container.id, "phase": victim.phase, "kill_at": victim.kill_at}
        | ({} if victim.claimant is None else {"for": victim.claimant})
        for victim in decision.victims
    ]


def _names(line: Line) -> Line:
    return {name: line[name] for name in ("id", "app", "queue")}
