"""Read a Slurm cluster as a giveway cluster, and enforce a policy on it with Slurm's ordinary commands.

Slurm keeps placing jobs. In each round the controller reads the nodes and jobs, asks the engine who must give
way, saves its own record, and then acts: it reserves the room for the claimant, warns, and requeues.

Each part imports only from those below it:

    _controller/   what the loop of `giveway_controller.live` calls, and carrying out or rehearsing actions
    _snapshot      `giveway slurm snapshot`
    _release       `giveway slurm release`
    _client/       running Slurm's commands, and the folder with the record and the lock
    _planning/     one round without I/O: from a view and the last record to actions and the next record
    _mapping/      from nodes, jobs and accounts to the engine's cluster, queues and policy
    _objects/      from the commands' output to small values
    _options

Start reading at `plan_round` in `_planning/plan.py`.
"""

from giveway_slurm._client.commands import SlurmError
from giveway_slurm._controller.host import run
from giveway_slurm._options import Options
from giveway_slurm._release import release
from giveway_slurm._snapshot import Capture, take_snapshot

__all__ = ["Capture", "Options", "SlurmError", "release", "run", "take_snapshot"]
