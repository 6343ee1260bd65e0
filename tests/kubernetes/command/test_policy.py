"""What the controller makes of the needs that plugins declare, whether they are ours or not."""

import socket
import threading

import pytest

from giveway import InputError
from giveway_kubernetes import Access, ApiError, Options, run

NO_EARLY_START = "no pod can start before its victims have exited"
NO_RESERVATIONS = "a gated pod cannot reserve a node"
NO_LOCALITY = "no pod has a preferred node to wait for"


@pytest.fixture
def start(tmp_path, outside_plugins):
    """Run the controller against a closed port, and return its error: an `ApiError` if the policy passed."""

    def start(plugins, **settings):
        policy = {"plugins": plugins, "queues": {"root.a": {}}, **settings}
        options = Options(namespaces={"team-a": "root.a"}, listen=("127.0.0.1", 0))
        with pytest.raises((InputError, ApiError)) as caught:
            run(
                Access(kubeconfig=str(kubeconfig)),
                options,
                lambda: policy,
                threading.Event(),
                policy_name=name,
            )
        return caught.value

    # The log drops a warning that it has seen lately, so each test's policy has a name of its own.
    name, kubeconfig = str(tmp_path / "policy.toml"), tmp_path / "config"
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        kubeconfig.write_text(
            "current-context: test\n"
            "contexts: [{name: test, context: {cluster: test}}]\n"
            f"clusters: [{{name: test, cluster: {{server: 'http://127.0.0.1:{closed.getsockname()[1]}'}}}}]\n"
        )
        yield start


@pytest.mark.parametrize(
    ("plugins", "place", "why"),
    [
        ({"capacity": {"lazy": True}}, "plugins.capacity.lazy", NO_EARLY_START),
        ({"capacity": {"reserve_from": {"cpu": 1}}}, "plugins.capacity.reserve_from", NO_RESERVATIONS),
        ({"fair": {"reservable_nodes": 0.5}}, "plugins.fair.reservable_nodes", NO_RESERVATIONS),
        ({"fair": {"node_offers": 0.5}}, "plugins.fair.node_offers", NO_LOCALITY),
        ({"fair": {"node_wait": 3}}, "plugins.fair.node_wait", NO_LOCALITY),
        ({"outside": {"need": "lazy-kills"}}, "plugins.outside.need", NO_EARLY_START),
        ({"outside": {"need": "reservations"}}, "plugins.outside.need", NO_RESERVATIONS),
        ({"outside": {"need": "locality-delay"}}, "plugins.outside.need", NO_LOCALITY),
        ({"outside": {"need": "reservations", "names_setting": False}}, "plugins", NO_RESERVATIONS),
    ],
)
def test_a_need_that_kubernetes_cannot_meet_is_refused_at_its_setting(start, plugins, place, why):
    assert str(start(plugins)).endswith(f"policy.toml: {place}: not for Kubernetes, where {why}")


@pytest.mark.parametrize(
    "plugins",
    [
        {"capacity": {}},
        {"capacity": {"lazy": False}, "leastloss": {}, "fifo": {}},
        {"fair": {}},
        {"fair": {"reservable_nodes": 0, "node_wait": 0}},
        {"outside": {"need": "of-some-other-host"}},
        {"capacity": {}, "newest": {}, "anywhere": {}},
    ],
)
def test_other_policies_are_accepted_without_a_warning(start, plugins, caplog):
    assert isinstance(start(plugins), ApiError)
    assert "may evict" not in caplog.text


@pytest.mark.parametrize("name", ["fifo", "anywhere"])
def test_a_first_selector_that_ignores_nodes_is_named_in_a_warning(start, name, caplog):
    assert isinstance(start({"capacity": {}, name: {}, "leastloss": {}}), ApiError)
    assert f": {name} may evict on nodes that the waiting pods cannot use; prefer leastloss" in caplog.text


def test_too_little_patience_is_refused(start):
    assert "patience: expected 5 or more" in str(start({"capacity": {}}, patience=4))
