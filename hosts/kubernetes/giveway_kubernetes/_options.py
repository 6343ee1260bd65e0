"""What the operator says to the controller, besides the policy."""

from collections.abc import Mapping
from pathlib import Path

import attrs


@attrs.frozen(kw_only=True)
class Options:
    """The controller's settings.

    `namespaces` maps each governed namespace to its queue. The rest are flags of `giveway kube run`.
    """

    namespaces: Mapping[str, str]
    enforce: bool = False
    home: str = "giveway"
    listen: tuple[str, int] = ("127.0.0.1", 8642)
    evictions_per_round: int = 20
    evictions_per_hour: int = 200
    exit_seconds: int = 600
    lease_seconds: int = 15
    nominate: bool = True
    partition_by: str | None = None
    suspend: bool = True
    budget_seconds: int | None = None
    autoscale_after: int | None = None
    journal: Path | str | None = None
    journal_megabytes: int = 1024
