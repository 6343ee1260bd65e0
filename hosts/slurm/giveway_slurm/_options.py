"""What the operator says to the controller, besides the policy."""

from collections.abc import Mapping
from pathlib import Path

import attrs


@attrs.frozen(kw_only=True)
class Options:
    """The flags of `giveway slurm run`. A snapshot and a release use those that they have too.

    `accounts` and `users` map names to queues. If any user is mapped, accounts are not looked at.
    """

    accounts: Mapping[str, str] = attrs.field(factory=dict)
    users: Mapping[str, str] = attrs.field(factory=dict)
    enforce: bool = False
    state: Path | str | None = None
    listen: tuple[str, int] = ("127.0.0.1", 8642)
    evictions_per_round: int = 20
    evictions_per_hour: int = 200
    spare_no_requeue: bool = False
    command_seconds: float = 30
    journal: Path | str | None = None
    journal_megabytes: int = 1024
