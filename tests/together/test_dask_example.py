"""examples/dask_shares.py, in the scheduler of a real Dask cluster on loopback."""

import runpy
import time
from pathlib import Path

import pytest

from giveway import Engine

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")

EXAMPLE = Path(__file__).parents[2] / "examples" / "dask_shares.py"
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "worker_dashboard_address": "127.0.0.1:0",
}
QUEUES = {
    "root.batch": {"guarantee": "50%"},
    "root.web": {"guarantee": "50%"},
    "root.default": {"guarantee": "0%"},
}


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(EXAMPLE))


@pytest.fixture(scope="module")
def client(example):
    workers = {"n_workers": 2, "threads_per_worker": 2, "processes": False}
    with (
        distributed.LocalCluster(protocol="tcp://", scheduler_port=0, **workers, **LOOPBACK) as cluster,
        distributed.Client(cluster) as client,
    ):
        engine = Engine({"capacity": {}, "newest": {}}, queues=QUEUES, grace=0)
        client.register_plugin(example["Shares"](engine))
        yield client


def eventually(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    pytest.fail("it never happened")


def test_a_queue_borrows_all_threads_gives_half_back_and_loses_no_result(example, client, tmp_path):
    give_way_if_asked, hold = example["give_way_if_asked"], tmp_path / "hold"

    def work(name):
        with open(tmp_path / "starts", "a") as starts:
            print(name, file=starts)
        (tmp_path / f"{name}.running").touch()
        try:
            while hold.exists():
                give_way_if_asked()
                time.sleep(0.02)
        finally:
            (tmp_path / f"{name}.running").unlink()
        return name

    def submit(queue):
        with dask.annotate(queue=f"root.{queue}"):
            return client.map(work, [f"{queue}-{number}" for number in range(4)])

    def running():
        return sorted(path.name.partition("-")[0] for path in tmp_path.glob("*.running"))

    hold.touch()
    try:
        futures = submit("batch")
        eventually(lambda: running() == ["batch"] * 4)
        futures += submit("web")
        eventually(lambda: running() == ["batch", "batch", "web", "web"])
    finally:
        hold.unlink()
    distributed.wait(futures, timeout=60)
    assert client.gather(futures) == [
        f"{queue}-{number}" for queue in ("batch", "web") for number in range(4)
    ]
    assert len((tmp_path / "starts").read_text().split()) == 8 + 2


def test_a_wide_graph_in_an_unknown_queue_runs_in_the_default_one(client):
    with dask.annotate(queue="no such queue"):
        parts = client.map(abs, range(-20, 0))
    assert client.submit(sum, parts).result(timeout=60) == 210
