"""What a pod demands of the pods around it, and what it would merely prefer."""

from collections.abc import Callable, Iterator, Mapping

import attrs

from giveway import Reason
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.node_filter import Term, read_term
from giveway_kubernetes._objects.nodes import KubeNode
from giveway_kubernetes._objects.selectors import Selector, equalities, label_selector, selects

ANY_ADDRESS = "0.0.0.0"

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_EXTENDED = "extendedResourceClaimStatus"
# kube-scheduler keeps two users of one such disk apart.
_INLINE_DISKS = ("gcePersistentDisk", "awsElasticBlockStore", "rbd", "iscsi")


@attrs.frozen(order=True)
class Port:
    """A port of the node itself."""

    protocol: str
    number: int
    address: str

    def clashes_with(self, other: "Port") -> bool:
        shares_address = self.address == other.address or ANY_ADDRESS in (self.address, other.address)
        return shares_address and (self.protocol, self.number) == (other.protocol, other.number)


@attrs.frozen(cache_hash=True)
class PodTerm:
    """Some pods, and the node label whose value says whether a node is near one of them.

    Its pods are in the `namespaces`, or in those that `namespace_selector` selects. Once the namespaces'
    labels have been looked up, that is left only if it is empty, and so selects them all.
    """

    selector: Selector | None
    key: str
    namespaces: tuple[str, ...]
    namespace_selector: Selector | None = None

    def matches(self, namespace: str, labels: Mapping[str, str]) -> bool:
        if self.selector is None or not (self.namespace_selector == () or namespace in self.namespaces):
            return False
        return selects(self.selector, labels)


@attrs.frozen
class Spread:
    """A topology spread constraint. The two flags say whether it counts only nodes that the pod may use."""

    term: PodTerm
    max_skew: int
    min_domains: int
    honors_affinity: bool
    honors_taints: bool


@attrs.frozen
class Reach:
    """The nodes from which a volume or some devices can be used. `source` is what decides them."""

    source: str
    includes: Callable[[KubeNode], bool] = attrs.field(eq=False, repr=False)
    refusal: Reason = attrs.field(eq=False, repr=False)


def nowhere(why: Reason) -> Reach:
    return Reach(str(why), lambda node: False, why)


@attrs.frozen(cache_hash=True)
class Rules:
    """What kube-scheduler tests for a pod, besides its `Needs` and its size.

    `doubt` names a further test whose result giveway cannot foresee.
    """

    ports: tuple[Port, ...] = ()
    affinity: tuple[PodTerm, ...] = ()
    anti_affinity: tuple[PodTerm, ...] = ()
    spread: tuple[Spread, ...] = ()
    reach: tuple[Reach, ...] = ()
    doubt: str = attrs.field(default="", repr=False)


@attrs.frozen(cache_hash=True)
class Preferences:
    """A pod's soft rules, with their weights. That of an anti-affinity is negative."""

    nodes: tuple[tuple[int, Term], ...] = ()
    pods: tuple[tuple[int, PodTerm], ...] = ()
    spread: tuple[Spread, ...] = ()


@attrs.frozen
class Claims:
    """The names of a pod's claims of volumes and of devices. None stands for one that is not made yet.

    kube-scheduler makes the `extended` claim itself, for devices that the pod's size already has.
    """

    volumes: tuple[str, ...] = ()
    devices: tuple[str | None, ...] = ()
    extended: str | None = None


# Most pods have none of these. They share one value, which can be told by its identity.
NO_RULES, NO_PREFERENCES, NO_CLAIMS = Rules(), Preferences(), Claims()


def read_rules(pod: Json) -> Rules:
    spec, namespace = pod["spec"], pod["metadata"]["namespace"]
    has_disk = any(kind in volume for volume in spec.get("volumes", ()) for kind in _INLINE_DISKS)
    ports = tuple(sorted(set(_ports(spec))))
    if not (ports or has_disk or _has_terms(spec)):
        return NO_RULES
    rules = Rules(
        ports=ports,
        affinity=tuple(_term(each, namespace) for each in _listed(spec, "podAffinity", _REQUIRED)),
        anti_affinity=tuple(_term(each, namespace) for each in _listed(spec, "podAntiAffinity", _REQUIRED)),
        spread=tuple(_spread(pod, "DoNotSchedule")),
        doubt="it mounts a disk without a claim" if has_disk else "",
    )
    return NO_RULES if rules == NO_RULES else rules


def read_preferences(pod: Json) -> Preferences:
    spec, namespace = pod["spec"], pod["metadata"]["namespace"]
    if not _has_terms(spec):
        return NO_PREFERENCES
    preferences = Preferences(
        nodes=tuple(
            (each["weight"], read_term(each["preference"]))
            for each in _listed(spec, "nodeAffinity", _PREFERRED)
        ),
        pods=tuple(
            (sign * each["weight"], _term(each["podAffinityTerm"], namespace))
            for kind, sign in (("podAffinity", 1), ("podAntiAffinity", -1))
            for each in _listed(spec, kind, _PREFERRED)
        ),
        spread=tuple(_spread(pod, "ScheduleAnyway")),
    )
    return NO_PREFERENCES if preferences == NO_PREFERENCES else preferences


def read_claims(pod: Json) -> Claims:
    status = pod.get("status", {})
    if not ("volumes" in pod["spec"] or "resourceClaims" in pod["spec"] or _EXTENDED in status):
        return NO_CLAIMS
    claims = Claims(
        volumes=tuple(_volume_claims(pod)),
        devices=tuple(dict.fromkeys(_device_claims(pod["spec"], status))),
        extended=status.get(_EXTENDED, {}).get("resourceClaimName"),
    )
    return NO_CLAIMS if claims == NO_CLAIMS else claims


def _has_terms(spec: Json) -> bool:
    return "affinity" in spec or "topologySpreadConstraints" in spec


def _listed(spec: Json, kind: str, strength: str) -> list[Json]:
    return spec.get("affinity", {}).get(kind, {}).get(strength) or []


def _ports(spec: Json) -> Iterator[Port]:
    sidecars = [each for each in spec.get("initContainers", ()) if each.get("restartPolicy") == "Always"]
    for container in (*sidecars, *spec["containers"]):
        for port in container.get("ports", ()):
            if port.get("hostPort"):
                yield Port(port.get("protocol", "TCP"), port["hostPort"], port.get("hostIP") or ANY_ADDRESS)


def _term(term: Json, namespace: str) -> PodTerm:
    """Read a term of an affinity. The API server has already merged `matchLabelKeys` into its selector."""
    namespaces, selector = tuple(term.get("namespaces", ())), label_selector(term.get("namespaceSelector"))
    if not namespaces and selector is None:
        namespaces = (namespace,)
    return PodTerm(label_selector(term.get("labelSelector")), term["topologyKey"], namespaces, selector)


def _spread(pod: Json, when_unsatisfiable: str) -> Iterator[Spread]:
    metadata = pod["metadata"]
    labels = metadata.get("labels", {})
    for constraint in pod["spec"].get("topologySpreadConstraints", ()):
        if constraint["whenUnsatisfiable"] != when_unsatisfiable:
            continue
        selector = label_selector(constraint.get("labelSelector"))
        if selector is not None:
            keys = constraint.get("matchLabelKeys", ())
            selector += equalities({key: labels[key] for key in keys if key in labels})
        yield Spread(
            PodTerm(selector, constraint["topologyKey"], (metadata["namespace"],)),
            max_skew=constraint["maxSkew"],
            min_domains=constraint.get("minDomains", 1),
            honors_affinity=constraint.get("nodeAffinityPolicy", "Honor") == "Honor",
            honors_taints=constraint.get("nodeTaintsPolicy") == "Honor",
        )


def _volume_claims(pod: Json) -> Iterator[str]:
    for volume in pod["spec"].get("volumes", ()):
        if "persistentVolumeClaim" in volume:
            yield volume["persistentVolumeClaim"]["claimName"]
        elif "ephemeral" in volume:
            yield f"{pod['metadata']['name']}-{volume['name']}"


def _device_claims(spec: Json, status: Json) -> Iterator[str | None]:
    made = {each["name"]: each.get("resourceClaimName") for each in status.get("resourceClaimStatuses", ())}
    for claim in spec.get("resourceClaims", ()):
        name = claim.get("resourceClaimName") or made.get(claim["name"])
        if name or claim["name"] not in made:  # a status without a name says that no claim is needed
            yield name
