"""Numbers, units and percentages, as both schedulers write them."""

import re
from decimal import Decimal

import attrs

LARGEST = 2**63 - 1024  # the last float that a policy can hold
# What Java parses, which is not what Python does: "1.5f" is a number, "1_000" is not.
FLOAT = re.compile(r"([-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)[fFdD]?", re.ASCII)
AMOUNT = re.compile(r"(?P<digits>[0-9]{1,19})(?P<unit>[A-Za-z]*)")
MIB = 1 << 20
UNITS: dict[str, int] = {
    "": MIB,
    **{unit: 1000**power for power, unit in enumerate(["k", "M", "G", "T", "P"], 1)},
    **{unit: 1024**power for power, unit in enumerate(["Ki", "Mi", "Gi", "Ti", "Pi"], 1)},
}


@attrs.frozen
class Percent:
    """A percentage, which prints as a policy writes it."""

    value: float

    def __str__(self) -> str:
        return f"{Decimal(repr(round(abs(self.value), 20))).normalize():f}%"


def seconds(milliseconds: int) -> float:
    """Convert milliseconds to seconds, keeping a whole number an int."""
    return milliseconds / 1000 if milliseconds % 1000 else milliseconds // 1000
