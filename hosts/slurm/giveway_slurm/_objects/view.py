"""All that is read of a cluster for one round."""

from collections.abc import Mapping, Sequence

import attrs

from giveway_slurm._objects.accounts import Accounts
from giveway_slurm._objects.config import Config
from giveway_slurm._objects.jobs import Job
from giveway_slurm._objects.nodes import Partition, Reservation, SlurmNode


@attrs.frozen(kw_only=True)
class View:
    """A cluster at one moment. `faults` has a line on each job that could not be read."""

    config: Config
    accounts: Accounts
    nodes: Mapping[str, SlurmNode]
    partitions: Mapping[str, Partition]
    reservations: Mapping[str, Reservation]
    jobs: Mapping[str, Job]
    faults: Sequence[str]
