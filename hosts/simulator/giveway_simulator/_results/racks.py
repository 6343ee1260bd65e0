"""How often a gang ran in more than one rack."""

from collections import defaultdict

import attrs

from giveway_simulator._model import Replay
from giveway_simulator._replay.hardware import nodes_of


@attrs.frozen(kw_only=True)
class Splits:
    """How often gangs started, how many of those starts were `split`, and the `most_racks` of any."""

    starts: int
    split: int
    most_racks: int


def splits_of(replay: Replay) -> Splits | None:
    """Count the gangs of a replay, or return None if it has no racks. A node without one counts as a rack."""
    nodes = nodes_of(replay.scenario)
    if not any(node.rack for node in nodes):
        return None
    rack_of = {node.id: (node.rack, "" if node.rack else node.id) for node in nodes}
    runs = defaultdict(list)
    for stay in replay.stays:
        runs[stay.job, stay.start, stay.end, stay.outcome].append(rack_of[stay.node])
    counts = [len(set(racks)) for racks in runs.values() if len(racks) > 1]
    return Splits(
        starts=len(counts), split=sum(count > 1 for count in counts), most_racks=max(counts, default=0)
    )
