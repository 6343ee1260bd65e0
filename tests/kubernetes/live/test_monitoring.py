"""The alert rules and the dashboard, in a real Prometheus."""

import json
import re
import subprocess
from string import Template

import pytest
import yaml
from control_plane import until
from helm_release import CHART
from prometheus_client import CollectorRegistry, Metric, start_http_server
from prometheus_process import RULES, scraping

from kube_objects import GPU

DASHBOARD = CHART / "files" / "dashboard.json"

# Both queues have waited long. One has its GPUs, though not its CPUs, and the other is guaranteed nothing.
HEALTHY = {
    "giveway_view_live replica=leader": 1,
    "giveway_view_live replica=standby": 0,
    "giveway_policy_sound": 1,
    "giveway_journal_sound": 1,
    "giveway_failed_rounds_total": 5,
    "giveway_round_seconds_sum": 1,
    "giveway_round_seconds_count": 1,
    "giveway_actions_total action=evict outcome=failed": 5,
    "giveway_pods queue=root.a state=waiting": 3,
    "giveway_queue_evictions_total queue=root.a": 500,
    "giveway_queue_longest_wait_seconds queue=root.a": 7200,
    "giveway_queue_guarantee queue=root.a dimension=gpu": 8,
    "giveway_queue_usage queue=root.a dimension=gpu": 8,
    "giveway_queue_guarantee queue=root.a dimension=cpu": 8000,
    "giveway_queue_usage queue=root.a dimension=cpu": 1000,
    "giveway_queue_guarantee queue=root.a dimension=fpga": 0,
    "giveway_queue_usage queue=root.a dimension=fpga": 0,
    "giveway_queue_longest_wait_seconds queue=root.b": 7200,
    "giveway_queue_guarantee queue=root.b dimension=gpu": 0,
    "giveway_queue_usage queue=root.b dimension=gpu": 0,
}
FAULTS = {
    "GivewayNotDeciding": {"giveway_view_live replica=leader": 0},
    "GivewayPolicyRefused": {"giveway_policy_sound": 0},
    "GivewayJournalNotWritten": {"giveway_journal_sound": 0},
    "GivewayUnmappedPods": {"giveway_pods state=unmapped": 2},
    "GivewayQueueStarved": {"giveway_queue_usage queue=root.a dimension=gpu": 4},
    "GivewayRoundsFailing": {"giveway_failed_rounds_total": 6},
    "GivewayRoundsSlow": {"giveway_round_seconds_sum": 31, "giveway_round_seconds_count": 2},
    "GivewayActionsFailing": {"giveway_actions_total action=evict outcome=failed": 6},
    "GivewayManyEvictions": {"giveway_queue_evictions_total queue=root.a": 700},
}


class Figures:
    def __init__(self):
        self.values = HEALTHY

    def collect(self):
        family = Metric("made_up", "", "unknown")
        for series, value in self.values.items():
            name, *labels = series.split()
            family.add_sample(name, dict(label.split("=") for label in labels), value)
        return [family]


def test_each_alert_answers_to_its_own_fault_and_to_no_other(tmp_path):
    figures, registry = Figures(), CollectorRegistry()
    registry.register(figures)
    server, _ = start_http_server(0, "127.0.0.1", registry)
    try:
        with scraping(f"127.0.0.1:{server.server_port}", tmp_path) as prometheus:
            assert {rule["name"] for rule in prometheus.rules()} == FAULTS.keys()
            until(lambda: not prometheus.alerts())
            expected = set()
            for alert, fault in FAULTS.items():
                figures.values = figures.values | fault
                expected.add(alert)
                until(lambda: prometheus.alerts().keys() >= expected)
                assert prometheus.alerts().keys() == expected
            summaries = prometheus.alerts()
            assert summaries["GivewayQueueStarved"].startswith("root.a is below its guarantee")
            assert "error" not in str(summaries) and {rule["health"] for rule in prometheus.rules()} == {"ok"}
    finally:
        server.shutdown()
        server.server_close()


@pytest.fixture
def controller(world):
    """A controller that has admitted a pod and evicted one."""
    world.policy(grace=1)
    world.node(gpus=2)
    world.fill("team-a", "cheap", "dear")
    controller = world.enforce()
    world.submit("team-b", "claimant")
    until(lambda: world.running("team-b"))
    return controller


def test_every_metric_that_is_named_exists_and_every_panel_has_data(world, controller):
    dashboard = json.loads(DASHBOARD.read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    rules = [rule["expr"] for group in yaml.safe_load(RULES.read_text())["groups"] for rule in group["rules"]]
    variables = [variable["query"] for variable in dashboard["templating"]["list"]]
    with scraping(controller.says(r"/metrics on (\S+)\n")[1], world.folder) as prometheus:
        named = set(re.findall(r"giveway_\w+", " ".join(queries + rules + variables)))
        assert not {name for name in named if not prometheus.query(name)}
        chosen = {"queue": ".*", "dimension": GPU, "__range": "1h"}
        assert not [query for query in queries if not prometheus.query(Template(query).substitute(chosen))]
        until(lambda: not prometheus.alerts())


def test_promtool_accepts_the_rules():
    subprocess.run(["promtool", "check", "rules", RULES], check=True)


def test_promtool_accepts_the_controllers_metrics(controller):
    subprocess.run(["promtool", "check", "metrics"], input=controller.get("/metrics").content, check=True)
