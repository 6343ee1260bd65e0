"""What the controller remembers. Its warnings and reservations need no record, as Slurm shows them."""

from pydantic import BaseModel, ConfigDict, Field

from giveway import Container
from giveway_controller import live


class Kill(BaseModel):
    """A run that we are killing or have killed. It is kept until the job may start again."""

    model_config = ConfigDict(strict=True, allow_inf_nan=False)

    restarts: int
    claimant: str | None
    at: float
    started: float
    sizes: dict[str, dict[str, int]]

    def containers(self, job: str, gone_by: float) -> list[Container]:
        return [
            Container(f"{job}@{node}", job, node, size, started=self.started, stopping=gone_by)
            for node, size in self.sizes.items()
        ]


class Record(live.Record):
    """The first three are by job. `signalled` has the restarts of each run that has had its signal, and
    `untold` the time by which a new warning must show in Slurm.

    The last round served the `claimants`, and left so many containers `warned`. `turn` counts the rounds in
    which claimants took turns.
    """

    kills: dict[str, Kill] = Field(default_factory=dict)
    signalled: dict[str, int] = Field(default_factory=dict)
    untold: dict[str, float] = Field(default_factory=dict)
    claimants: list[str] = Field(default_factory=list)
    warned: int = 0
    turn: int = 0


def uid_of(container: str, restarts: int) -> str:
    """Return a name for a container that the job's next run on the same node does not have."""
    return f"{container}#{restarts}"
