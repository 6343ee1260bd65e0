"""A scheduler's loop in miniature: one node of 8 GPUs, and a team that wants its half back."""

from giveway import App, Cluster, Container, Engine, Node, Request

GPU = {"gpu": 1}

engine = Engine(
    {"capacity": {}, "fifo": {}},
    queues={"root.vision": {"guarantee": "50%"}, "root.speech": {"guarantee": "50%"}},
    grace=30,
)
cluster = Cluster(
    nodes=[Node("n1", {"gpu": 8})],
    apps=[App("train", "root.vision"), App("tune", "root.speech", [Request(GPU, count=6)])],
    containers=[Container(f"train-{n}", "train", "n1", GPU, started=n) for n in range(8)],
)

now, state = 100.0, None
while True:
    decision = engine.decide(cluster, now, state)
    state = decision.state  # a real host saves this before it acts
    for victim in decision.victims:
        if victim.phase == "kill":
            print(f"{now:.0f}: kill {victim.container.id}")
            cluster.remove(victim.container)
        else:
            print(f"{now:.0f}: warn {victim.container.id}: {victim.reason}")
    if not decision.victims or decision.wake is None:
        break
    now = decision.wake  # a real host sleeps until then, or until something changes

print(f"free for tune: {cluster.free('n1')}")
