from clusters import kill_times
from giveway import Engine
from giveway.testing import Run, cluster_of, job


def test_fifo_can_choose_fairs_victims():
    engine = Engine({"fair": {}, "fifo": {}}, queues={"root.a": {}, "root.b": {}})
    run = Run(engine, cluster_of(10, job("a", runs=9), job("b", asks=8))).until(0)
    assert [(victim.container.id, victim.plugin) for victim in run.decision.victims] == [
        (f"a-{n}", "fifo") for n in (9, 8, 7, 6)
    ]
    run.until(300)
    assert kill_times(run) == [15] * 4
    assert run.running("a") == run.running("b") == 5
