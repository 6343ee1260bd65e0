"""A snapshot finds apps, gangs and masters from the pods alone."""

import pytest

from kube_objects import cluster, only
from kube_workloads import job_of_jobset, lws_group, member, ray_pod, training_pods


def masters(found):
    return {name for name, container in found.containers.items() if container.master}


def test_the_jobs_of_a_jobset_are_one_gang():
    pods = [*job_of_jobset("set", "w", 0, 2, age=0)[1:], *job_of_jobset("set", "w", 1, 2, age=0)[1:]]
    app = only(cluster(*pods).apps)
    assert (app.id, app.gang, only(app.requests).count) == ("team-a/jobset/set", 4, 4)


def test_each_group_of_a_leader_worker_set_is_an_app_with_its_leader_as_master():
    found = cluster(*lws_group("serve", 0, 3, on="n1"), lws_group("serve", 1, 3)[0])
    assert {app.id: app.gang for app in found.apps.values()} == {
        "team-a/leaderworkerset/serve/0": 3,
        "team-a/leaderworkerset/serve/1": 3,
    }
    assert masters(found) == {"team-a/serve-0"} and only(only(found.asking).requests).master


@pytest.mark.parametrize(("nodes", "gang"), [("4", 4), ("2:4", 2), ("$(N)", 3), ("9" * 99, 3)])
def test_a_pytorch_job_has_the_gang_that_its_pods_are_told(nodes, gang):
    parts = {"Master": 1, "Worker": 2}
    found = cluster(*training_pods("PyTorchJob", "t", parts, env={"PET_NNODES": nodes}, on="n1"))
    assert (only(found.apps).id, only(found.apps).gang) == ("team-a/pytorchjob/t", gang)
    assert masters(found) == {"team-a/t-master-0"}


def test_the_launcher_of_an_mpi_job_belongs_to_it_although_a_job_owns_it():
    def labels(role):
        marks = {"operator-name": "mpi-operator", "job-name": "t", "job-role": role}
        return {f"training.kubeflow.org/{key}": value for key, value in marks.items()}

    launcher = member("launcher", ("Job", "t-launcher"), labels=labels("launcher"), on="n1")
    found = cluster(launcher, member("worker", ("MPIJob", "t"), labels=labels("worker"), on="n1"))
    assert (only(found.apps).id, only(found.apps).gang) == ("team-a/mpijob/t", 2)
    assert masters(found) == {"team-a/launcher"}


def test_a_master_has_a_request_of_its_own():
    app = only(cluster(ray_pod("head", "head"), ray_pod("w1", "worker"), ray_pod("w2", "worker")).apps)
    assert (app.id, app.gang) == ("team-a/raycluster/ray", 0)
    assert sorted((request.master, request.count) for request in app.requests) == [(False, 2), (True, 1)]


def test_an_app_has_the_labels_that_its_pods_share_and_the_topology_of_any():
    head = ray_pod("head", "head", on="n1", age=900, labels={"protected": ""})
    found = cluster(head, ray_pod("worker", "worker", on="n1", labels={"topology": "rack"}))
    assert only(found.apps).labels == {"ray.io/cluster": "ray", "topology": "rack"}
    assert "protected" in found.containers["team-a/head"].labels


def test_a_group_is_one_app_in_each_namespace_whatever_owns_its_pods():
    group = {"labels": {"giveway/group": "g"}}
    pods = member("bare", **group), ray_pod("head", "head", **group), member("b", namespace="team-b", **group)
    assert set(cluster(*pods).apps) == {"team-a/group/g", "team-b/group/g"}
