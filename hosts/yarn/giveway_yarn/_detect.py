"""Find out which scheduler is configured, and hand over to its reader."""

from collections.abc import Mapping
from pathlib import Path

from giveway import InputError
from giveway_yarn._capacity.keys import MONITOR
from giveway_yarn._capacity.policy import read_capacity
from giveway_yarn._common.diagnostics import ConfError, Place
from giveway_yarn._common.text import quoted
from giveway_yarn._conversion import Conversion
from giveway_yarn._fair.policy import read_fair
from giveway_yarn._files.keys import PREEMPTION
from giveway_yarn._files.properties import Properties
from giveway_yarn._files.sources import SCHEDULER, Sources, find_sources
from giveway_yarn._files.stores import warn_of_shared_folder

PACKAGE = "org.apache.hadoop.yarn.server.resourcemanager.scheduler."
CAPACITY = PACKAGE + "capacity.CapacityScheduler"
FAIR = PACKAGE + "fair.FairScheduler"

READERS = {CAPACITY: read_capacity, FAIR: read_fair}
SWITCHES = {CAPACITY: MONITOR, FAIR: PREEMPTION}


def read(path: Path, overrides: Mapping[str, str] = {}) -> Conversion:
    """Convert the configuration at a path.

    An error that the files alone do not have, such as a wrong sum, is reported against the overrides that
    cause it.
    """
    try:
        return _read(path, overrides)
    except ConfError as refusal:
        place = refusal.remark.place
        if not overrides or place in map(Place.of_override, overrides) or _error_text(path, {}):
            raise
        involved = [key for key in overrides if _error_text(path, _without(key, overrides)) != str(refusal)]
        flags = " ".join(str(Place.of_override(key)) for key in involved or overrides)
        raise InputError(f"this makes {place.key or place} wrong: {refusal.cause}", flags) from refusal


def _error_text(path: Path, overrides: Mapping[str, str]) -> str:
    """Return the error of reading with these overrides, or "" if there is none."""
    try:
        _read(path, overrides)
    except InputError as error:
        return str(error)
    return ""


def _without(key: str, overrides: Mapping[str, str]) -> dict[str, str]:
    return {other: text for other, text in overrides.items() if other != key}


def _read(path: Path, overrides: Mapping[str, str]) -> Conversion:
    sources = find_sources(path)
    site = sources.properties(overrides)
    warn_of_shared_folder(site)
    scheduler = _scheduler(sources, site)
    if not sources.site:
        site.assume(path, SWITCHES[scheduler], "true", "there is no yarn-site.xml beside it")
    if sources.types:
        site.load(sources.types)
    return READERS[scheduler](sources, site)


def _scheduler(sources: Sources, site: Properties) -> str:
    """Return the scheduler's class. If the path named a scheduler's own file, that decides it."""
    written = site.text(SCHEDULER, CAPACITY).strip()
    if sources.allocations:
        scheduler = FAIR
    elif sources.capacity:
        scheduler = CAPACITY
    else:
        scheduler = written
    if scheduler not in READERS:
        raise site.error(SCHEDULER, f"{quoted(written)} is not supported; giveway reads {', '.join(READERS)}")
    if scheduler != written and sources.site:
        ours, theirs = (name.rpartition(".")[2] for name in (scheduler, written))
        problem = f"the cluster runs {quoted(theirs)}, but the answer is for the given file of {ours}"
        site.note_ignored(SCHEDULER, problem, "name this file's scheduler here")
    return scheduler
