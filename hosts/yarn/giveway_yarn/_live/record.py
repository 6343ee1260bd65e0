"""What one child leaves to the next. The jar keeps it in memory, so a failover forgets it."""

from pydantic import Field

from giveway_controller import live


class Record(live.Record):
    """`held` has the claimants of each held node, with the time at which each one's hold expires."""

    enforcing: bool = False
    held: dict[str, dict[str, float | None]] = Field(default_factory=dict)
