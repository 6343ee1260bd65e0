"""Numbers and victims, as they appear in sentences."""

from collections import Counter
from collections.abc import Sequence

from giveway import Victim

MAX_NAMED_APPS = 3


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as `1 app` or `2,000 apps`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def seconds(time: float) -> str:
    """Write a time to the millisecond, without trailing zeros."""
    return f"{time:.3f}".rstrip("0").rstrip(".")


def describe_victims(victims: Sequence[Victim]) -> str:
    """Say how many victims there are and whose, such as `3 containers of etl, sweep`."""
    counts = Counter(victim.container.app for victim in victims)
    if len(counts) <= MAX_NAMED_APPS:
        owners = ", ".join(app for app, _ in counts.most_common())
    else:
        owners = counted(len(counts), "app")
    return f"{counted(len(victims), 'container')} of {owners}"
