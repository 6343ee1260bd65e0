"""A real etcd, API server, scheduler and controller manager on loopback, with deploy/ applied."""

import json
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import requests
import trustme

DEPLOY = Path(__file__).parents[3] / "deploy"
PROGRAMS = ["etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager", "kubectl"]
TENANTS = ["team-a", "team-b"]
CONTROLLER = "system:serviceaccount:giveway:giveway"
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "Metadata",
            "users": [CONTROLLER],
            "verbs": ["create", "update", "patch", "delete", "deletecollection"],
        }
    ],
}

# The second profile has a rule that no pod or node shows.
NOT_FULLEST = {
    "nodeSelectorTerms": [{"matchExpressions": [{"key": "name", "operator": "NotIn", "values": ["fullest"]}]}]
}
PICKY = {"addedAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": NOT_FULLEST}}
SCHEDULER = {
    "apiVersion": "kubescheduler.config.k8s.io/v1",
    "kind": "KubeSchedulerConfiguration",
    "clientConnection": {"kubeconfig": "admin.conf", "qps": 500, "burst": 500},
    "profiles": [
        {"schedulerName": "default-scheduler"},
        {"schedulerName": "picky", "pluginConfig": [{"name": "NodeAffinity", "args": PICKY}]},
    ],
}


def until(condition, seconds=120):
    """Wait for a condition, and return what it gave."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(0.2)
    return found


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


class Refused(Exception):
    pass


class Client:
    def __init__(self, address, authority, token):
        self._address = address
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.verify = str(authority)
        self._session.headers["Authorization"] = f"Bearer {token}"

    def __call__(self, method, path, body=None, **query):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        reply = self._session.request(
            method, self._address + path, json=body, params=query, headers=headers, timeout=60
        )
        if not reply.ok:
            raise Refused(f"{reply.status_code} {reply.text}")
        return reply.json() if "json" in reply.headers["Content-Type"] else reply.text

    def items(self, path, **query):
        return self("GET", path, **query)["items"]


class ControlPlane:
    def __init__(self, folder):
        if missing := [name for name in PROGRAMS if not shutil.which(name)]:
            raise RuntimeError(
                f"not on PATH: {', '.join(missing)}; docs/kubernetes.md says how to install them"
            )
        self.folder = folder
        self.processes = {}
        self._client_port, self._peer_port, self._port = free_ports(3)
        self.address = f"https://127.0.0.1:{self._port}"

        authority = trustme.CA()
        certificate = authority.issue_cert("127.0.0.1")
        authority.cert_pem.write_to_path(folder / "ca.crt")
        certificate.cert_chain_pems[0].write_to_path(folder / "tls.crt")
        certificate.private_key_pem.write_to_path(folder / "tls.key")
        (folder / "tokens.csv").write_text("admin,admin,1,system:masters\ntenant,tenant,2\n")
        (folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
        self.admin, self.admin_config = self.client("admin"), self.kubeconfig("admin", "admin")

    def __enter__(self):
        with ExitStack() as stack:
            stack.push(self)
            self._start()
            stack.pop_all()
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)

    def client(self, token):
        return Client(self.address, self.folder / "ca.crt", token)

    def kubeconfig(self, name, token):
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": "test", "user": name}}],
            "clusters": [
                {"name": "test", "cluster": {"server": self.address, "certificate-authority": "ca.crt"}}
            ],
            "users": [{"name": name, "user": {"token": token}}],
        }
        path = self.folder / f"{name}.conf"
        path.write_text(json.dumps(config))
        return path

    def kubectl(self, *arguments, input=None):
        options = [f"--kubeconfig={self.admin_config}", f"--cache-dir={self.folder / 'cache'}"]
        done = subprocess.run(
            ["kubectl", *options, *map(str, arguments)], input=input, capture_output=True, text=True
        )
        assert done.returncode == 0 and "Warning" not in done.stderr, done.stderr
        return done.stdout

    def writes(self):
        """Every call by which the controller tried to change something, as the API server logged it."""
        whole_lines = (self.folder / "audit.log").read_text().split("\n")[:-1]
        return [json.loads(line) for line in whole_lines]

    def kill(self, name):
        process = self.processes.pop(name)
        process.kill()
        process.wait()

    def start_api_server(self):
        self._run(
            "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._client_port} --secure-port={self._port}",
            "--bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.1.0.0/24 --tls-cert-file=tls.crt --tls-private-key-file=tls.key",
            "--token-auth-file=tokens.csv --authorization-mode=RBAC --service-account-issuer=test",
            "--service-account-key-file=tls.key --service-account-signing-key-file=tls.key",
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            "--feature-gates=MutatingAdmissionPolicy=true,DRAExtendedResource=true",
            "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
            "--audit-policy-file=audit.json --audit-log-path=audit.log",
        )
        until(self._is_ready)

    def _start(self):
        clients, peers = (f"http://127.0.0.1:{port}" for port in (self._client_port, self._peer_port))
        self._run(
            "etcd",
            f"--data-dir=etcd --unsafe-no-fsync --initial-cluster=default={peers}",
            f"--listen-client-urls={clients} --advertise-client-urls={clients}",
            f"--listen-peer-urls={peers} --initial-advertise-peer-urls={peers}",
        )
        self.start_api_server()
        common = "--kubeconfig=admin.conf --bind-address=127.0.0.1 --secure-port=0 --leader-elect=false"
        (self.folder / "scheduler.json").write_text(json.dumps(SCHEDULER))
        self._run(
            "kube-scheduler", common, "--config=scheduler.json --feature-gates=DRAExtendedResource=true"
        )
        # Without the deployment controller, the shipped Deployment is validated but makes no pods.
        controllers = "job,disruption,podgc,replicaset,statefulset,garbagecollector,clusterrole-aggregation"
        self._run("kube-controller-manager", common, f"--controllers={controllers},resourceclaim-controller")

        for namespace in TENANTS:
            self.kubectl("create", "namespace", namespace)
        self.install()

    def install(self):
        self.kubectl("label", "namespace", *TENANTS, "giveway/governed=true")
        for manifest in "controller.yaml", "tenants.yaml":
            self.kubectl("apply", "-f", DEPLOY / manifest)
        self.controller_config = self.kubeconfig_of("giveway")

    def kubeconfig_of(self, account):
        token = self.kubectl("create", "token", account, "--namespace=giveway", "--duration=24h")
        return self.kubeconfig(account, token.strip())

    def _run(self, program, *options):
        with (self.folder / f"{program}.log").open("a") as log:
            command = [program, *" ".join(options).split()]
            self.processes[program] = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log)

    def _is_ready(self):
        for name, process in self.processes.items():
            assert process.poll() is None, (self.folder / f"{name}.log").read_text()[-2000:]
        with suppress(Refused, requests.ConnectionError):
            return self.admin("GET", "/readyz")
