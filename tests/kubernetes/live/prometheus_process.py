"""A real Prometheus on loopback, with the shipped rules, which scrapes one address five times a second."""

import json
import subprocess
from contextlib import contextmanager, suppress

import requests
from control_plane import free_ports, until
from helm_release import CHART

RULES = CHART / "files" / "alerts.yaml"


class Prometheus:
    def __init__(self, port):
        self._address = f"http://127.0.0.1:{port}"

    def get(self, path, **query):
        with requests.Session() as session:
            session.trust_env = False
            reply = session.get(self._address + path, params=query, timeout=60)
        assert reply.status_code in (200, 503), reply.text
        return reply

    def query(self, expression):
        return self.get("/api/v1/query", query=expression).json()["data"]["result"]

    def rules(self):
        groups = self.get("/api/v1/rules").json()["data"]["groups"]
        return [rule for group in groups for rule in group["rules"]]

    def alerts(self):
        """The summary of each alert whose condition holds, however briefly it has."""
        alerts = self.get("/api/v1/alerts").json()["data"]["alerts"]
        return {each["labels"]["alertname"]: each["annotations"]["summary"] for each in alerts}


@contextmanager
def scraping(target, folder):
    config = {
        "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "giveway", "static_configs": [{"targets": [target]}]}],
    }
    (folder / "prometheus.yml").write_text(json.dumps(config))
    [port] = free_ports(1)
    prometheus, log_file = Prometheus(port), folder / "prometheus.log"

    def has_scraped():
        assert process.poll() is None, log_file.read_text()
        with suppress(requests.ConnectionError):
            return prometheus.get("/-/ready").ok and prometheus.query("sum_over_time(up[1m]) > 3")

    with log_file.open("w") as log:
        command = ["prometheus", f"--web.listen-address=127.0.0.1:{port}"]
        process = subprocess.Popen(command, cwd=folder, stderr=log)
    try:
        until(has_scraped)
        yield prometheus
    finally:
        process.kill()
        process.wait()
