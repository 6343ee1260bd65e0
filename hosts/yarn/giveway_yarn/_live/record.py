"""What one child leaves to the next. The jar keeps it in memory, so a failover forgets it."""

import base64
import zlib
from typing import Self

from pydantic import Field

from giveway import InputError
from giveway_controller import live


class Record(live.Record):
    """`held` has the claimants of each held node, with the time at which each one's hold expires.

    `victims` are those of the round that was `planned` last, each with the time since which its kill is due.
    """

    enforcing: bool = False
    held: dict[str, dict[str, float | None]] = Field(default_factory=dict)
    planned: float = 0
    victims: dict[str, float | None] = Field(default_factory=dict)

    @classmethod
    def unpack(cls, text: str) -> Self:
        """Read what `pack` gave, or raise `InputError`."""
        try:
            return cls.from_json(zlib.decompress(base64.b64decode(text)).decode())
        except (ValueError, zlib.error) as error:
            raise InputError(str(error)) from error

    def pack(self) -> str:
        """Return the text for the jar. It is compressed, as the jar takes only so much in one answer."""
        return base64.b64encode(zlib.compress(self.to_json().encode(), 1)).decode()
