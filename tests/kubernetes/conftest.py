import os

import pytest

from kube_outside_plugins import ENTRY_POINTS


@pytest.fixture(autouse=True)
def no_other_cluster(monkeypatch, tmp_path):
    """Whatever the machine is set up for, a test reaches only the servers that it starts."""
    for name in "KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "NO_PROXY", "no_proxy":
        monkeypatch.setenv(name, "127.0.0.1")


@pytest.fixture
def outside_plugins(monkeypatch, tmp_path):
    """Install the plugins of `kube_outside_plugins`, here and for the processes that a test starts."""
    site = tmp_path / "site"
    metadata = site / "outside-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: outside\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text(ENTRY_POINTS)
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)
