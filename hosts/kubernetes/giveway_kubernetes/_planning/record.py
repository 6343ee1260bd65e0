"""What the controller must remember across a restart. Its JSON is the stored format."""

from collections.abc import Collection
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from giveway import InputError, State

HOUR = 3600
MOST_DOUBLINGS = 8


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


class Refusal(_Stored):
    """A pod that the API server would not let us evict or admit is passed over for a while."""

    until: float
    count: int


class Record(_Stored):
    """The controller's state, which is saved before each round's actions.

    `engine` is the engine's state. `unpinned` is by the uid of an owner, and says when one of its pods
    last could not start on the node that it was pinned to. `budget_waits` is by app. The rest are by the uid
    of a pod: `evictions` has the times of those in the last hour, and `grants` the nodes of gangs that are
    being admitted. `exclusions` is as `_placement/exclusions.py` keeps it.
    """

    version: Literal[1] = 1
    engine: dict[str, Any] | None = None
    notices: dict[str, Notice] = {}
    evictions: dict[str, float] = {}
    refusals: dict[str, Refusal] = {}
    grants: dict[str, str] = {}
    unpinned: dict[str, float] = {}
    budget_waits: dict[str, BudgetWait] = {}
    exclusions: dict[str, dict[str, int]] = {}

    @classmethod
    def from_json(cls, text: str) -> "Record":
        """Parse and check a stored record, or raise `InputError`."""
        try:
            record = cls.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["loc"] == ("version",):
                raise InputError("written by a later release of giveway", "version") from None
            raise InputError(fault["msg"], ".".join(map(str, fault["loc"]))) from None
        record.state()
        return record

    def state(self) -> State | None:
        return None if self.engine is None else State.from_plain(self.engine)

    def prune(self, uids: Collection[str], now: float) -> None:
        """Drop the entries that are over an hour old, and the refusals of pods that are not in `uids`."""
        self.evictions = {uid: time for uid, time in self.evictions.items() if now < time + HOUR}
        self.unpinned = {uid: time for uid, time in self.unpinned.items() if now < time + HOUR}
        self.refusals = {uid: refusal for uid, refusal in self.refusals.items() if uid in uids}

    def pass_over(self, uid: str, now: float, seconds: float) -> None:
        """Record that a pod must be neither evicted nor admitted for some time.

        The time doubles with each refusal, or a few such pods could take turns at being picked for ever.
        """
        count = self.refusals[uid].count if uid in self.refusals else 0
        self.refusals[uid] = Refusal(until=now + seconds * 2 ** min(count, MOST_DOUBLINGS), count=count + 1)

    def passes_over(self, uid: str, now: float) -> bool:
        return uid in self.refusals and now < self.refusals[uid].until
