"""Formats an operator's names and texts for a message."""

from collections.abc import Sequence


def quoted(text: str) -> str:
    """Return a text in quotes, shortened and with its control characters escaped."""
    return repr(text if len(text) <= 120 else text[:120] + "...")


def abbreviated(names: Sequence[str]) -> str:
    """Return the first three names, and how many more there are."""
    more = f" and {len(names) - 3:,} more" if len(names) > 3 else ""
    return ", ".join(names[:3]) + more
