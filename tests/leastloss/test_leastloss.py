import pytest

from clusters import codes, victims
from giveway import App, Cluster, Container, Node, Reason, Request
from leastloss_support import NOW, decide, engine, full, running


def test_it_takes_what_has_just_checkpointed_and_not_the_newest():
    cluster = full(running("new", 100), running("old", 900, checkpointed=NOW - 5))
    assert victims(decide(cluster)) == ["old"]
    assert victims(decide(cluster, "newest")) == ["new"]


def test_restart_time_counts():
    cluster = full(running("slow", 10), running("quick", 60), apps=[App("slow", "root.a", restart=100)])
    assert victims(decide(cluster)) == ["quick"]


def test_a_large_container_loses_more_for_each_second():
    assert victims(decide(full(running("large", 35, gpus=4), running("small", 135)))) == ["small"]


def test_a_master_costs_its_whole_app():
    master, worker = running("m", 1, app="job", master=True), running("w", 900, app="job", node="n2")
    assert victims(decide(full(master, worker, running("other", 500)))) == ["other"]


def test_a_gang_costs_all_its_members():
    members = running("g1", 100, app="gang"), running("g2", 100, app="gang", node="n2")
    apps = [App("gang", "root.a", gang=2)]
    assert victims(decide(full(*members, running("alone", 200), apps=apps))) == ["alone"]
    assert victims(decide(full(*members, running("alone", 300), apps=apps))) == ["g1", "g2"]


def test_a_label_scales_an_apps_cost():
    def cluster(label):
        return full(
            running("dear", 10), running("cheap", 100), apps=[App("dear", "root.a", labels={"cost": label})]
        )

    assert victims(decide(cluster("10"), cost_label="cost")) == ["cheap"]
    for settings, label in [({}, "10"), *(({"cost_label": "cost"}, odd) for odd in ("high", "nan", "inf"))]:
        assert victims(decide(cluster(label), **settings)) == ["dear"]


def test_it_can_wait_for_a_checkpoint():
    cluster = full(running("soon", 900, next_checkpoint=NOW + 100), running("new", 60))
    assert victims(decide(cluster, checkpoint_wait=60)) == ["new"]
    subject = engine(checkpoint_wait=300)
    first = subject.decide(cluster, NOW)
    (victim,) = subject.decide(cluster, NOW + 50, first.state).victims
    assert (victim.container.id, victim.phase, victim.kill_at, first.wake) == (
        "soon",
        "warned",
        NOW + 100,
        NOW + 100,
    )


def test_a_dear_pick_is_deferred_until_its_deadline():
    subject, cluster = engine(price=100, deadline=600), full(running("old", 900))
    first = subject.decide(cluster, NOW)
    assert (codes(first), first.wake) == ({"needy": "deferred"}, NOW + 600)
    assert not subject.decide(cluster, NOW + 599, first.state).victims
    assert victims(subject.decide(cluster, NOW + 600, first.state)) == ["old"]
    assert victims(decide(full(running("new", 9)), price=100)) == ["new"]


@pytest.fixture(params=["leastloss", "newest"])
def selector(request):
    return request.param


def test_all_victims_are_on_one_node_and_idle_room_counts(selector):
    cluster = full(
        running("a", 1),
        running("b", 500),
        running("c", 2, node="n2"),
        running("d", 3, node="n2"),
        wants=3,
        idle=1,
    )
    assert sorted(victims(decide(cluster, selector))) == ["c", "d"]


def test_no_victim_is_needless(selector):
    assert victims(decide(full(running("small", 1), running("large", 2, gpus=4), wants=4), selector)) == [
        "large"
    ]


def test_a_small_victim_does_not_use_up_the_floor_that_a_large_one_needs(selector):
    cluster = full(running("small", 1), running("large", 2, gpus=4), wants=4)
    assert victims(decide(cluster, selector, {"root.a": {"gpu": 4}})) == ["large"]


def test_the_hosts_fit_test_is_obeyed(selector):
    cluster = full(running("new", 1), running("old", 900, node="n2"))
    tainted = lambda app, request, node: Reason("taint", "tainted") if node.id == "n1" else None  # noqa: E731
    assert victims(engine(selector).decide(cluster, NOW, fits=tainted)) == ["old"]


def test_every_dimension_must_fit(selector):
    cluster = Cluster([Node("n1", {"gpu": 2, "cpu": 2})], [App("a", "root.a")])
    cluster.put(running("gpu", 1, app="a", gpus=2), Container("cpu", "a", "n1", {"cpu": 2}))
    cluster.put(App("needy", "root.b", [Request({"gpu": 1, "cpu": 1})]))
    assert sorted(victims(decide(cluster, selector))) == ["cpu", "gpu"]


def test_a_gang_gets_room_for_all_its_members_or_nothing_dies(selector):
    cluster = full(running("a", 1), running("b", 2, node="n2"), count=2, gang=2)
    assert [victim.claimant for victim in decide(cluster, selector).victims] == ["needy"] * 2
    assert not decide(cluster, selector, {"root.a": {"gpu": 1}}).victims
    assert codes(decide(full(running("a", 1), count=2, gang=2), selector)) == {"needy": "impossible"}


def test_a_victim_that_a_later_members_victims_make_needless_is_spared(selector):
    cluster = full(running("small", 1), running("large", 900, gpus=2, node="n2"), count=2, gang=2)
    decision = decide(cluster, selector)
    assert victims(decision) == ["large"]


def test_a_warned_container_is_kept_although_costs_shift(selector):
    subject, cluster = engine(selector), full(running("first", 10), running("second", 20))
    state = subject.decide(cluster, NOW).state
    cluster.put(running("second", 0), App("needy", "root.b", [Request({"gpu": 1}, id="another")]))
    (victim,) = subject.decide(cluster, NOW + 15, state).victims
    assert (victim.container.id, victim.phase) == ("first", "kill")


def test_giving_up_is_not_the_same_as_impossible():
    cluster = full(*(running(f"c{n}", n) for n in range(30)), wants=12)
    assert codes(decide(cluster, floors={"root.a": {"gpu": 19}}, steps=50)) == {"needy": "gave-up"}
    assert len(decide(cluster, steps=50).victims) == 12


@pytest.mark.parametrize(("wants", "code"), [(9, "fits-no-node"), (8, "impossible")])
def test_a_request_that_fits_nowhere_is_answered_on_4000_nodes_without_trying_a_victim(selector, wants, code):
    cluster = Cluster([Node(f"n{n}", {"gpu": 8}) for n in range(4000)], [App("a", "root.a")])
    cluster.put(App("needy", "root.b", [Request({"gpu": wants}, 10**9)]))
    cluster.put(*(running(f"{app}{n}", n, 4, f"n{n}", app) for n in range(4000) for app in ("a", "needy")))
    tried = []
    decision = engine(selector).decide(cluster, NOW, rule=lambda container, taken: tried.append(container))
    assert (codes(decision), tried) == ({"needy": code}, [])


def test_a_victim_that_a_later_containers_victim_makes_needless_is_spared(selector):
    cluster = full(running("small", 1), running("large", 900, gpus=7), count=5)
    assert victims(decide(cluster, selector)) == ["large"]


def test_a_gangs_largest_member_chooses_its_node_first(selector):
    cluster = full(running("a", 1, gpus=2), running("b", 1, gpus=2), running("c", 900, gpus=2, node="n2"))
    cluster.put(App("needy", "root.b", [Request({"gpu": 2}), Request({"gpu": 4})], gang=2))
    assert sorted(victims(decide(cluster, selector))) == ["a", "b", "c"]
