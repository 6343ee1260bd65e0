"""An entitlement that owes the app `needy` all that it asks, and lets others lose down to a floor."""

from giveway import App, Cluster, Container, Engine, Node, Reason, Request
from giveway.plugin import Claim, Source, Want, hookimpl

NOW = 1000


class Owes:
    def __init__(self, floors):
        self.floors = floors

    @hookimpl
    def giveway_claims(self, round):
        def above_floor(container, taken):
            queue = round.cluster.app_of(container).queue
            left = round.cluster.queue_usage(queue).used - taken.queue_usage(queue).used
            floor = self.floors.get(queue)
            is_above = floor is None or any(left[name] > amount for name, amount in floor.items())
            return None if is_above else Reason("floor", "it is at its floor")

        wants = [Want("needy", request, request.count) for request in round.cluster.apps["needy"].requests]
        yield Claim("owed", wants, [Source(sorted(round.cluster.apps.keys() - {"needy"}))], rule=above_floor)


def engine(selector="leastloss", floors=None, **settings):
    return Engine({"owes": Owes(floors or {}), selector: settings}, queues={"root.*": {}})


def decide(cluster, selector="leastloss", floors=None, **settings):
    return engine(selector, floors, **settings).decide(cluster, NOW)


def running(name, age, gpus=1, node="n1", app=None, **fields):
    return Container(name, app or name, node, {"gpu": gpus}, started=NOW - age, **fields)


def full(*containers, wants=1, count=1, gang=0, apps=(), idle=0):
    """Each node is as large as what runs on it, and `idle` more."""
    sizes = {c.node: idle + sum(o.size["gpu"] for o in containers if o.node == c.node) for c in containers}
    cluster = Cluster([Node(node, {"gpu": gpus}) for node, gpus in sizes.items()])
    cluster.put(*(App(app, "root.a") for app in {container.app for container in containers}))
    cluster.put(*apps, App("needy", "root.b", [Request({"gpu": wants}, count)], gang=gang), *containers)
    return cluster
