"""Write Hadoop's files in a few words."""

from xml.sax.saxutils import escape

import pytest

from giveway import InputError
from giveway_yarn import read_conf

C = "yarn.scheduler.capacity."
P = "yarn.resourcemanager.monitor.capacity.preemption."
F = "yarn.scheduler.fair."
FAIR = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
GPU = {"yarn.resource-types": "yarn.io/gpu"}
MONITOR = "yarn.resourcemanager.scheduler.monitor.enable"
DOMINANT = {"resource-calculator": "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"}
TWO = {"root.queues": "a,b", "root.a.capacity": "40", "root.b.capacity": "60"}
NESTED = TWO | {"root.a.queues": "x,y", "root.a.x.capacity": "25", "root.a.y.capacity": "75"}


def prop(name, value, more=""):
    return f"<property><name>{escape(name)}</name><value>{escape(value)}</value>{more}</property>\n"


def xml(properties, prefix="", more=""):
    rows = "".join(prop(prefix + name, value) for name, value in properties.items())
    return f"<configuration>\n{rows}{more}</configuration>\n"


def write(folder, capacity=TWO, site=None, *, more=""):
    """The monitor is on unless `site` says otherwise. `more` ends the scheduler's file."""
    (folder / "yarn-site.xml").write_text(xml({MONITOR: "true", **(site or {})}), encoding="utf-8")
    (folder / "capacity-scheduler.xml").write_text(xml(capacity, C, more), encoding="utf-8")
    return folder


def read(*arguments, **more):
    return read_conf(write(*arguments, **more))


def queues(*arguments, **more):
    return read(*arguments, **more).policy["queues"]


def write_fair(folder, inside="", site=None):
    """`inside` is on line 2 of the allocation file."""
    properties = {"yarn.resourcemanager.scheduler.class": FAIR, **(site or {})}
    (folder / "yarn-site.xml").write_text(xml(properties), encoding="utf-8")
    (folder / "fair-scheduler.xml").write_text(f"<allocations>\n{inside}</allocations>\n", encoding="utf-8")
    return folder


def read_fair(*arguments, **more):
    return read_conf(write_fair(*arguments, **more))


def refusal(folder):
    with pytest.raises(InputError) as caught:
        read_conf(folder)
    return str(caught.value)
