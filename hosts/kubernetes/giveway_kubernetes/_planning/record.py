"""What the controller must remember across a restart. Its JSON is the stored format."""

from collections.abc import Collection

from pydantic import BaseModel, ConfigDict, Field

from giveway_controller import live

HOUR = 3600


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Notice(_Stored):
    """A victim's deadline, whether it has been told, and since when its eviction has been due.

    It stays in its `app` for as long, as a pod that changed its labels would otherwise shed its warning.
    """

    deadline: float
    delivered: bool = False
    due: float | None = None
    app: str | None = None


class BudgetWait(_Stored):
    """Since when the disruption budgets of some namespaces have kept a claimant from its room."""

    since: float
    namespaces: list[str]


class Record(live.Record):
    """The controller's state, with what only Kubernetes needs.

    `unpinned` is by the uid of an owner, and says when one of its pods last could not start on the node that
    it was pinned to. `budget_waits` is by app. `notices` and `grants` are by the uid of a pod, and the latter
    has the nodes of gangs that are being admitted. `exclusions` is as `_placement/exclusions.py` keeps it.
    """

    notices: dict[str, Notice] = Field(default_factory=dict)
    grants: dict[str, str] = Field(default_factory=dict)
    unpinned: dict[str, float] = Field(default_factory=dict)
    budget_waits: dict[str, BudgetWait] = Field(default_factory=dict)
    exclusions: dict[str, dict[str, int]] = Field(default_factory=dict)

    def prune(self, uids: Collection[str], now: float) -> None:
        """Drop the entries that are over an hour old, and the refusals of pods that are not in `uids`."""
        super().prune(uids, now)
        self.unpinned = {uid: time for uid, time in self.unpinned.items() if now < time + HOUR}
