from giveway import Engine
from giveway.testing import Run

TWO = {"root.a": {}, "root.b": {}}


def engine(queues=TWO, **settings):
    return Engine({"fair": settings}, queues=queues)


def decide(cluster, queues=TWO, **settings):
    return engine(queues, **settings).decide(cluster, 100)


def world(cluster, queues=TWO, **settings):
    return Run(engine(queues, **settings), cluster)
