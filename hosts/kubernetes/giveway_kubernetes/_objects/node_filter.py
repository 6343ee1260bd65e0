"""Which nodes a pod may use, and how to pin it to one.

The names of these classes and their fields are part of the stored format: see `_mapping.requests`.
"""

import functools
import re

import attrs

from giveway import Reason
from giveway_kubernetes._objects.keys import Json
from giveway_kubernetes._objects.nodes import KubeNode, Taint
from giveway_kubernetes._objects.selectors import Requirement, Selector, equalities, expressions, selects

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_NAME = "metadata.name"
_DECIMAL = re.compile(r"0|-?[1-9][0-9]{0,18}")
_NOT_SELECTED = Reason("node-selector", "the node does not match the pod's nodeSelector")
_NO_AFFINITY = Reason("node-affinity", "the node does not match the pod's required node affinity")


@attrs.frozen
class Term:
    """One term of a required node affinity. An empty one matches no node."""

    labels: Selector = ()
    fields: Selector = ()

    @property
    def is_empty(self) -> bool:
        return not self.labels and not self.fields

    def matches(self, node: KubeNode) -> bool:
        if self.is_empty:
            return False
        return selects(self.labels, node.labels) and selects(self.fields, {_NAME: node.name})


@attrs.frozen
class Toleration:
    key: str
    value: str | None
    effect: str

    def covers(self, taint: Taint) -> bool:
        return (
            self.key in ("", taint.key)
            and self.effect in ("", taint.effect)
            and self.value in (None, taint.value)
        )


@attrs.frozen
class Threshold(Toleration):
    """Tolerates the taints whose value is a number above its own (`Gt`) or below it (`Lt`)."""

    operator: str

    def covers(self, taint: Taint) -> bool:
        if not (self.value and _DECIMAL.fullmatch(self.value) and _DECIMAL.fullmatch(taint.value)):
            return False
        is_beyond = Requirement(taint.key, self.operator, (self.value,)).is_met({taint.key: taint.value})
        return is_beyond and Toleration(self.key, None, self.effect).covers(taint)


@attrs.frozen(cache_hash=True)
class Needs:
    """What a pod asks of a node besides room. It is `complete` if kube-scheduler tests nothing more."""

    selector: Selector = ()
    terms: tuple[Term, ...] = ()
    tolerations: tuple[Toleration, ...] = ()
    complete: bool = True

    def refusal(self, node: KubeNode) -> Reason | None:
        """Return why the pod may not use a node, or None."""
        if refusal := self.refusal_by_labels(node):
            return refusal
        for taint in node.taints:
            if not self.tolerates(taint):
                return Reason("taint", "the pod does not tolerate the taint {taint}", {"taint": str(taint)})
        return None

    def refusal_by_labels(self, node: KubeNode) -> Reason | None:
        if not selects(self.selector, node.labels):
            return _NOT_SELECTED
        if self.terms and not any(term.matches(node) for term in self.terms):
            return _NO_AFFINITY
        return None

    def tolerates(self, taint: Taint) -> bool:
        return any(toleration.covers(taint) for toleration in self.tolerations)

    def is_pinned_to(self, node: str) -> bool:
        return self.complete and any(_pin(node) in term.fields for term in self.terms)

    def without_pin(self, node: str) -> "Needs":
        """Return the needs as they were before the pod was pinned to a node."""
        if not self.is_pinned_to(node):
            return self
        terms = tuple(
            Term(term.labels, term.fields[:-1]) if term.fields[-1:] == (_pin(node),) else term
            for term in self.terms
        )
        return attrs.evolve(self, terms=() if terms == (Term(),) else terms)

    def affinity_pinned_to(self, node: str) -> Json:
        """Return the pod's node affinity, narrowed to one node.

        The API lets a gated pod's terms only be narrowed, and an empty term not be changed at all.
        """
        pin = _pin(node)
        terms = [term if term.is_empty else Term(term.labels, (*term.fields, pin)) for term in self.terms]
        written = [
            {
                "matchExpressions": [attrs.asdict(each) for each in term.labels],
                "matchFields": [attrs.asdict(each) for each in term.fields],
            }
            for term in terms or [Term(fields=(pin,))]
        ]
        return {"nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": written}}}


def _pin(node: str) -> Requirement:
    return Requirement(_NAME, "In", (node,))


def read_needs(spec: Json) -> Needs:
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get(_REQUIRED, {})
    return Needs(
        selector=equalities(spec.get("nodeSelector", {})),
        terms=read_terms(required),
        tolerations=tuple(map(_read_toleration, spec.get("tolerations", ()))),
        complete=not _has_other_rules(spec),
    )


def read_terms(node_selector: Json | None) -> tuple[Term, ...]:
    """Return the terms of a node selector, of which a node must match one."""
    return tuple(map(read_term, (node_selector or {}).get("nodeSelectorTerms") or ()))


def read_term(term: Json) -> Term:
    return Term(expressions(term.get("matchExpressions", ())), expressions(term.get("matchFields", ())))


def _read_toleration(toleration: Json) -> Toleration:
    get = toleration.get
    return _toleration(get("key", ""), get("value", ""), get("effect", ""), get("operator", ""))


@functools.lru_cache(maxsize=1024)  # nearly every pod has the same two
def _toleration(key: str, value: str, effect: str, operator: str) -> Toleration:
    if operator in ("Gt", "Lt"):
        return Threshold(key, value, effect, operator)
    return Toleration(key, None if operator == "Exists" else value, effect)


def _has_other_rules(spec: Json) -> bool:
    """Return whether kube-scheduler filters nodes for this pod by rules that `Needs` does not hold."""
    containers = [*spec.get("initContainers", ()), *spec["containers"]]
    return (
        any(port.get("hostPort") for container in containers for port in container.get("ports", ()))
        or any("persistentVolumeClaim" in each or "ephemeral" in each for each in spec.get("volumes", ()))
        or any(
            _REQUIRED in spec.get("affinity", {}).get(kind, {}) for kind in ("podAffinity", "podAntiAffinity")
        )
        or any(
            each["whenUnsatisfiable"] == "DoNotSchedule" for each in spec.get("topologySpreadConstraints", ())
        )
        or bool(spec.get("resourceClaims"))
    )
