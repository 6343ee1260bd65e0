"""Find out which scheduler is configured, and hand over to its reader."""

from collections.abc import Mapping
from pathlib import Path

from giveway import InputError
from giveway_yarn._capacity._keys import MONITOR
from giveway_yarn._capacity._policy import read_capacity
from giveway_yarn._common.diagnostics import Place, Refusal
from giveway_yarn._common.text import quoted
from giveway_yarn._conversion import Reading
from giveway_yarn._fair._policy import read_fair
from giveway_yarn._files._keys import PREEMPTION
from giveway_yarn._files._properties import Properties
from giveway_yarn._files.sources import SCHEDULER, Sources, find_sources

PACKAGE = "org.apache.hadoop.yarn.server.resourcemanager.scheduler."
CAPACITY = PACKAGE + "capacity.CapacityScheduler"
FAIR = PACKAGE + "fair.FairScheduler"

READERS = {CAPACITY: read_capacity, FAIR: read_fair}
SWITCHES = {CAPACITY: MONITOR, FAIR: PREEMPTION}


def read(path: Path, overrides: Mapping[str, str] = {}) -> Reading:
    """A fault that the files alone do not have, such as a wrong sum, is blamed on the overrides."""
    try:
        return _read(path, overrides)
    except Refusal as refusal:
        place = refusal.remark.place
        if not overrides or place in map(Place.of_override, overrides) or _fault(path, {}):
            raise
        involved = [key for key in overrides if _fault(path, _without(key, overrides)) != str(refusal)]
        flags = " ".join(str(Place.of_override(key)) for key in involved or overrides)
        raise InputError(f"this makes {place.key or place} wrong: {refusal.cause}", flags) from refusal


def _fault(path: Path, overrides: Mapping[str, str]) -> str:
    try:
        _read(path, overrides)
    except InputError as error:
        return str(error)
    return ""


def _without(key: str, overrides: Mapping[str, str]) -> dict[str, str]:
    return {other: text for other, text in overrides.items() if other != key}


def _read(path: Path, overrides: Mapping[str, str]) -> Reading:
    sources, site = find_sources(path), Properties(overrides)
    if sources.site:
        site.lay(sources.site)
    scheduler = _scheduler(sources, site)
    if not sources.site:
        site.assume(path, SWITCHES[scheduler], "true", "there is no yarn-site.xml beside it")
    if sources.types:
        site.lay(sources.types)
    return READERS[scheduler](sources, site)


def _scheduler(sources: Sources, site: Properties) -> str:
    """A scheduler's own file, named by the operator, settles it."""
    written = site.text(SCHEDULER, CAPACITY).strip()
    scheduler = FAIR if sources.allocations else CAPACITY if sources.capacity else written
    if scheduler not in READERS:
        raise site.fault(SCHEDULER, f"{quoted(written)} is not supported; giveway reads {', '.join(READERS)}")
    if scheduler != written and sources.site:
        ours, theirs = (name.rpartition(".")[2] for name in (scheduler, written))
        problem = f"the cluster runs {quoted(theirs)}, but the answer is for the given file of {ours}"
        site.note_ignored(SCHEDULER, problem, "name this file's scheduler here")
    return scheduler
