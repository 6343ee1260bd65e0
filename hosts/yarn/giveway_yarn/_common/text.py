"""An operator's names and texts in a message."""

from collections.abc import Sequence


def quoted(text: str) -> str:
    """Short, and without control characters."""
    return repr(text if len(text) <= 120 else text[:120] + "...")


def some(names: Sequence[str]) -> str:
    """The first three, and how many more there are."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
