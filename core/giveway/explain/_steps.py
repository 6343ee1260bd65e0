"""The figures on the way from the cluster down to one app or container."""

from collections.abc import Iterator

from giveway import App, Cluster, Container, Decision, Resource
from giveway.explain._explanation import Step
from giveway.plugin import QueueTree


def steps_down_to(
    app: App, container: Container | None, cluster: Cluster, tree: QueueTree, decision: Decision
) -> Iterator[Step]:
    """Yield the steps for each partition in which the subject runs or asks."""
    for partition in _partitions(app, container, cluster):
        usage = cluster.queue_usage("root", partition)
        capacity = cluster.partitions.get(partition, Resource())
        yield Step(
            "cluster", "root", partition, {"capacity": capacity, "used": usage.used, "waiting": usage.asked}
        )
        for queue in reversed(tree.lineage(app.queue)[:-1]):
            yield _queue_step(queue, partition, cluster, tree, decision)
        if app.user:
            usage = cluster.user_usage(app.queue, app.user, partition)
            yield Step("user", app.user, partition, {"used": usage.used, "waiting": usage.asked})
        yield _app_step(app, partition, cluster, decision)
        if container is not None:
            yield Step("container", container.id, partition, {"used": container.size})


def _partitions(app: App, container: Container | None, cluster: Cluster) -> list[str]:
    if container is not None:
        return [cluster.partition_of(container)]
    asked = {request.partition for request in app.requests if request.count}
    used = set(map(cluster.partition_of, cluster.containers_of(app.id)))
    return sorted(asked | used) or [""]


def _queue_step(queue: str, partition: str, cluster: Cluster, tree: QueueTree, decision: Decision) -> Step:
    usage, quota = cluster.queue_usage(queue, partition), tree.quota(queue, partition)
    figures = {"guarantee": Resource(quota.guarantee)}
    if quota.limit:
        figures["limit"] = Resource(quota.limit)
    due = Resource.sum(
        share.due
        for share in decision.shares
        if share.partition == partition and queue in tree.lineage(share.queue)
    )
    figures.update(used=usage.used, waiting=usage.asked, due=due)
    return Step("queue", queue, partition, figures)


def _app_step(app: App, partition: str, cluster: Cluster, decision: Decision) -> Step:
    usage = cluster.app_usage(app.id, partition)
    figures = {"used": usage.used, "waiting": usage.asked}
    owed = Resource.sum(row.amount for row in decision.owed if row.app == app.id)
    if owed:
        figures["owed"] = owed
    return Step("app", app.id, partition, figures)
