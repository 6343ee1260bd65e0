"""What the operator should know of a cluster."""

from collections.abc import Iterator

from giveway_slurm._mapping.cluster import ClusterMapping
from giveway_slurm._objects.config import Config
from giveway_slurm._objects.view import View
from giveway_slurm._options import Options

MOST_OF_A_KIND = 10


def bars_to_enforcing(config: Config, options: Options) -> Iterator[str]:
    """Yield each of Slurm's settings under which no policy can be enforced."""
    if config.preempt_type:
        yield f"Slurm's own preemption is on (PreemptType={config.preempt_type}), and the two would fight"
    if not config.checks_accounts and not options.users:
        yield "a job can name any account: set AccountingStorageEnforce=associations, or use --map-user"


def remarks_on(view: View, mapping: ClusterMapping) -> Iterator[str]:
    yield from view.faults[:MOST_OF_A_KIND]
    for owner in sorted(mapping.strangers)[:MOST_OF_A_KIND]:
        yield f"{owner} has no queue, so those jobs neither claim nor give way"
