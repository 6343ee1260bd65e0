"""What every controller must remember across a restart. Its JSON is the stored format."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from giveway import InputError, State

HOUR = 3600
MOST_DOUBLINGS = 8


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False)


class Refusal(_Stored):
    """A job that the cluster would not let us kill or start is passed over for a while."""

    until: float
    count: int


class Record(_Stored):
    """A controller's state, which is saved before each round's actions. A host adds fields in a subclass.

    `engine` is the engine's state, and `evictions` has the times of the kills in the last hour. That and
    `refusals` are by uid: a name of the host's for one run of a container, which no later one has.
    """

    version: Literal[1] = 1
    engine: dict[str, Any] | None = None
    evictions: dict[str, float] = {}
    refusals: dict[str, Refusal] = {}

    @classmethod
    def from_json(cls, text: str) -> Self:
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

    def to_json(self) -> str:
        """Return the text to store."""
        return self.model_dump_json()

    def state(self) -> State | None:
        """Return the engine's state."""
        return None if self.engine is None else State.from_plain(self.engine)

    def prune(self, uids: Collection[str], now: float) -> None:
        """Drop the evictions that are over an hour old, and the refusals of what is not in `uids`."""
        self.evictions = {uid: time for uid, time in self.evictions.items() if now < time + HOUR}
        self.refusals = {uid: refusal for uid, refusal in self.refusals.items() if uid in uids}

    def pass_over(self, uid: str, now: float, seconds: float) -> None:
        """Record that something must be neither killed nor started for some time.

        The time doubles with each refusal, or a few such jobs could take turns at being picked for ever.
        """
        count = self.refusals[uid].count if uid in self.refusals else 0
        self.refusals[uid] = Refusal(until=now + seconds * 2 ** min(count, MOST_DOUBLINGS), count=count + 1)

    def passes_over(self, uid: str, now: float) -> bool:
        """Say whether something is being passed over."""
        return uid in self.refusals and now < self.refusals[uid].until
