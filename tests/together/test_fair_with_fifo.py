from clusters import job, one_node
from giveway import Engine
from world import World


def test_fifo_can_choose_fairs_victims():
    engine = Engine({"fair": {}, "fifo": {}}, queues={"root.a": {}, "root.b": {}})
    run = World(engine, one_node(10, job("a", runs=9), job("b", asks=8))).run(0)
    assert [(victim.container.id, victim.plugin) for victim in run.decision.victims] == [
        (f"a-{n}", "fifo") for n in (9, 8, 7, 6)
    ]
    run.run(300)
    assert run.kill_times() == [15] * 4
    assert run.running("a") == run.running("b") == 5
