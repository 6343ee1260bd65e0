import pytest

from kube_server import Server


@pytest.fixture
def serve():
    """Start servers, which stop when the test ends."""
    servers = []

    def start(*arguments, **options):
        servers.append(Server(*arguments, **options))
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
