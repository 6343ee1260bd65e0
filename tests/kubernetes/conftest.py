import pytest


@pytest.fixture(autouse=True)
def no_other_cluster(monkeypatch, tmp_path):
    """Whatever the machine is set up for, a test reaches only the servers that it starts."""
    for name in "KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in "NO_PROXY", "no_proxy":
        monkeypatch.setenv(name, "127.0.0.1")
