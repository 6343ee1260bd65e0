"""Whether a request could ever run on a node, whatever runs there now."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext

from giveway._base.errors import PluginError, describe
from giveway._base.plugin_errors import HOST, as_plugin_error
from giveway._cluster.cluster import ClusterView
from giveway._cluster.domains import Domains
from giveway._model.additions import Domain
from giveway._model.entities import App, Node, Request
from giveway._model.reason import Reason

HostFit = Callable[[App, Request, Node], Reason | None]

_ELSEWHERE = Reason("other-partition", "the node is in another partition")
_UNSCHEDULABLE = Reason("unschedulable", "the node is not schedulable")
_NOT_NAMED = Reason("strict-locality", "the node is not one of those that the request insists on")
_TOO_SMALL = Reason("node-too-small", "the node is too small, even when empty")


class Fit:
    """Tests requests against nodes, by the engine's rules and the host's. It keeps answers for a round."""

    def __init__(self, cluster: ClusterView, host: HostFit | None) -> None:
        self._cluster = cluster
        self._host = host
        self.domains: Domains | None = None  # if any plugin confines apps
        self._host_answers: dict[tuple[str, str, str], Reason | None] = {}
        self._obstacles: dict[object, Reason | None] = {}

    def refusal(self, app: str, request: Request, node: Node) -> Reason | None:
        """Say why a request could not run on a node even if that were empty, or None if it could."""
        if node.partition != request.partition:
            return _ELSEWHERE
        return self._refusal_on(app, request, node) or self.refusal_together(app, (node.id,))

    def refusal_to_start(self, app: str, request: Request, node: Node) -> Reason | None:
        """Like `refusal`, but a request for the default partition may borrow a node of a shared one."""
        if not request.partition and node.partition in self._cluster.shared_partitions:
            return self._refusal_on(app, request, node) or self.refusal_together(app, (node.id,))
        return self.refusal(app, request, node)

    def domains_of(self, app: str) -> Sequence[Domain] | None:
        """Return the domains that an app may use, or None if it is not confined."""
        return self.domains.of(app) if self.domains else None

    def refusal_together(self, app: str, nodes: Collection[str]) -> Reason | None:
        """Say why an app may not use some nodes at once, or return None."""
        return self.domains.refusal(app, nodes) if self.domains else None

    def in_domain_of(self, app: str, nodes: Collection[str]) -> AbstractContextManager[None]:
        """Within the block, confine an app to the first of its domains that has some nodes, if any has."""
        domain = next((each for each in self.domains_of(app) or () if each.nodes.issuperset(nodes)), None)
        return self.domains.only(app, domain) if self.domains and domain else nullcontext()

    def _refusal_on(self, app: str, request: Request, node: Node) -> Reason | None:
        if not node.schedulable:
            return _UNSCHEDULABLE
        if request.strict and (request.nodes or request.racks) and not _is_named(node, request):
            return _NOT_NAMED
        if not request.size.fits(node.capacity):
            return _TOO_SMALL
        if self._host is None:
            return None
        key = (app, request.id, node.id)
        if key not in self._host_answers:
            try:
                refusal = self._host(self._cluster.apps[app], request, node)
            except Exception as error:
                raise as_plugin_error(HOST, "fits", error) from error
            if refusal is not None and not isinstance(refusal, Reason):
                raise PluginError(
                    HOST, f"gave {describe(refusal)} from fits; give a Reason to refuse, or None"
                )
            self._host_answers[key] = refusal
        return self._host_answers[key]

    def obstacle(self, app: str, request: Request) -> Reason | None:
        """Say why no node at all can take a request, if that is so."""
        domains = self.domains_of(app)
        if domains and not any(domain.nodes for domain in domains):
            why = domains[0].reason
            return Reason("fits-no-node", "no node can take it: {why}", {"why": why}, why.settings)
        particular = self._host is not None or request.strict
        key = (app, request.id) if particular else (request.size, request.partition)
        if key not in self._obstacles:
            self._obstacles[key] = self._search(app, request)
        return self._obstacles[key]

    def _search(self, app: str, request: Request) -> Reason | None:
        """Try every node, and if all refuse, return the commonest refusal."""
        refusals = {}
        for node in self._cluster.nodes_in(request.partition):
            if (refusal := self._refusal_on(app, request, node)) is None:
                return None
            refusals[node.id] = refusal
        if not refusals:
            where = f"the partition {request.partition!r}" if request.partition else "the default partition"
            return Reason("no-nodes", "there is no node in {where}", {"where": where})
        in_order = [refusals[node] for node in sorted(refusals)]
        code, count = Counter(refusal.code for refusal in in_order).most_common(1)[0]
        usual = next(refusal for refusal in in_order if refusal.code == code)
        facts = {"size": request.size, "count": count, "nodes": len(refusals), "why": usual}
        return Reason("fits-no-node", "no node can take {size}; on {count} of {nodes}, {why}", facts)


def _is_named(node: Node, request: Request) -> bool:
    return node.id in request.nodes or node.rack in request.racks
