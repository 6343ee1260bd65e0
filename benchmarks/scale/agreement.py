"""Whether giveway's answer is Hadoop's, as far as Hadoop's does not hang on the order of its hash tables."""

from collections.abc import Iterator

from .capacity_cluster import OPTIONAL_PASSES
from .case import Plain

TIED_SHARE = 1  # MiB: under Capacity, chance settles which of two tied siblings gets the last unit
TIED_VICTIMS = 0.02  # its optional passes meet nodes and users that tie
FAIR_COUNT = 0.1  # over 100 orders of its search, Hadoop takes 237 to 258 victims of fair-small-busy


def differences(case: Plain, ours: Plain, hadoops: Plain) -> Iterator[str]:
    if "fair" in case:
        yield from _amounts("share of", _shares(ours), _shares(hadoops), 0)
        yield from _amounts("owed to", _owed(ours), _owed(hadoops), 0)
        yield from _fair_victims(case["state"], ours, hadoops)
    else:
        yield from _amounts("share of", _shares(ours), _shares(hadoops), TIED_SHARE)
        yield from _capacity_victims(case["site"], ours, hadoops)


def _shares(answer: Plain) -> dict[str, int]:
    return {row["queue"]: row["due"].get("memory", 0) for row in answer["shares"]}


def _owed(answer: Plain) -> dict[str, int]:
    return {row["app"]: row["owed"].get("memory", 0) for row in answer["starved"]}


def _amounts(what: str, ours: dict[str, int], hadoops: dict[str, int], tolerance: int) -> Iterator[str]:
    for name in sorted(ours | hadoops):
        if name not in ours or name not in hadoops or abs(ours[name] - hadoops[name]) > tolerance:
            yield f"{what} {name}: Hadoop {hadoops.get(name)}, giveway {ours.get(name)}"


def _capacity_victims(site: Plain, *answers: Plain) -> Iterator[str]:
    ours, hadoops = ({(row["container"], row["kill_at"]) for row in each["victims"]} for each in answers)
    tolerance = TIED_VICTIMS if site.keys() & OPTIONAL_PASSES.keys() else 0
    if len(ours ^ hadoops) > tolerance * len(hadoops):
        yield f"victims: {len(hadoops - ours)} only in Hadoop, {len(ours - hadoops)} only in giveway"


def _fair_victims(state: Plain, *answers: Plain) -> Iterator[str]:
    """Few nodes can be cleared for an oversized request, so those get what the order of apps leaves them."""
    half_a_node = state["nodes"][0]["capacity"]["memory"] / 2
    oversized = {
        app["id"]
        for app in state["apps"]
        if any(request["size"]["memory"] > half_a_node for request in app["requests"])
    }
    ours, hadoops = (sum(row["for"] not in oversized for row in each["victims"]) for each in answers)
    if abs(ours - hadoops) > FAIR_COUNT * hadoops:
        yield f"victims for ordinary requests: Hadoop {hadoops}, giveway {ours}"
    ours, hadoops = (sum(row["for"] in oversized for row in each["victims"]) for each in answers)
    if hadoops and not ours:
        yield f"victims for oversized requests: Hadoop {hadoops}, giveway none"
