"""A scheduler's loop in miniature: one node of 8 GPUs, and a team that wants its half back."""

from giveway import App, Cluster, Container, Engine, Node, Request

GPU = {"gpu": 1}

engine = Engine(
    {"capacity": {}, "leastloss": {}},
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
    for event in decision.events:  # what has changed since the last round
        if event.victim is None:
            print(f"{now:.0f}: spare {event.container.id}")
        elif event.kind == "warned":
            print(f"{now:.0f}: warn {event.container.id}: {event.victim.reason}")
        else:
            print(f"{now:.0f}: kill {event.container.id}")
            cluster.remove(event.container)
    if not decision.victims or decision.wake is None:
        break
    now = decision.wake  # a real host sleeps until then, or until something changes

print(f"free for tune: {cluster.free('n1')}")
