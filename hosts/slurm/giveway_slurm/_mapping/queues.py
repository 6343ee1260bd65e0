"""The queue that a job is charged to."""

import functools
from collections.abc import Iterator

from giveway import App, Cluster, Engine, InputError, Queue
from giveway_slurm._objects.accounts import Accounts
from giveway_slurm._objects.jobs import Job
from giveway_slurm._options import Options


def path_of(account: str, accounts: Accounts) -> str:
    """Return the queue that stands where an account does in Slurm's tree, such as `root.science.lab`."""
    return ".".join(name.replace(".", "_").replace("*", "_") for name in reversed(accounts.lineage(account)))


class Queues:
    """Finds a job's leaf. Without an engine to say which queues there are, any name can be one."""

    def __init__(self, options: Options, engine: Engine | None) -> None:
        self._options = options
        self._engine = engine
        self._is_leaf = functools.lru_cache(maxsize=4096)(self._try_as_leaf)
        if options.users and options.accounts:
            raise InputError("map either accounts or users, and not both")
        for name, queue in {**options.accounts, **options.users}.items():
            Queue(queue)
            if not self._is_leaf(queue):
                raise InputError(f"{name!r} is mapped to {queue!r}, which is not a leaf", "queues")

    def of(self, job: Job, accounts: Accounts) -> str | None:
        """Return a job's leaf, or None if the policy has none for it."""
        if self._options.users:
            return self._options.users.get(job.user)
        return next(filter(self._is_leaf, self._candidates(job.account or "root", accounts)), None)

    def _candidates(self, account: str, accounts: Accounts) -> Iterator[str]:
        lineage = accounts.lineage(account)
        yield from (self._options.accounts[name] for name in lineage if name in self._options.accounts)
        own = path_of(account, accounts)
        is_parent = account in accounts.parents or account == "root"
        # Under a pattern, a parent's own name could be a leaf until a job of one of its children comes.
        yield from (f"{own}.default", own) if is_parent else (own, f"{own}.default")
        yield from (path_of(name, accounts) for name in lineage[1:])

    def _try_as_leaf(self, queue: str) -> bool:
        if queue == "root":
            return False
        try:
            cluster = Cluster(apps=[App("trial", queue)])
            if self._engine:
                self._engine.queues(cluster, 0)
        except InputError:
            return False
        return True
