import json

import pytest

from cli_support import answer, refusal, run, text, write

ROOT = "yarn.scheduler.capacity.root."
MEMORY = {"memory": 1024, "vcores": 1}
STATE = {
    "nodes": [{"id": "n", "capacity": {"memory": 10240, "vcores": 10}}],
    "apps": [
        {"id": "asks", "queue": "root.a", "requests": [{"size": MEMORY}]},
        {"id": "runs", "queue": "root.b"},
    ],
    "containers": [{"id": f"c{n}", "app": "runs", "node": "n", "size": MEMORY} for n in range(10)],
}


def as_xml(properties):
    rows = (
        f"<property><name>{key}</name><value>{value}</value></property>" for key, value in properties.items()
    )
    return f"<configuration>{''.join(rows)}</configuration>"


def configure(folder, extra=()):
    queues = {"queues": "a,b", "a.capacity": 50, "b.capacity": 50, **dict(extra)}
    write(folder / "yarn-site.xml", as_xml({"yarn.resourcemanager.scheduler.monitor.enable": "true"}))
    write(folder / "capacity-scheduler.xml", as_xml({ROOT + key: value for key, value in queues.items()}))


@pytest.fixture
def plan(tmp_path):
    return "plan", write(tmp_path / "state.json", STATE), "--yarn-conf", tmp_path


def test_settings_are_named_by_hadoops_keys(tmp_path, plan):
    configure(tmp_path, {"b.disable_preemption": "true"})
    [waiting] = answer(*plan)["waiting"]
    assert ROOT + "b.disable_preemption" in waiting["settings"][:3]
    assert ROOT + "b.disable_preemption" in text(*plan)


def test_a_bad_file_is_named_once(tmp_path, plan):
    configure(tmp_path)
    write(tmp_path / "capacity-scheduler.xml", "<configuration><property>")
    assert refusal(*plan).count("capacity-scheduler.xml") == 1


def test_warnings_go_to_stderr_beside_an_answer(tmp_path, plan):
    configure(tmp_path, {"a.maximum-capacity": "[memory=50%]"})
    result = run(*plan, "--json")
    assert result.stderr.startswith("Warning: ")
    assert "capacity-scheduler.xml" in result.stderr
    assert json.loads(result.stdout)["shares"]
