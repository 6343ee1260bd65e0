"""A view of Slurm as the engine's cluster: a job is a gang, with a container on each of its nodes."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from giveway import App, Cluster, Container, Node, Reason, Request, Resource
from giveway_slurm._mapping.limits import Limits
from giveway_slurm._mapping.queues import Queues
from giveway_slurm._mapping.shapes import NODE, Shape, Shapes
from giveway_slurm._objects.jobs import Job
from giveway_slurm._objects.nodes import PREFIX
from giveway_slurm._objects.view import View

_UNFIT = Reason("node-ruled-out", "the job's partitions, features, lists of nodes or size rule the node out")


class ClusterMapping:
    """The engine's `cluster`, with the `shapes` of the jobs that claim and the `obstacles` of the others.

    `exiting` has the containers of the jobs that we have killed, whose GPUs Slurm no longer lists.
    `strangers` counts the jobs that have no queue, by account or user. They are never touched.
    """

    def __init__(
        self,
        view: View,
        queues: Queues,
        now: float,
        exiting: Mapping[str, Sequence[Container]] | None = None,
        is_passed_over: Callable[[str], bool] = lambda job: False,
    ) -> None:
        self._view, self._now = view, now
        self.shapes: dict[str, Shape] = {}
        self.obstacles: dict[str, str] = {}
        self.strangers = Counter[str]()
        exiting = exiting or {}
        jobs = [job for job in view.jobs.values() if job.is_running or job.is_waiting or job.id in exiting]
        leaves = self._leaves(jobs, queues)
        nodes = self._nodes([job for job in jobs if job.id not in leaves])
        jobs = [job for job in jobs if job.id in leaves]
        self._find_shapes([job for job in jobs if job.is_waiting], nodes, is_passed_over)

        apps, containers = [], []
        for job in jobs:
            own = self._containers(job) if job.is_running else exiting.get(job.id, ())
            own = [each for each in own if each.node in view.nodes]
            apps.append(self._app(job, leaves[job.id], len(own)))
            containers += own
        self.cluster = Cluster(nodes, apps, containers)

    def fits(self, app: App, request: Request, node: Node) -> Reason | None:
        shape = self.shapes.get(app.id)
        return None if shape is None or node.id in shape.nodes else _UNFIT

    def _leaves(self, jobs: Sequence[Job], queues: Queues) -> dict[str, str]:
        known: dict[tuple[str, str], str | None] = {}
        leaves = {}
        for job in jobs:
            if (job.user, job.account) not in known:
                known[job.user, job.account] = queues.of(job, self._view.accounts)
            if leaf := known[job.user, job.account]:
                leaves[job.id] = leaf
            else:
                self.strangers[f"the user {job.user} in the account {job.account or '(none)'}"] += 1
        return leaves

    def _nodes(self, strangers: Sequence[Job]) -> list[Node]:
        """Return the nodes, less the room of the jobs that have no queue."""
        view = self._view
        capacities = {name: node.capacity for name, node in view.nodes.items()}
        for job in strangers:
            for name in job.places.keys() & capacities.keys():
                capacities[name] = (capacities[name] - job.places[name]).positive()
        closed = {name for name, node in view.nodes.items() if not node.is_open}
        for each in view.reservations.values():
            if not each.is_ours and each.start <= self._now < each.end:
                closed |= each.nodes
        if view.faults:
            closed |= self._nodes_with_unknown_jobs()
        slot = Resource({NODE: 1})
        return [Node(name, size + slot, schedulable=name not in closed) for name, size in capacities.items()]

    def _nodes_with_unknown_jobs(self) -> set[str]:
        """Nobody is killed for room on these, since it may not be as free as it looks."""
        known = Counter[str]()
        for job in self._view.jobs.values():
            known.update({name: size.get("cpu", 0) for name, size in job.places.items()})
        return {name for name, node in self._view.nodes.items() if node.busy_cpus > known[name]}

    def _find_shapes(
        self, waiting: list[Job], nodes: Sequence[Node], is_passed_over: Callable[[str], bool]
    ) -> None:
        view = self._view
        capacities = {node.id: view.nodes[node.id].capacity for node in nodes if node.schedulable}
        shapes, limits = Shapes(view, capacities, self._now), Limits(view)
        # Within a limit, a job for which room is being made comes first.
        for job in sorted(waiting, key=lambda job: (PREFIX + job.id not in view.reservations, job.order)):
            found: Shape | str
            if job.ask is None:
                found = job.obstacle or ""
            elif job.eligible > self._now:
                found = "it may not begin yet"
            elif job.reservation and not job.reservation.startswith(PREFIX):
                found = "it has a reservation"
            elif is_passed_over(job.id):
                found = "Slurm did not start it in room that was made for it"
            else:
                found = shapes.of(job.ask, job.duration)
            if isinstance(found, Shape):
                found = limits.admit(job, found) or found
            if isinstance(found, Shape):
                self.shapes[job.id] = found
            else:
                self.obstacles[job.id] = found

    def _app(self, job: Job, queue: str, running: int) -> App:
        shape = self.shapes.get(job.id)
        return App(
            job.id,
            queue,
            [Request(shape.size, count=shape.count)] if shape else (),
            user=job.user,
            submitted=job.submitted,
            gang=shape.count if shape else running,
            duration=job.duration,
            labels={"no-claim": self.obstacles[job.id]} if job.id in self.obstacles else {},
        )

    def _containers(self, job: Job) -> list[Container]:
        # A comment outlives a requeue, and its owner may write any time there.
        saved = job.reported.get("checkpointed", 0)
        checkpointed = min(saved, self._now) if saved > job.started else None
        is_ready = "ready" in job.reported and job.reported["ready"] == job.kill_at
        return [
            Container(
                f"{job.id}@{node}",
                job.id,
                node,
                size,
                started=job.started,
                checkpointed=checkpointed,
                ready=is_ready,
            )
            for node, size in job.places.items()
        ]
