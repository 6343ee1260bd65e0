"""`giveway kube run` as a process of its own, with the shipped service account."""

import re
import subprocess
import sys

import requests
from control_plane import until
from prometheus_client.parser import text_string_to_metric_families

COMMAND = [sys.executable, "-c", "import giveway_cli; giveway_cli.main()"]


class Controller:
    def __init__(self, arguments, kubeconfig, log_file):
        self._log_file = log_file
        options = [f"--kubeconfig={kubeconfig}", "--listen=127.0.0.1:0"]
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                [*COMMAND, *map(str, arguments), *options], stdout=log, stderr=log
            )

    @property
    def log(self):
        return self._log_file.read_text()

    def says(self, pattern):
        def found():
            has_exited = self.process.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not has_exited, self.log
            return match

        return until(found)

    def get(self, path):
        address = self.says(r"/metrics on (\S+)\n")[1]
        with requests.Session() as session:
            session.trust_env = False
            return session.get(f"http://{address}{path}", timeout=60)

    def metric(self, name, **labels):
        families = text_string_to_metric_families(self.get("/metrics").text)
        samples = (sample for family in families for sample in family.samples)
        return sum(
            each.value for each in samples if each.name == name and labels.items() <= each.labels.items()
        )

    def hold_a_round(self, stir):
        """Wait until a round that began after this call has been acted on."""
        rounds = self.metric("giveway_round_seconds_count")
        until(lambda: stir() and self.metric("giveway_round_seconds_count") >= rounds + 3)

    def kill(self):
        self.process.kill()
        self.process.wait()
