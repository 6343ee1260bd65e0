"""Floors: which apps may lose containers, and how far.

A floor lists the sources of a claim, and is also the claim's rule. `AppFloor` serves `per_app` and the claims
within a leaf. `LeafFloor` serves the other claims.
"""

from collections.abc import Iterable, Mapping, Sequence

import attrs

from giveway import App, Container, Reason, Resource, Setting
from giveway.plugin import Round, Source, Taken
from giveway_fair._settings import Settings, setting_ref
from giveway_fair._shares.partition import Shares
from giveway_fair._starvation.per_leaf import share_dimensions


@attrs.frozen
class AppFloor:
    """Lets an app lose a container only if it keeps its full share without it."""

    shares: Shares
    highest: int | None = None  # the priority above which apps lose nothing

    def sources(self, leaves: Iterable[str]) -> list[Source]:
        """Return the apps of these leaves that are above their share, the furthest above first."""
        shares, above = self.shares, []
        for leaf in leaves:
            measure, settings = shares.measure_in(leaf), _settings_of(leaf)
            for app in shares.cluster.apps_in(leaf):
                used, share = shares.app_used(app), shares.of_app(app)
                if measure(used) < measure(share) or (
                    self.highest is not None and app.priority > self.highest
                ):
                    continue
                over = (used - share).dominant_share(shares.total)
                if over > 0:
                    template = "its app uses {used}, with a fair share of {share}"
                    why = Reason("above-share", template, {"used": used, "share": share}, settings)
                    above.append((-over, app.id, Source([app.id], reason=why)))
        return [source for _, _, source in sorted(above)]

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go in addition to those taken, or None if it may."""
        shares, app = self.shares, self.shares.cluster.app_of(container)
        if refusal := _always_refused(shares, app, container):
            return refusal
        kept = shares.app_used(app) - taken.app_usage(app.id, shares.partition).used - container.size
        if app.gang > 1 and _members_left(shares, app, taken) <= app.gang:
            kept = Resource()
        if container.master and not shares.settings.per_app:
            kept = Resource()  # an app does not outlive its master
        if not shares.is_below(app.queue, kept, shares.of_app(app)):
            return None
        template = "{app!r} would fall below its fair share of {share}"
        return Reason(
            "floor",
            template,
            {"app": app.id, "share": shares.of_app(app)},
            (Setting("weight", queue=app.queue),),
        )


@attrs.frozen
class LeafFloor:
    """Lets a leaf lose while it is above its share and its guarantee. The last victim may overshoot."""

    shares: Shares
    _floors: dict[str, tuple[Mapping[str, int], Reason]] = attrs.field(factory=dict, init=False)

    def sources(self, leaves: Iterable[str]) -> list[Source]:
        """Return those of these leaves that are above their share, the furthest above first."""
        shares, above = self.shares, []
        for leaf in leaves:
            used = shares.used(leaf)
            if self._is_above_share(leaf, used):
                share = shares.of_queue(leaf)
                facts = {"queue": leaf, "used": used, "share": share}
                why = Reason(
                    "above-share",
                    "{queue} uses {used}, with a fair share of {share}",
                    facts,
                    _settings_of(leaf),
                )
                over = (used - share).dominant_share(shares.total)
                above.append((-over, leaf, Source(self._most_over_share_first(leaf), reason=why)))
        return [source for _, _, source in sorted(above)]

    def __call__(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go in addition to those taken, or None if it may."""
        shares, app = self.shares, self.shares.cluster.app_of(container)
        leaf = app.queue
        if refusal := _always_refused(shares, app, container):
            return refusal
        if self._is_above(leaf, shares.used(leaf) - taken.queue_usage(leaf, shares.partition).used):
            return None
        return self._floor(leaf)[1]

    def beside_shares(self, container: Container, taken: Taken) -> Reason | None:
        """Return why a container may not go although its leaf is above its share, or None if it may."""
        app = self.shares.cluster.app_of(container)
        refusal = _always_refused(self.shares, app, container)
        return None if refusal is _ELSEWHERE and app.gang > 1 else refusal  # a gang dies whole

    def minimum(self, leaf: str, partition: str) -> Mapping[str, int]:
        """Return a leaf's minimum share."""
        return self.shares.quota(leaf).guarantee

    def level(self, queue: str, partition: str) -> dict[str, int]:
        """Return the share that a queue at any level keeps, in the dimensions in which it has one."""
        share = self.shares.of_queue(queue) | Resource(self.shares.quota(queue).guarantee)
        return {name: share[name] for name in share_dimensions(self.shares, queue)}

    def _is_above(self, leaf: str, used: Resource) -> bool:
        """Say whether a usage exceeds both the leaf's guarantee and its share."""
        guarantee = self.shares.quota(leaf).guarantee
        if any(guarantee.values()) and all(used[name] <= amount for name, amount in guarantee.items()):
            return False
        return self._is_above_share(leaf, used)

    def _is_above_share(self, leaf: str, used: Resource) -> bool:
        return any(used[name] > share for name, share in self._floor(leaf)[0].items())

    def _floor(self, leaf: str) -> tuple[Mapping[str, int], Reason]:
        """Return a leaf's share in the dimensions that count, and the refusal of what would go below it."""
        if leaf not in self._floors:
            share, template = self.shares.of_queue(leaf), "{queue} is down to its fair share of {share}"
            refusal = Reason(
                "floor", template, {"queue": leaf, "share": share}, (Setting("weight", queue=leaf),)
            )
            self._floors[leaf] = {name: share[name] for name in share_dimensions(self.shares, leaf)}, refusal
        return self._floors[leaf]

    def _most_over_share_first(self, leaf: str) -> Sequence[str]:
        shares = self.shares

        def excess(app: App) -> tuple[float, float, str]:
            return (
                (shares.app_used(app) - shares.of_app(app)).dominant_share(shares.total),
                app.submitted,
                app.id,
            )

        return [app.id for app in sorted(shares.cluster.apps_in(leaf), key=excess, reverse=True)]


_ELSEWHERE = Reason("other-partition", "it runs in another partition")


def _always_refused(shares: Shares, app: App, container: Container) -> Reason | None:
    """Return why a container may not go whatever the shares are, or None."""
    if shares.cluster.partition_of(container) != shares.partition:
        return _ELSEWHERE
    if container.reserved:
        return Reason("reserved", "a reservation frees no room")
    return spared_master(shares.round, shares.settings, container) if container.master else None


def spared_master(round: Round, settings: Settings, container: Container) -> Reason | None:
    """Return a refusal if a container is a master of a leaf that has `spare_masters`."""
    leaf = round.cluster.app_of(container).queue
    if not (container.master and round.queues.options(settings, leaf).spare_masters):
        return None
    setting = setting_ref("spare_masters", leaf, worth_trying=False)
    return Reason("master-spared", "the masters of {queue} are spared", {"queue": leaf}, (setting,))


def _members_left(shares: Shares, app: App, taken: Taken) -> int:
    """Count the running members of a gang that are not taken."""
    return sum(not member.reserved and member not in taken for member in shares.cluster.containers_of(app.id))


def _settings_of(leaf: str) -> tuple[Setting, ...]:
    return Setting("weight", queue=leaf), Setting("preemptable", queue=leaf)
