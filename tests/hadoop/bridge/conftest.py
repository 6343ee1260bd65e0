from contextlib import closing

import pytest
from java_support import HERE, build
from live_cluster import LiveCluster


@pytest.fixture(scope="session")
def class_path(tmp_path_factory):
    return build(tmp_path_factory.mktemp("build"), sorted(HERE.glob("cluster/*.java")))


@pytest.fixture(scope="session", params=["capacity", "fair"])
def shared_cluster(request, class_path, tmp_path_factory):
    with closing(LiveCluster(request.param, tmp_path_factory.mktemp(request.param), class_path)) as cluster:
        cluster.reset()
        yield cluster


@pytest.fixture
def cluster(shared_cluster):
    """An empty cluster, in which nothing preempts."""
    yield shared_cluster
    print(shared_cluster.log)  # which pytest shows if the test has failed
    shared_cluster.reset()
