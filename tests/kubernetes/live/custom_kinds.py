"""Workloads of kinds that are not built into Kubernetes."""

from contextlib import contextmanager, suppress

from control_plane import Refused, until

from kube_workloads import owned_by

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def path_of(kind, namespace="team-a"):
    return f"/apis/{owned_by(kind, '')[0]['apiVersion']}/namespaces/{namespace}/{kind.lower()}s"


def define_loosely(plane, kind):
    """Install a kind without a schema, for a test that does its operator's work itself."""
    group, version = owned_by(kind, "")[0]["apiVersion"].split("/")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    spec = {
        "group": group,
        "scope": "Namespaced",
        "names": {"kind": kind, "plural": f"{kind.lower()}s"},
        "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
    }
    plane.admin("POST", DEFINITIONS, {"metadata": {"name": f"{kind.lower()}s.{group}"}, "spec": spec})


@contextmanager
def made(world, kind, name, **spec):
    """Have a workload in team-a for the length of a block."""
    [reference] = owned_by(kind, name)
    body = {"apiVersion": reference["apiVersion"], "kind": kind, "metadata": {"name": name}, "spec": spec}

    def create():  # a new kind, and its webhook, take a moment to be served
        with suppress(Refused):
            return world.admin("POST", path_of(kind), body)

    try:
        yield until(create)
    finally:
        world.admin("DELETE", path_of(kind))
