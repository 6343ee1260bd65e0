"""The sets of nodes to which plugins confine an app.

All of an app's containers, and all the room that is held for it, are in one domain. So once it has either,
only the domains that contain those are left. Room that is held for an app is never refused to it, since its
victims would then have died in vain.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

from giveway._base.errors import PluginError, describe
from giveway._base.plugin_errors import as_plugin_error
from giveway._cluster.ledger import Ledger
from giveway._model.additions import Domain
from giveway._model.entities import App, running
from giveway._model.reason import Reason

DomainsOf = Callable[[App], Sequence[Domain] | None]
"""Gives the domains that an app may use, the best first, or None if it may use any nodes."""


class Domains:
    """The domains of each app in one round, by all plugins together.

    Attributes:
        tries: How often the round has made room in a domain only to compare it with others.
        estimated: How many nodes it has gone through to estimate the cost of a domain.
        steps: How many steps its searches for whole gangs in domains have taken.
    """

    def __init__(self, ledger: Ledger, functions: Sequence[tuple[str, DomainsOf]]) -> None:
        self.tries = 0
        self.estimated = 0
        self.steps = 0
        self._ledger = ledger
        self._functions = functions
        self._offered: dict[str, Sequence[Domain] | None] = {}
        self._left: dict[str, Sequence[Domain] | None] = {}
        self._held: defaultdict[str, Counter[str]] = defaultdict(Counter)  # by app and node
        self._checked: set[frozenset[str]] = set()
        # Many apps get the same tuple of domains. What is known of one is kept by its id(), together with it.
        self._verified: dict[int, Sequence[Domain]] = {}
        self._unions: dict[int, tuple[Sequence[Domain], frozenset[str]]] = {}
        self._chosen: dict[str, Domain] = {}

    def of(self, app: str) -> Sequence[Domain] | None:
        """Return the one or more domains that an app may still use, or None if it is not confined."""
        if app in self._chosen:
            return [self._chosen[app]]
        if app not in self._left:
            if app not in self._offered:
                self._offered[app] = self._ask(self._ledger.apps[app])
            offered = self._offered[app]
            self._left[app] = offered and self._narrowed(app, offered)
        return self._left[app]

    def refusal(self, app: str, nodes: Collection[str]) -> Reason | None:
        """Say why an app may not use some nodes together, or return None."""
        domains = self.of(app)
        if domains is None or self._is_within(domains, nodes):
            return None
        held = self._held.get(app)
        return None if held and all(held[node] for node in nodes) else domains[0].reason

    @contextmanager
    def only(self, app: str, domain: Domain) -> Iterator[None]:
        """Within the block, confine an app to one of its domains."""
        self._chosen[app] = domain
        try:
            yield
        finally:
            del self._chosen[app]

    @contextmanager
    def ignoring_holds(self, app: str) -> Iterator[None]:
        """Within the block, give an app the domains that it would have if no room were held for it."""
        held = self._held.pop(app, Counter())
        self._left.pop(app, None)
        yield
        self._held[app] = held
        self._left.pop(app, None)

    def note_hold(self, app: str, node: str, count: int) -> None:
        """Note that more or fewer containers are held for an app on a node."""
        self._held[app][node] += count
        self._left.pop(app, None)

    def note_start(self) -> None:
        """Note that something has started, so that plugins may now rank the domains otherwise."""
        self._offered.clear()
        self._left.clear()
        self._verified.clear()
        self._unions.clear()

    def _is_within(self, domains: Sequence[Domain], nodes: Collection[str]) -> bool:
        if len(nodes) > 1 or len(domains) == 1 or domains[-1].nodes.issuperset(nodes):
            return any(domain.nodes.issuperset(nodes) for domain in reversed(domains))
        if id(domains) not in self._unions:  # placement asks this of node after node
            self._unions[id(domains)] = domains, frozenset[str]().union(*(each.nodes for each in domains))
        return self._unions[id(domains)][1].issuperset(nodes)

    def _narrowed(self, app: str, domains: Sequence[Domain]) -> Sequence[Domain]:
        """Return the domains that have all of an app's nodes. If it is already split, those with the most."""
        containers = running(self._ledger.containers_by_app.get(app, {}).values())
        present = {each.node for each in containers}.union(+self._held[app])
        if not present:
            return domains
        counts = [len(present & domain.nodes) for domain in domains]
        most = max(counts)
        return [domain for domain, count in zip(domains, counts, strict=True) if count == most]

    def _ask(self, app: App) -> Sequence[Domain] | None:
        found = None
        for plugin, function in self._functions:
            try:
                domains = function(app)
            except Exception as error:
                raise as_plugin_error(plugin, "its domains", error) from error
            if domains is not None:
                if id(domains) not in self._verified:
                    self._check(plugin, domains)
                found = domains if found is None else _intersections(found, domains)
        return found

    def _check(self, plugin: str, domains: Sequence[Domain]) -> None:
        if not isinstance(domains, list | tuple) or not domains or set(map(type, domains)) != {Domain}:
            cause = "give a list of at least one Domain, or None; a Domain with no nodes refuses them all"
            raise PluginError(plugin, f"gave {describe(domains)} as the domains of an app; {cause}")
        for nodes in (domain.nodes for domain in domains if domain.nodes not in self._checked):
            if unknown := nodes.difference(self._ledger.nodes):
                raise PluginError(
                    plugin, f"gave a domain with {describe(min(unknown, key=str))}, which is no node"
                )
            self._checked.add(nodes)
        if isinstance(domains, tuple):
            self._verified[id(domains)] = domains


def _intersections(earlier: Sequence[Domain], later: Sequence[Domain]) -> list[Domain]:
    """Return the domains that two plugins both allow, each with the reason of the narrower."""
    both = [
        Domain(a.nodes & b.nodes, (a if len(a.nodes) <= len(b.nodes) else b).reason)
        for a in earlier
        for b in later
        if not a.nodes.isdisjoint(b.nodes)
    ]
    return both or [Domain((), (later[0] if earlier[0].nodes else earlier[0]).reason)]
