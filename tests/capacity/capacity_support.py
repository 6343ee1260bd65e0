"""`capacity` needs a selector, and is tested with nothing beside it but the core."""

from giveway import Engine, Reason
from giveway.plugin import Pick, hookimpl


class Greedy:
    """Takes whatever the rule allows, in the order given, until each source has lost its amount."""

    def __init__(self, *, ignore_amounts=False):
        self.ignore_amounts = ignore_amounts
        self.claims = []

    @hookimpl
    def giveway_select(self, round, claim):
        self.claims.append(claim)
        return None if claim.selector else self.select(round, claim)

    def select(self, round, claim):
        for source in claim.sources:
            left = {"": round.shortfall(claim, "")} if source.amounts is None else dict(source.amounts)
            for app in source.apps:
                for container in sorted(round.cluster.containers_of(app), key=lambda c: -c.started):
                    partition = round.cluster.partition_of(container)
                    needed = partition in left and container.size.helps(left[partition])
                    if (needed or self.ignore_amounts) and not round.trial().add(container):
                        if needed:
                            left[partition] -= container.size
                        yield Pick([container], Reason("greedy", "it came first"))


def engine(queues, selector=None, dimensions=None, **settings):
    return Engine(
        {"capacity": settings, "greedy": selector or Greedy()}, queues=queues, dimensions=dimensions
    )


def decide(cluster, queues, selector=None, **settings):
    return engine(queues, selector, **settings).decide(cluster, 100)
