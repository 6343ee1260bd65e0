"""Telling this round's victims from those of earlier rounds."""

import itertools
from collections.abc import Set

from giveway import Container
from giveway.plugin import Round


def picked_this_round(round: Round, dying: Set[str]) -> list[Container]:
    """Return what the passes have taken so far. `dying` is what was taken before the first one began."""
    return list(itertools.islice(round.taken, len(dying), None))
