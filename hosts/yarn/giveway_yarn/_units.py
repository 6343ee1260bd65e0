"""Units and percentages, as both schedulers write them."""

import re
from decimal import Decimal

import attrs

AMOUNT = re.compile(r"(?P<digits>[0-9]{1,19})(?P<unit>[A-Za-z]*)")
MIB = 1 << 20
UNITS: dict[str, int] = {
    "": MIB,
    **{unit: 1000**power for power, unit in enumerate(["k", "M", "G", "T", "P"], 1)},
    **{unit: 1024**power for power, unit in enumerate(["Ki", "Mi", "Gi", "Ti", "Pi"], 1)},
}


@attrs.frozen
class Percent:
    value: float

    def __str__(self) -> str:
        return f"{Decimal(repr(round(abs(self.value), 20))).normalize():f}%"
