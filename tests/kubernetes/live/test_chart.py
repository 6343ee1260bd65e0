"""What the chart renders. These need `helm`, and no control plane."""

import json

import pytest
import yaml
from control_plane import DEPLOY
from helm_release import CHART, JOURNAL, helm

BY_LABEL = {"matchLabels": {"giveway/governed": "true"}}
EVERYTHING = {
    "enforce": True,
    "reporting": True,
    "budgetSeconds": 0,
    "admission": {"autoGate": True, "namespaceSelector": BY_LABEL},
}


def objects(text):
    return {
        (each["kind"], each["metadata"].get("namespace"), each["metadata"]["name"]): each
        for each in yaml.safe_load_all(text)
        if each
    }


def rendered(*options, **values):
    return objects(helm("template", "giveway", CHART, "--namespace=giveway", *options, values=values))


def shipped(*names):
    found = objects("\n---\n".join((DEPLOY / f"{name}.yaml").read_text() for name in names))
    del found["Namespace", None, "giveway"]  # helm makes this itself
    return found


def pod_of(found, namespace="giveway"):
    return found["Deployment", namespace, "giveway"]["spec"]["template"]["spec"]


def test_the_chart_passes_helms_own_check():
    helm("lint", "--strict", CHART, values=EVERYTHING)


def test_by_default_it_is_the_manifests_that_only_observe():
    assert rendered() == shipped("controller", "tenants")


@pytest.mark.parametrize(("version", "unused"), [("1.34.3", "auto-gate-v1"), ("1.36.0-gke.1", "auto-gate")])
def test_with_everything_on_it_is_all_the_manifests(version, unused):
    expected = shipped(*{each.stem for each in DEPLOY.glob("*.yaml")} - {"example-job", unused})
    pod_of(expected)["containers"][0]["args"] += ["--enforce", "--budget-seconds=0"]
    assert rendered("--no-hooks", f"--kube-version={version}", **EVERYTHING) == expected


def test_it_listens_on_every_address_as_a_port_forward_arrives_on_the_loopback():
    assert "--listen=:8642" in pod_of(rendered())["containers"][0]["args"]


def test_nothing_holds_a_tenants_namespace():
    found = [*rendered(**EVERYTHING), *shipped(*(each.stem for each in DEPLOY.glob("*.yaml")))]
    assert "Namespace" not in {kind for kind, _, _ in found}


def test_in_another_namespace_nothing_points_to_the_usual_one():
    found = rendered("--namespace=123", **EVERYTHING)
    assert "--home=123" in pod_of(found, "123")["containers"][0]["args"]
    text = json.dumps(list(found.values()))
    assert '"namespace": "giveway"' not in text and "namespace('giveway')" not in text


@pytest.mark.parametrize(("given", "replicas"), [({}, 1), ({"replicas": 3}, 3)])
def test_a_journal_is_written_to_its_volume(given, replicas):
    found = rendered(journal=JOURNAL, **given)
    [container] = pod_of(found)["containers"]
    assert "--journal=/var/lib/giveway/journal" in container["args"]
    assert {"name": "journal", "mountPath": "/var/lib/giveway"} in container["volumeMounts"]
    assert {"name": "journal", **JOURNAL["volume"]} in pod_of(found)["volumes"]
    assert found["Deployment", "giveway", "giveway"]["spec"]["replicas"] == replicas


def test_the_rules_and_the_dashboard_are_installed_as_their_files_have_them():
    labels = {"release": "prometheus"}
    found = rendered(monitoring={"podMonitor": True, "rules": True, "dashboard": True, "labels": labels})
    rules, monitor = (found[kind, "giveway", "giveway"] for kind in ("PrometheusRule", "PodMonitor"))
    assert rules["spec"] == yaml.safe_load((CHART / "files" / "alerts.yaml").read_text())
    assert rules["metadata"]["labels"] == monitor["metadata"]["labels"] == labels
    dashboard = found["ConfigMap", "giveway", "giveway-dashboard"]["data"]["giveway.json"]
    assert json.loads(dashboard) == json.loads((CHART / "files" / "dashboard.json").read_text())


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"enforced": True}, "enforced"),
        ({"enforce": "false"}, "enforce"),
        ({"policy": ""}, "policy: give"),
        ({"namespaces": None}, "namespaces"),
        ({"namespaces": {"Team_C": "root.a"}}, "Team_C"),
        ({"namespaces": {"giveway": "root.a"}}, "the controller's own"),
    ],
)
def test_bad_values_are_refused_by_name(values, said):
    with pytest.raises(RuntimeError, match=said):
        rendered(**values)
