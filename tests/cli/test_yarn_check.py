"""The output and exit statuses of `giveway yarn check`."""

import json

from cli_support import answer, run, text
from yarn_support import DOMINANT, GPU, TWO, C, write


def test_a_sound_configuration_passes_even_strictly(tmp_path):
    assert text("yarn", "check", write(tmp_path), "--strict") == "No findings.\n"


def test_a_finding_fails_only_a_strict_check(tmp_path):
    write(tmp_path, TWO | {"root.a.maximum-capcity": "50"})
    [finding] = answer("yarn", "check", tmp_path)["findings"]
    assert list(finding) == ["kind", "file", "line", "key", "problem", "remedy"]
    result = run("yarn", "check", tmp_path, "--strict")
    assert result.exit_code == 1
    assert f"{C}root.a.maximum-capacity" in result.stdout


def test_unreadable_input_is_listed_and_exits_2(tmp_path):
    (write(tmp_path) / "capacity-scheduler.xml").write_text("<configuration>")
    result = run("yarn", "check", tmp_path, "--json")
    assert result.exit_code == 2
    assert [finding["kind"] for finding in json.loads(result.stdout)["findings"]] == ["refused"]
    assert "capacity-scheduler.xml, line 1" in result.stderr


def test_the_state_gives_the_size_of_the_cluster(tmp_path):
    state = write(tmp_path, TWO | DOMINANT, GPU) / "state.json"
    state.write_text(
        json.dumps({"nodes": [{"id": "n", "capacity": {"memory": 65536, "vcores": 16, "gpu": 8}}]})
    )
    [finding] = answer("yarn", "check", tmp_path, "--state", state)["findings"]
    assert "8 gpu" in finding["problem"]
