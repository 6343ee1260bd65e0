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
    """The controller's state on Slurm. Its JSON is a stored format.

    Attributes:
        kills: By job, the runs that we are killing or have killed.
        signalled: By job, the restarts of the run that has had its signal.
        untold: By job, the time by which a new warning must show in Slurm.
        claimants: The jobs that the last round served.
        freed: Those of them whose victims were gone.
        warned: How many containers the last round left warned.
        turn: The number of rounds in which claimants took turns.
    """

    kills: dict[str, Kill] = Field(default_factory=dict)
    signalled: dict[str, int] = Field(default_factory=dict)
    untold: dict[str, float] = Field(default_factory=dict)
    claimants: list[str] = Field(default_factory=list)
    freed: list[str] = Field(default_factory=list)
    warned: int = 0
    turn: int = 0


def uid_of(container: str, restarts: int) -> str:
    """Return a name for a container that the job's next run on the same node does not have."""
    return f"{container}#{restarts}"
