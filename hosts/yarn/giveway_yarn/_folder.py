"""Find out which scheduler a folder configures, and hand over to its reader."""

from collections.abc import Mapping
from pathlib import Path

from giveway_yarn._capacity import read_capacity
from giveway_yarn._conf import Conf
from giveway_yarn._fair import read_fair
from giveway_yarn._properties import Properties

SCHEDULER = "yarn.resourcemanager.scheduler.class"
PACKAGE = "org.apache.hadoop.yarn.server.resourcemanager.scheduler."
CAPACITY = PACKAGE + "capacity.CapacityScheduler"
FAIR = PACKAGE + "fair.FairScheduler"

READERS = {CAPACITY: read_capacity, FAIR: read_fair}


def read_conf(path: Path, overrides: Mapping[str, str] = {}) -> Conf:
    """Read `yarn-site.xml` in a folder, and the files beside it that its scheduler uses.

    `overrides` are Hadoop's keys, laid over the files, even over what is final; an empty text unsets one.
    In an allocation file, `root.a.weight` is a queue's element, and a bare name is a top-level one.

    Raises:
        InputError: With the file, the line or key, and the cause.
    """
    site = Properties(overrides)
    site.load(path / "yarn-site.xml")
    scheduler = site.text(SCHEDULER, CAPACITY).strip()
    if scheduler not in READERS:
        raise site.fault(SCHEDULER, f"{scheduler!r} is not supported; giveway reads {', '.join(READERS)}")
    if (resource_types := path / "resource-types.xml").exists():
        site.load(resource_types)
    return READERS[scheduler](path, site)
