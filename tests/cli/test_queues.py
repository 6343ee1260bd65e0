from cli_support import PLUGINS, answer, text, words, write

NODES = [
    {"id": "n1", "capacity": {"gpu": 8, "cpu": 64}},
    {"id": "n2", "capacity": {"gpu": 4}, "partition": "big"},
]
QUEUES = """
[queues."root.a"]
guarantee = "50%"
limit = { gpu = 6 }
preemptable = false
[queues."root.b"]
guarantee = "50%"
[queues."root.a.x"]
guarantee = "25%"
"""


def arguments(tmp_path):
    state, policy = write(tmp_path / "s.json", {"nodes": NODES}), write(tmp_path / "p.toml", PLUGINS + QUEUES)
    return "queues", "--state", state, "--policy", policy


def test_every_queue_is_listed_in_every_partition(tmp_path):
    rows = {(row["queue"], row["partition"]): row for row in answer(*arguments(tmp_path))["queues"]}
    assert rows.keys() == {(q, p) for q in ("root", "root.a", "root.a.x", "root.b") for p in ("", "big")}
    assert rows["root.a", ""]["guarantee"] == {"gpu": 4, "cpu": 32}
    assert rows["root.a", ""]["limit"]["gpu"] == 6
    assert rows["root.b", "big"]["guarantee"] == {"gpu": 2}
    assert [rows[queue, ""]["preemptable"] for queue in ("root.a.x", "root.b")] == [False, True]


def test_children_follow_their_parent(tmp_path):
    table = words(text(*arguments(tmp_path)).split("gpu: 8 in the default partition\n")[1])[1:5]
    assert [line[0] for line in table] == ["root", "root.a", "root.a.x", "root.b"]
    assert table[1][:6] == ["root.a", "4", "50.0%", "6", "1", "no"]
