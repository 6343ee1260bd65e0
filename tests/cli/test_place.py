import pytest

from cli_support import answer, refusal, text, words, write

ONE = {"gpu": 1}
NODES = [{"id": "n1", "capacity": {"gpu": 2}, "rack": "r"}, {"id": "n2", "capacity": {"gpu": 2}, "rack": "r"}]
QUEUES = '[queues."root.a"]\n[queues."root.b"]\nweight = 3\n'


def files(folder, request, *, settings="", running=(), nodes=NODES):
    state = {
        "nodes": nodes,
        "apps": [{"id": "asks", "queue": "root.b", "requests": [request]}, {"id": "runs", "queue": "root.a"}],
        "containers": [
            {"id": f"c{n}", "app": "runs", "node": node, "size": ONE} for n, node in enumerate(running)
        ],
    }
    policy = write(folder / "p.toml", f"[plugins.fair]\n{settings}\n{QUEUES}")
    return write(folder / "s.json", state), "--policy", policy


def test_each_offer_sees_the_earlier_ones_and_each_container_has_a_row(tmp_path):
    arguments = files(tmp_path, {"size": ONE, "count": 3, "nodes": ["n1"]})
    placed = answer("place", *arguments, "--nodes", "n1, n1,n2,n2")["placed"]
    assert [[row["locality"] for row in offer] for offer in placed] == [["node", "node"], [], ["rack"], []]
    assert placed[2] == [{"app": "asks", "node": "n2", "size": ONE, "locality": "rack", "reserved": False}]


def test_missed_offers_are_remembered(tmp_path):
    settings = "node_offers = 1\nrack_offers = 1"
    arguments = files(tmp_path, {"size": ONE, "nodes": ["n1"]}, settings=settings)
    assert list(map(len, answer("place", *arguments, "--nodes", "n2,n2,n2")["placed"])) == [0, 0, 1]


def test_a_reservation_appears_once(tmp_path):
    arguments = files(tmp_path, {"size": {"gpu": 2}}, settings="reservable_nodes = 1", running=["n1"])
    placed = answer("place", *arguments, "--nodes", "n1,n1,n2,n1")["placed"]
    assert [[row["reserved"] for row in offer] for offer in placed] == [[True], [], [False], []]
    page = text("place", *arguments, "--nodes", "n1,n1,n2,n1")
    assert "asks in root.b reserves room for 1 container of gpu=2" in page
    assert "the reservation of asks ends" in page


def test_the_page_has_every_node_once_by_default(tmp_path):
    assert text("place", *files(tmp_path, {"size": ONE, "count": 3}, running=["n1", "n1"])).splitlines() == [
        "2 containers of 1 app would start: gpu=2. 1 app would still wait.",
        "",
        "1. n1, with nothing free: nothing placed",
        "2. n2, with gpu=2 free",
        "  asks in root.b starts 2 containers of gpu=1",
    ]


def test_a_long_page_keeps_the_offers_that_placed(tmp_path):
    nodes = [{"id": f"n{n}", "capacity": ONE} for n in range(40)]
    arguments = files(tmp_path, {"size": ONE, "nodes": ["n39"], "strict": True}, nodes=nodes)
    page = text("place", *arguments)
    assert "40. n39" in page
    assert "20 more offers" in page
    assert text("place", *arguments, "--all").count("nothing placed") == 39


def test_an_unknown_node_is_bad_input(tmp_path):
    line = refusal("place", *files(tmp_path, {"size": ONE}), "--nodes", "n1,n9")
    assert "s.json" in line
    assert "n9" in line


@pytest.fixture
def full(tmp_path):
    return files(tmp_path, {"size": ONE, "count": 4}, running=["n1", "n1", "n2", "n2"])


def test_the_plan_shows_who_is_starved(full):
    assert answer("plan", *full)["starved"] == [{"app": "asks", "owed": {"gpu": 3}}]
    assert "Starved\n  asks in root.b is owed gpu=3\n" in text("plan", *full)


def test_queues_shows_the_steady_share(full):
    rows = answer("queues", "--state", *full)["queues"]
    assert [row["steady"] for row in rows[1:]] == [{"gpu": 1}, {"gpu": 3}]
    assert [line[6] for line in words(text("queues", "--state", *full))[1:5]] == ["steady", "4", "1", "3"]
